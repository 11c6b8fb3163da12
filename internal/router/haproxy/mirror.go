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
	"github.com/portico-k8s/portico/internal/router/item"
	"github.com/portico-k8s/portico/internal/source/ingress/mirroring"
)

// These keep one Ingress from swelling config.xml. Its rules need an ACL for each better rule that they make room for.
const (
	maxPaths = 500
	maxACLs  = 5000
)

// shared is the frontend of one Ingress on one primary.
type shared struct {
	ingress object.Ref
	// age orders the Ingresses, oldest first.
	age int
	way
	frontendType string
	template     item.Row
	hosts        []hostRule
	stored       *item.Stored
	// frozen means that the stored frontend stays as it is. The others go on making room for its rules.
	frozen bool
}

// way is where requests come in and where they go.
type way struct{ primary, backend string }

// hostRule is a Rule that was found sound.
type hostRule struct {
	// index is its place in the Ingress.
	index int
	host  string
	paths []pathMatch
}

// place identifies a shared frontend, whatever its name.
type place struct {
	holder  object.Ref
	primary string
}

func (w *wisher) mirror() {
	stored := map[place]*item.Stored{}
	for _, frontend := range w.Firewall.Sorted {
		if frontend.Holder.Kind == object.Ingress {
			stored[place{frontend.Holder, PrimaryOf(frontend.Row)}] = frontend
		}
	}
	var frontends []*shared
	for age, ingress := range w.Objects.Ingresses {
		for _, frontend := range w.frontendsOf(ingress) {
			frontend.age, frontend.stored = age, stored[place{ownership.Holder(ingress.Ref), frontend.primary}]
			if !frontend.frozen || frontend.stored != nil {
				frontends = append(frontends, frontend)
			}
		}
	}
	frontends = w.refuseMixedModes(frontends)
	holders := w.assignHosts(frontends)
	routes := newRoutes(frontends)
	for _, frontend := range frontends {
		if !frontend.frozen {
			w.write(frontend, routes, holders)
		}
	}
}

func (w *wisher) frontendsOf(ingress *Ingress) (frontends []*shared) {
	ref := ingress.Ref
	mirror := ingress.MirroredBy(w.Selector, w.Objects.Namespaces[ref.Namespace])
	if mirror.Asks() {
		w.Follow(ref)
	}
	if mirror.Refusal != "" && slices.ContainsFunc(ingress.Rules, w.admits) {
		w.Report(ref, "", item.NotAllowed, "%s", mirror.Refusal)
	}
	if len(mirror.Frontends) == 0 {
		return nil
	}
	hosts := w.hostRules(ingress)
	if len(hosts) == 0 {
		return nil
	}
	template, wereTrue, err := parseTemplate(ingress.Annotations.Get(mirroring.TemplateAnnotation))
	w.reportFlags(ref, "", wereTrue)
	frozen := true
	paths := 0
	for _, rule := range hosts {
		paths += len(rule.paths)
	}
	switch cause, rejected := w.Rejected[ref]; {
	case paths > maxPaths:
		w.Report(ref, "", item.InvalidDefinition, "it has %d paths, and the limit is %d; split it. Its frontends stay as they are", paths, maxPaths)
		hosts = nil
	case err != nil:
		w.Report(ref, "", item.InvalidDefinition, "%s: %v. Its frontends stay as they are", mirroring.TemplateAnnotation, err)
	case w.rows[item.Key{Kind: item.Backend, Name: mirror.Backend}] == nil:
		w.Report(ref, "", item.BackendNotFound, "the firewall has no backend %.80q; declare it, make it there, or name another", mirror.Backend)
	case rejected:
		w.Report(ref, "", item.Rejected, "%s. Its frontends stay as they are", cause)
	default:
		frozen = false
	}
	for _, name := range mirror.Frontends {
		primary := w.rows[item.Key{Kind: item.Frontend, Name: name}]
		frontend := &shared{
			ingress: ref, way: way{name, mirror.Backend}, frontendType: primary.Text("type"), template: template, hosts: slices.Clone(hosts), frozen: frozen,
		}
		if flaw := flawOf(primary); flaw != "" {
			w.Report(ref, "", item.FrontendUnusable, "the frontend %.80q %s", name, flaw)
			frontend.frozen = true
		}
		if frontend.frozen {
			w.Keep(ref)
		}
		frontends = append(frontends, frontend)
	}
	return frontends
}

