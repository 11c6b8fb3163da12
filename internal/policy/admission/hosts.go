package admission

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/portico-k8s/portico/internal/ownership/reserved"
	"github.com/portico-k8s/portico/internal/policy/plan"
	"github.com/portico-k8s/portico/internal/source/kinds"
)

const (
	annotationsOf = "object.metadata.?annotations.orValue({})"
	specOf        = "object.?spec.orValue({})"
	isIngress     = `request.resource.resource == "ingresses"`
)

// hosts is one check for all kinds, so that the API server holds the table of domains once.
// It has no exemption: GitOps and Gateway controllers write for tenants, and hold every permission.
func hosts(policy *plan.Policy) check {
	owners, rows := newOwnerTable(), map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(policy.Domains.Table)) {
		var all []string
		for _, reservation := range policy.Domains.Table[key] {
			all = append(all, owners.add(reservation.Owners))
		}
		rows[key] = "[" + strings.Join(all, ",") + "]"
	}
	domains, named, annotated := newTable("domains", rows), namedHosts(), annotatedHosts()
	places := "[" + folded(named) + ", " + folded(annotated) + "]"
	return check{
		resources: hostResources(),
		except:    policy.Domains.AnyHostNamespaces,
		variables: slices.Concat(domains.variables, owners.variables(), []admissionv1.Variable{
			{Name: "foreign", Expression: fmt.Sprintf(`%s.filter(h, h != "" && !%s.all(o, %s))`,
				folded(`(`+named+`) + "," + (`+annotated+`)`), reservationsOf(domains), owners.includes("o"))},
			// The rest is evaluated only for an update of an object with a foreign host.
			{Name: "now", Expression: places},
			{Name: "before", Expression: old(places)},
			{Name: "keeps", Expression: gainsNothing()},
		}),
		shortcut: permittedIngress(domains, owners),
		sole:     soleValue{when: plainIngress() + " && " + hasOneHost, value: firstHost},
		// An update that names no other host passes unjudged, so that even an object beyond the cost limit can be annotated and deleted.
		refused: unchanged(specOf) + " && (" + unchanged(annotationsOf) + " || " + unchanged("("+annotated+")") + ")" +
			` || size(variables.foreign) == 0 ? [] : [!variables.keeps ? variables.foreign : ` +
			`variables.foreign.filter(h, [0, 1].exists(i, h in variables.now[i] && !(h in variables.before[i])))]`,
		what: "this namespace to use the host",
		advice: "It is in, or could catch, a domain that is reserved for other namespaces. Name each host in full and in ASCII, outside those domains, " +
			"or have this namespace added to hosts or anyHostNamespaces of the policy. An object that already has the host keeps it only while its spec gains nothing",
	}
}

// reservationsOf is reserved.Domains.Of for the host h.
func reservationsOf(domains table) string {
	return fmt.Sprintf("(%s ? %s.or(%s) : %s).orValue([])",
		matches("h", reserved.PlainHost), domains.lookup("h"), longestMatch(domains, "h"), domains.lookup(literal(reserved.Everything)))
}

// longestMatch looks up one suffix of a host for each depth that a listed domain has.
func longestMatch(domains table, host string) string {
	depths := map[int]bool{}
	for _, key := range domains.keys {
		if !strings.HasPrefix(key, reserved.Everything) {
			depths[strings.Count(key, ".")] = true
		}
	}
	var found string
	for i, depth := range slices.Backward(slices.Sorted(maps.Keys(depths))) {
		if suffix := domains.lookup(fmt.Sprintf(`%s.find("[^.]+([.][^.]+){%d}$")`, host, depth)); i == len(depths)-1 {
			found = suffix
		} else {
			found += ".or(" + suffix + ")"
		}
	}
	return found
}

func resourcesOf(kind plan.HostKind) []schema.GroupResource {
	resources := []schema.GroupResource{kinds.ByName[kind.Kind].Watch.Kind.Resource.GroupResource()}
	if !kind.Former.Empty() {
		resources = append(resources, kind.Former)
	}
	return resources
}

