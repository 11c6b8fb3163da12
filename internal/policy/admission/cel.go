package admission

import (
	"fmt"
	"net/netip"
	"strconv"
	"strings"
)

// literal is the only way by which a text enters CEL. Go's escapes are also CEL's.
func literal(text string) string { return strconv.QuoteToASCII(text) }

func literals(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = literal(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func matches(text, pattern string) string { return text + ".matches(" + literal(pattern) + ")" }

// list reads a field that may be absent or null.
func list(path string) string { return fmt.Sprintf("(has(%[1]s) && %[1]s != null ? %[1]s : [])", path) }

// unchanged holds on an update that leaves these as they were. Each is written in terms of object.
func unchanged(expressions ...string) string {
	terms := []string{"oldObject != null"}
	for _, expression := range expressions {
		terms = append(terms, expression+" == "+old(expression))
	}
	return "(" + strings.Join(terms, " && ") + ")"
}

// old turns one of this package's fixed expressions about object into the same about oldObject.
func old(expression string) string { return strings.ReplaceAll(expression, "object.", "oldObject.") }

// within says that the IP a is in one of the networks. Spelled out, it costs less than a loop.
func within(networks []netip.Prefix) string {
	if len(networks) == 0 {
		return "false"
	}
	terms := make([]string, len(networks))
	for i, network := range networks {
		terms[i] = "cidr(" + literal(network.String()) + ").containsIP(a)"
	}
	return "(" + strings.Join(terms, " || ") + ")"
}

// permission exempts a caller. Its verb is always create, as in OpenShift.
type permission struct {
	group, resource, subresource string
	// namespaced lets a Role in the object's namespace grant it.
	namespaced bool
}

func (p permission) held() string {
	check := fmt.Sprintf("authorizer.group(%s).resource(%s).subresource(%s)", literal(p.group), literal(p.resource), literal(p.subresource))
	if p.namespaced {
		check += ".namespace(request.namespace)"
	}
	return check + `.check("create").allowed()`
}

func (p permission) String() string {
	scope := "cluster-wide"
	if p.namespaced {
		scope = "in this namespace"
	}
	return fmt.Sprintf("the permission to create %s/%s in the API group %q, %s", p.resource, p.subresource, p.group, scope)
}
