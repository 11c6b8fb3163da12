package haproxy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/router/item"
)

// isRuleFor reports whether an ACL of a mirrored frontend is that of a rule for the host.
func isRuleFor(acl item.Row, host string) bool {
	return isRule(acl) && slices.ContainsFunc([]string{typeHTTP, typeSNI}, func(frontendType string) bool {
		return acl.Text("value") == hostACL("", host, frontendType).Text("value")
	})
}

func isRule(acl item.Row) bool {
	return strings.HasSuffix(strings.TrimRight(acl.Text("name"), "0123456789"), "-rule-")
}

func hasRuleFor(frontend item.Row, host string) bool {
	return slices.ContainsFunc(frontend[aclsTable].Rows, func(acl item.Row) bool { return isRuleFor(acl, host) })
}

// RulesFor describes what mirrored frontends do with a host's requests. The names of the frontends and their ACLs play no part.
func RulesFor(frontends []item.Row, host string) []string {
	var rules []string
	for _, frontend := range frontends {
		acls := map[string][]item.Row{}
		for _, acl := range frontend[aclsTable].Rows {
			acls[acl.Text("name")] = append(acls[acl.Text("name")], acl)
		}
		rules = append(rules, describe(frontend, "name", aclsTable, actionsTable))
		for _, action := range frontend[actionsTable].Rows {
			if conditions, applies := conditionsOf(action, acls, host); applies {
				rules = append(rules, fmt.Sprint(PrimaryOf(frontend), describe(action, "acl"), conditions))
			}
		}
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}

// conditionsOf describes an action's ACLs, unless one of them limits it to another host.
func conditionsOf(action item.Row, acls map[string][]item.Row, host string) (conditions []string, applies bool) {
	for condition := range strings.FieldsSeq(action.Text("acl")) {
		name, negated := strings.CutPrefix(condition, "!")
		var tests []string
		for _, acl := range acls[name] {
			if isRule(acl) && !negated && !isRuleFor(acl, host) {
				return nil, false
			}
			tests = append(tests, describe(acl, "name"))
		}
		conditions = append(conditions, fmt.Sprint(negated, tests))
	}
	return conditions, true
}

// describe leaves out the mark, the numbers that the web interface adds, and some other fields.
func describe(row item.Row, without ...string) string {
	var fields []string
	for _, field := range row.Differences(nil) {
		if !item.IsBookkeeping(field) && field != "_index" && field != "id" && !slices.Contains(without, field) {
			fields = append(fields, fmt.Sprint(field, "=", row[field]))
		}
	}
	return fmt.Sprintf("%q", fields)
}