// hostResources names every version, so a CRD that comes or changes later is covered from its first request.
func hostResources() (rules []admissionv1.NamedRuleWithOperations) {
	for _, kind := range plan.HostKinds {
		for _, resource := range resourcesOf(kind) {
			names := []string{resource.Resource}
			// A write to the status can change annotations too, unless the kind comes with a CRD.
			if stored := kinds.ByName[kind.Kind].Watch.Kind; !stored.Custom || stored.MayLackCRD {
				names = append(names, resource.Resource+"/status")
			}
			rule := on(resource.Group, names, admissionv1.Create, admissionv1.Update)[0]
			rule.APIVersions = []string{"*"}
			rules = append(rules, rule)
		}
	}
	return rules
}

// folded turns a text of hosts with commas into a list. Texts stand in for lists, which CEL cannot flatten before Kubernetes 1.34.
func folded(hosts string) string {
	return fmt.Sprintf(`((%s) + ",").lowerAscii().replace(".,", ",").split(",")`, hosts)
}

func annotatedHosts() string {
	return fmt.Sprintf(`!has(object.metadata.annotations) ? "" : %[1]s.map(k, `+
		`%[2]s ? %[1]s[k].replace("\n", ",").split(",").map(h, h.trim()).join(",") : %[3]s && %[4]s ? %[5]s : %[6]s).join(",")`,
		annotationsOf, matches("k", plan.HostAnnotation), matches("k", plan.EmbeddingAnnotation),
		matches(`(k + "=" + `+annotationsOf+"[k])", plan.EmbeddedHosts), literal(plan.Embedded), twins())
}

// twins is nginx.WWWTwin for each host of an Ingress, if the annotation k asks for them.
func twins() string {
	return fmt.Sprintf(`%s && %s && %s ? %s.map(r, r.?host.orValue("")).map(h, `+
		`h == "" || h.startsWith("*.") ? "" : h.startsWith("www.") ? h.substring(4) : "www." + h).join(",") : ""`,
		isIngress, matches("k", plan.TwinAnnotation), matches(annotationsOf+"[k]", plan.SwitchedOn), list("object.spec.rules"))
}

func namedHosts() (choices string) {
	for _, kind := range plan.HostKinds {
		var tests, fields []string
		for _, resource := range resourcesOf(kind) {
			tests = append(tests, fmt.Sprintf("request.resource.resource == %s && request.resource.group == %s", literal(resource.Resource), literal(resource.Group)))
		}
		for _, field := range kind.Fields {
			fields = append(fields, hostsAt(field.Form, "object.spec", field.Steps()))
		}
		if len(fields) > 0 {
			choices += strings.Join(tests, " || ") + " ? " + strings.Join(fields, ` + "," + `) + " : "
		}
	}
	return `!has(object.spec) ? "" : ` + choices + `""`
}

// hostsAt gives the hosts below a value, with commas.
func hostsAt(form plan.Form, value string, steps []string) string {
	if len(steps) == 0 {
		return "(" + hostsIn(form, value) + ")"
	}
	name, repeated := strings.CutSuffix(steps[0], "[]")
	value += "." + name
	if !repeated {
		return fmt.Sprintf(`(has(%[1]s) && %[1]s != null ? %[2]s : "")`, value, hostsAt(form, value, steps[1:]))
	}
	item := fmt.Sprint("x", len(steps))
	return fmt.Sprintf(`%s.map(%s, %s).join(",")`, list(value), item, hostsAt(form, item, steps[1:]))
}