func flawOf(primary item.Row) string {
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

func (w *wisher) admits(rule Rule) bool {
	return w.Selector.AdmitsHost(rule.Host)
}

func (w *wisher) hostRules(ingress *Ingress) (rules []hostRule) {
	for index, written := range ingress.Rules {
		if !w.admits(written) {
			continue
		}
		rule := hostRule{index: index}
		var err error
		if written.Host != "" {
			rule.host, err = dnsname.Parse(written.Host)
		} else if !w.Selector.Trusts(ingress.Ref.Namespace) {
			w.Report(ingress.Ref, "", item.NotAllowed,
				"a rule without a host would take the requests for every name; give it one, or add the namespace to the Router's spec.haproxy.trustedNamespaces")
			continue
		}
		if err != nil {
			w.Report(ingress.Ref, written.Host, item.InvalidRule, "%v", err)
			continue
		}
		for _, path := range written.Paths {
			if match, err := parsePath(path); err != nil {
				w.Report(ingress.Ref, rule.host, item.InvalidRule, "%v", err)
			} else {
				rule.paths = append(rule.paths, match)
			}
		}
		if written.Fallback {
			rule.paths = append(rule.paths, pathMatch{reach: fallback})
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

// write wishes for a frontend, if any of its rules is left.
func (w *wisher) write(frontend *shared, routes routes, holders map[string]string) {
	key := item.Key{Kind: item.Frontend, Name: w.nameOf(frontend)}
	row := maps.Clone(frontend.template)
	maps.Copy(row, item.RowOf(map[string]string{"name": key.Name, "status": "active", "secondary": "yes", "primary_frontend": frontend.primary}))
	var held []string
	for _, rule := range frontend.hosts {
		w.writeRule(row, frontend, rule, routes, holders)
		if len(row[aclsTable].Rows) > maxACLs {
			w.Report(frontend.ingress, key.String(), item.InvalidDefinition,
				"it needs more than %d ACLs; give it fewer rules that overlap those of other Ingresses. The frontend stays as it is", maxACLs)
			w.Keep(frontend.ingress)
			return
		}
		if holders[rule.host] == frontend.ingress.Namespace {
			held = append(held, rule.host)
		}
	}
	if len(row[actionsTable].Rows) == len(frontend.template[actionsTable].Rows) {
		return
	}
	if taken := w.Firewall.Taken(key, row); taken != "" {
		w.Report(frontend.ingress, key.String(), item.NameTaken, "%s", taken)
		return
	}
	slices.Sort(held)
	row.Set(item.HostsField, strings.Join(slices.Compact(held), " "))
	w.want(item.Wanted{Key: key, Object: frontend.ingress, Row: row})
}

// nameOf returns the name that kpc would give, since templates refer to ACLs by it.
func (w *wisher) nameOf(frontend *shared) string {
	if frontend.stored != nil {
		return frontend.stored.Name
	}
	ref := frontend.ingress
	key := item.Key{Kind: item.Frontend, Name: strings.Join([]string{frontend.primary, ref.Namespace, ref.Name, string(w.Router.Spec.Owner)}, "-")}
	_, wanted := w.wanted[key]
	if stored := w.Firewall.Items[key]; wanted || (stored != nil && stored.Standing != item.Foreign) {
		// The Ingresses a-b/c and a/b-c come to the same name.
		sum := sha256.Sum256([]byte(ref.String()))
		return fmt.Sprintf("%s_%x", key.Name, sum[:4])
	}
	return key.Name
}
