package adguard

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dns/backend/rows"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// recordRule is a custom filtering rule that gives one name one record, as external-dns's provider writes them.
// A rule with any other modifier holds for some queries only, and is no record.
var recordRule = regexp.MustCompile(`^\|([\w.*-]+)\^\$dnsrewrite=NOERROR;(?:(A|AAAA|CNAME);([\w.:-]+)|TXT;("[^"]*"))(,important)?$`)

func (c *client) rules(ctx context.Context) ([]string, error) {
	var status struct {
		// Rules is null while there are none.
		Rules   []string `json:"user_rules"`
		Enabled *bool    `json:"enabled"`
	}
	reply, err := c.call(ctx, http.MethodGet, "filtering/status", nil)
	if err == nil && (reply.Status != http.StatusOK || json.Unmarshal(reply.Body, &status) != nil || status.Enabled == nil) {
		return nil, c.failure("filtering/status", reply)
	}
	return status.Rules, err
}

// ruleRows leaves out the addresses and aliases that a rewrite hides. TXT records are there for external-dns's marks.
func (c *client) ruleRows(rules []string, rewrites []rows.Row) (served []rows.Row) {
	rewritten := map[string]bool{}
	for _, row := range rewrites {
		rewritten[row.Name] = rewritten[row.Name] || row.Type != ""
	}
	c.inRules = map[string]bool{}
	for _, rule := range rules {
		parts := recordRule.FindStringSubmatch(rule)
		if parts == nil {
			continue
		}
		row := rows.Row{Name: dnsname.Fold(parts[1]), Type: record.Type(parts[2]), ID: rule}
		switch {
		case row.Type == "":
			row.Type = record.TXT
		case slices.ContainsFunc(slices.Collect(dnsname.Covering(row.Name)), func(match string) bool { return rewritten[match] }):
			continue
		default:
			c.inRules[row.Name] = true
		}
		row.Value = rdata.Canonical(row.Type, parts[3]+parts[4])
		served = append(served, row)
	}
	return served
}

// writeRules replaces the whole list, which is the only way to change it, straight after reading it.
func (c *client) writeRules(ctx context.Context, edits []rows.Edit) error {
	if len(edits) == 0 {
		return nil
	}
	rules, err := c.rules(ctx)
	if err != nil {
		return err
	}
	deleted := map[string]bool{}
	var added []string
	for _, edit := range edits {
		for _, row := range edit.Delete {
			deleted[row.ID] = true
		}
		for _, row := range edit.Add {
			added = append(added, fmt.Sprintf("|%s^$dnsrewrite=NOERROR;%s;%s,important", row.Name, row.Type, row.Value))
		}
	}
	rules = append(slices.DeleteFunc(rules, func(rule string) bool { return deleted[rule] }), added...)
	reply, err := c.call(ctx, http.MethodPost, "filtering/set_rules", map[string][]string{"rules": rules})
	if err == nil && reply.Status != http.StatusOK {
		return c.failure("filtering/set_rules", reply)
	}
	return err
}