func hostsIn(form plan.Form, value string) string {
	text := func(name string) string { return fmt.Sprintf(`%s.?%s.orValue("")`, value, name) }
	switch form {
	case plan.IngressRule:
		return fmt.Sprintf(`%[1]s != "" ? %[1]s : %[2]s`, text("host"), literal(plan.NoHost))
	case plan.DefaultBackend:
		return literal(plan.AnyByDefault)
	case plan.RouteSpec:
		return fmt.Sprintf(`%[1]s.exists(h, h != "") || size(%[2]s) > 0 && %[2]s.all(p, p.?kind.orValue("") == "Service") ? "" : %[3]s`,
			list(value+".hostnames"), list(value+".parentRefs"), literal(plan.NoHostnames))
	case plan.AddedListener:
		return fmt.Sprintf(`%[1]s != "" || %[2]s in ["TCP", "UDP"] ? %[1]s : %[3]s`, text("hostname"), text("protocol"), literal(plan.NoListener))
	case plan.DNSRecord:
		return fmt.Sprintf(`%[1]s + (%[2]s ? ",*." + %[1]s : "")`, text("dnsName"), matches(text("recordType"), plan.Delegating))
	case plan.IstioHost:
		return value + `.find("[^/]*$")`
	case plan.TraefikRule:
		return matchedHosts(value)
	case plan.OpenShiftSpec:
		return fmt.Sprintf(`%[1]s == "" && %[2]s != "" ? %[3]s : %[1]s + (%[4]s == "Subdomain" ? ",*" + %[1]s.find("(?s)[.].*") : "")`,
			text("host"), text("subdomain"), literal(plan.OnlyLabel), text("wildcardPolicy"))
	default:
		return value
	}
}

func matchedHosts(rule string) string {
	tokens, isHost := fmt.Sprintf("%s.findAll(%s)", rule, literal(plan.RuleToken)), matches("t", plan.HostMatcher)
	shape := fmt.Sprintf(`(tokens.map(t, t in %s ? t : %s ? "H" : t.endsWith(")") ? "o" : "?").join("") + "||")`,
		literals(strings.Split(plan.RuleOperators, "")), isHost)
	return fmt.Sprintf(`[%s].map(tokens, tokens.map(t, %s, t.substring(t.indexOf("(")).findAll(%s).join(",")).join(",") + (%s ? "" : %s))[0]`,
		tokens, isHost, literal(plan.MatchedHost), matches(shape, plan.BoundedShape), literal(","+plan.NoMatcher))
}

// gainsNothing holds on an update that changes the spec at most by taking items out of the fields that hold hosts.
// Taking out another field can widen a route, as a Route's path would.
func gainsNothing() string {
	var holders []string
	for _, kind := range plan.HostKinds {
		for _, field := range kind.Fields {
			if steps := field.Steps(); len(steps) > 0 {
				holders = append(holders, strings.TrimSuffix(steps[0], "[]"))
			}
		}
	}
	return fmt.Sprintf(`oldObject != null && %[1]s.all(k, k in %[2]s) && %[2]s.all(k, k in %[1]s ? `+
		`%[1]s[k] == %[2]s[k] || k in %[3]s && type(%[1]s[k]) == list && %[1]s[k].all(item, item in %[2]s[k]) : k in %[3]s)`,
		specOf, old(specOf), literals(slices.Compact(slices.Sorted(slices.Values(holders)))))
}

func serviceTypes(policy *plan.Policy) check {
	const typeOf = `object.spec.?type.orValue("")`
	owners, rows := newOwnerTable(), map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(policy.Types)) {
		rows[name] = owners.add(policy.Types[name])
	}
	types := newTable("types", rows)
	return check{
		resources: on("", []string{"services"}, admissionv1.Create, admissionv1.Update),
		applies:   fmt.Sprintf("%s in %s && !%s", typeOf, literals(types.keys), unchanged(append(slices.Clip(keeping), "object.spec.?externalName")...)),
		variables: slices.Concat(types.variables, owners.variables()),
		refused:   fmt.Sprintf("[[%s].filter(t, !%s)]", typeOf, owners.includes(types.lookup("t")+".orValue([])")),
		what:      "this namespace to have a Service of the type",
		advice: "Use the type ClusterIP (for cert-manager's solver, as the issuer's serviceType), or have this namespace added to serviceTypes of the policy. " +
			"A Service that already has the type keeps it only with the same ports, selector and external name",
	}
}
