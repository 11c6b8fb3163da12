package haproxy

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/ownership/reserved"
	"github.com/portico-k8s/portico/internal/router/item"
	"github.com/portico-k8s/portico/internal/source/ingress/mirroring"
)

// These keep one Ingress from swelling config.xml. Each of its rules needs an ACL for each overlapping rule that takes precedence.
const (
	maxPaths = 500
	maxACLs  = 5000
)

// shared is the frontend of one Ingress on one primary. pfSense calls that a shared frontend.
type shared struct {
	ingress object.Ref
	// age orders the Ingresses, oldest first.
	age int
	flow
	frontendType string
	template     item.Row
	hosts        []hostRule
	stored       *item.Stored
	// frozen means that the stored frontend stays as it is. Its rules still take precedence over the others'.
	frozen bool
}

// flow is the primary frontend at which requests come in, and the backend to which they go.
type flow struct{ primary, backend string }

// hostRule is a valid Rule.
type hostRule struct {
	// index is its place in the Ingress.
	index int
	host  string
	paths []pathMatch
}

// frontendID identifies a shared frontend, whatever its name.
type frontendID struct {
	holder  object.Ref
	primary string
}

func (b *builder) mirror() {
	stored := map[frontendID]*item.Stored{}
	for _, frontend := range b.Firewall.Sorted {
		if frontend.Holder.Kind == object.Ingress {
			stored[frontendID{frontend.Holder, PrimaryOf(frontend.Row)}] = frontend
		}
	}
	var frontends []*shared
	b.noteHandMadeHosts()
	for age, ingress := range b.Objects.Ingresses {
		asked := b.frontendsOf(ingress)
		if len(asked) == 0 {
			for _, rule := range ingress.Rules {
				if verdict, _ := b.judge(ingress, rule.Host); verdict != reserved.Refused { // Else it would keep the host from its owner.
					b.noteUnmirrored(rule.Host, unmirrored{ingress: ingress.Ref, age: age, description: "an Ingress in the namespace " + ingress.Ref.Namespace})
				}
			}
		}
		for _, frontend := range asked {
			frontend.age, frontend.stored = age, stored[frontendID{ownership.Holder(ingress.Ref), frontend.primary}]
			if !frontend.frozen || frontend.stored != nil {
				frontends = append(frontends, frontend)
			}
		}
	}
	frontends = b.refuseMixedModes(frontends)
	holders := b.assignHosts(frontends)
	routes := newRoutes(frontends)
	for _, frontend := range frontends {
		if !frontend.frozen {
			b.write(frontend, routes, holders)
		} else {
			b.disableWithPrimary(frontend)
		}
	}
}

// disableWithPrimary closes a disabled primary's port, on which pfSense listens while one of its shared frontends is active.
func (b *builder) disableWithPrimary(frontend *shared) {
	primary := b.rows[item.Key{Kind: item.Frontend, Name: frontend.primary}]
	_, rejected := b.Rejected[frontend.ingress]
	if primary == nil || primary.Text("status") == "active" || frontend.stored == nil || frontend.stored.Ownership != item.Own || rejected {
		return
	}
	row := frontend.stored.Written()
	row.Set("status", "disabled")
	b.want(item.Wanted{Key: frontend.stored.Key, Object: frontend.ingress, Row: row})
}

func (b *builder) frontendsOf(ingress *Ingress) (frontends []*shared) {
	ref := ingress.Ref
	mirror := ingress.MirroredBy(b.Selector, b.Objects.Namespaces[ref.Namespace])
	if mirror.Asks() {
		b.Follow(ref)
	}
	if mirror.Refusal != "" && slices.ContainsFunc(ingress.Rules, b.admits) {
		b.Report(ref, "", item.NotAllowed, "%s", mirror.Refusal)
	}
	if len(mirror.Frontends) == 0 {
		return nil
	}
	hosts, undecided := b.permitted(ingress, b.hostRules(ingress))
	if len(hosts) == 0 {
		return nil
	}
	template, wereTrue, err := parseTemplate(ingress.Annotations.Get(mirroring.TemplateAnnotation))
	b.reportFlags(ref, "", wereTrue)
	frozen := true
	paths := 0
	for _, rule := range hosts {
		paths += len(rule.paths)
	}
	switch cause, rejected := b.Rejected[ref]; {
	case paths > maxPaths:
		b.Report(ref, "", item.InvalidDefinition, "it has %d paths, and the limit is %d; split it. Its frontends stay as they are", paths, maxPaths)
		hosts = nil
	case undecided: // Reported already.
	case err != nil:
		b.Report(ref, "", item.InvalidDefinition, "%s: %v. Its frontends stay as they are", mirroring.TemplateAnnotation, err)
	case b.rows[item.Key{Kind: item.Backend, Name: mirror.Backend}] == nil:
		b.Report(ref, "", item.BackendNotFound, "the firewall has no backend %.80q; declare it, make it there, or name another", mirror.Backend)
	case rejected:
		b.Report(ref, "", item.Rejected, "%s. Its frontends stay as they are", cause)
	default:
		frozen = false
	}
	for _, name := range mirror.Frontends {
		primary := b.rows[item.Key{Kind: item.Frontend, Name: name}]
		frontend := &shared{
			ingress: ref, flow: flow{name, mirror.Backend}, frontendType: primary.Text("type"), template: template, hosts: slices.Clone(hosts), frozen: frozen,
		}
		if why := whyUnusable(primary); why != "" {
			b.Report(ref, "", item.FrontendUnusable, "the frontend %.80q %s", name, why)
			frontend.frozen = true
		}
		if frontend.frozen {
			b.Keep(ref)
		}
		frontends = append(frontends, frontend)
	}
	return frontends
}

func whyUnusable(primary item.Row) string {
	switch {
	case primary == nil:
		return "does not exist; declare it, make it on the firewall, or name another"
	case primary.Text("secondary") == "yes":
		return "is a shared one; name its primary"
	case primary.Text("status") != "active":
		// The package would listen on its addresses again for the sake of an active shared frontend.
		return "is disabled; enable it, or name another"
	case primary.Text("type") != typeHTTP && primary.Text("type") != typeSNI:
		return "cannot route by host; give it the type http or https, or name another"
	}
	return ""
}

func (b *builder) admits(rule Rule) bool {
	return b.Selector.AdmitsHost(rule.Host)
}

func (b *builder) hostRules(ingress *Ingress) (rules []hostRule) {
	for index, written := range ingress.Rules {
		if !b.admits(written) {
			continue
		}
		rule := hostRule{index: index}
		var err error
		if written.Host != "" {
			rule.host, err = dnsname.Parse(written.Host)
		} else if !b.Selector.Trusts(ingress.Ref.Namespace) {
			b.Report(ingress.Ref, "", item.NotAllowed,
				"a rule without a host would take the requests for every name; "+
					"give it one, or add the namespace to the Router's spec.haproxy.trustedNamespaces")
			continue
		}
		if err != nil {
			b.Report(ingress.Ref, written.Host, item.InvalidRule, "%v", err)
			continue
		}
		for _, path := range written.Paths {
			if match, err := parsePath(path); err != nil {
				b.Report(ingress.Ref, rule.host, item.InvalidRule, "%v", err)
			} else {
				rule.paths = append(rule.paths, match)
			}
		}
		if written.Fallback {
			rule.paths = append(rule.paths, pathMatch{kind: fallback})
		}
		if len(rule.paths) > 0 {
			rules = append(rules, rule)
		}
	}
	return rules
}

func parseTemplate(text string) (template item.Row, wereTrue []string, err error) {
	var definition item.Definition
	if strings.TrimSpace(text) != "" && json.Unmarshal([]byte(text), &definition) != nil {
		return nil, nil, errors.New("it must be a JSON object")
	}
	return definition.Row()
}

// write adds a frontend to the desired items, if any of its rules is left.
func (b *builder) write(frontend *shared, routes routes, holders map[string]string) {
	key := item.Key{Kind: item.Frontend, Name: b.nameOf(frontend)}
	row := maps.Clone(frontend.template)
	maps.Copy(row, item.RowOf(map[string]string{"name": key.Name, "status": "active", "secondary": "yes", "primary_frontend": frontend.primary}))
	var held []string
	for _, rule := range frontend.hosts {
		b.writeRule(row, frontend, rule, routes, holders)
		if len(row[aclsTable].Rows) > maxACLs {
			b.Report(frontend.ingress, key.String(), item.InvalidDefinition,
				"it needs more than %d ACLs; give it fewer rules that overlap those of other Ingresses. The frontend stays as it is", maxACLs)
			b.Keep(frontend.ingress)
			return
		}
		if holders[rule.host] == frontend.ingress.Namespace {
			held = append(held, rule.host)
		}
	}
	if len(row[actionsTable].Rows) == len(frontend.template[actionsTable].Rows) {
		return
	}
	if reason, taken := b.Firewall.Taken(key, row); taken != "" {
		b.Report(frontend.ingress, key.String(), reason, "%s", taken)
		return
	}
	row.SetHosts(held)
	b.want(item.Wanted{Key: key, Object: frontend.ingress, Row: row})
}

// nameOf returns the name that kpc would give, since templates refer to ACLs by it.
func (b *builder) nameOf(frontend *shared) string {
	if frontend.stored != nil {
		return frontend.stored.Name
	}
	plain, hashed := b.namesFor(frontend.ingress, frontend.primary)
	key := item.Key{Kind: item.Frontend, Name: plain}
	_, wanted := b.wanted[key]
	if stored := b.Firewall.Items[key]; wanted || (stored != nil && stored.Ownership != item.Foreign) {
		return hashed
	}
	return plain
}

// namesFor has a second name, since the Ingresses a-b/c and a/b-c come to the same first one.
func (in Input) namesFor(ingress object.Ref, primary string) (plain, hashed string) {
	plain = strings.Join([]string{primary, ingress.Namespace, ingress.Name, string(in.Router.Spec.Owner)}, "-")
	sum := sha256.Sum256([]byte(ingress.String()))
	return plain, fmt.Sprintf("%s_%x", plain, sum[:4])
}
