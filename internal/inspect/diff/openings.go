package diff

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/inspect/explain"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/compare"
	"github.com/portico-k8s/portico/internal/source"
)

// side is a Tree's ways, by name.
type side struct {
	model *topology.Model
	// unread names the charts and the like that were not rendered.
	unread sets.Set[string]
	ways   map[subject][]topology.Way
	// verdicts has that of each claim which is a way.
	verdicts map[*topology.Claim]topology.Verdict
	// widest is the exposure of each backend.
	widest map[string]topology.Exposure
	// objects are the manifests, and fields holds those of the routes among them that were asked for.
	objects map[object.Ref]manifest.Object
	fields  map[object.Ref]fields
	// selected has the workloads of each Service.
	selected map[object.Ref][]*routing.Workload
	// services holds those that were decoded, and lastRules are those of the host that was last asked about.
	services  map[object.Ref]*corev1.Service
	lastHost  string
	lastRules explain.Rules
}

// subject is a host, or else the object of a way that no name leads to.
type subject struct{ host, object string }

func newSide(tree Tree) *side {
	s := &side{
		model: tree.Model, ways: map[subject][]topology.Way{}, verdicts: map[*topology.Claim]topology.Verdict{}, widest: map[string]topology.Exposure{},
		unread: sets.New[string](), objects: map[object.Ref]manifest.Object{}, fields: map[object.Ref]fields{}, selected: map[object.Ref][]*routing.Workload{},
		services: map[object.Ref]*corev1.Service{},
	}
	for _, one := range tree.Report.NotRead {
		s.unread.Insert(one.What)
	}
	for _, one := range tree.Objects {
		ref := one.Ref()
		if other, taken := s.objects[ref]; taken && other.GVK.Group != one.GVK.Group { // As with Calico's NetworkPolicy.
			if len(one.GVK.Group) < len(other.GVK.Group) {
				s.objects[ref], one = one, other
			}
			ref.Name += " of " + one.GVK.Group
		}
		s.objects[ref] = one
	}
	for _, workload := range tree.Model.Workloads {
		for _, service := range workload.Services {
			ref := object.RefOf(object.Service, service)
			s.selected[ref] = append(s.selected[ref], workload)
		}
	}
	for _, way := range tree.Model.Ways() {
		key := subject{object: way.Claim.Object.String()}
		if way.Name != nil {
			key = subject{host: way.Name.Host}
		}
		s.ways[key], s.verdicts[way.Claim] = append(s.ways[key], way), way.Verdict
		for _, rule := range way.Claim.Rules {
			for _, backend := range backendsOf(way.Claim, rule) {
				if known, found := s.widest[backend]; !found || way.Exposure.Compare(known) < 0 {
					s.widest[backend] = way.Exposure
				}
			}
		}
	}
	return s
}

// opening is a rule by which clients reach something.
type opening struct {
	topology.Verdict

	claim      *topology.Claim
	rule       source.Rule
	backends   []string
	controller string
	// requests is the same for rules that take the same requests, but for the values in their conditions.
	requests, values string
	// identity is the same for a rule in both trees, if it takes the same requests to the same place.
	identity string
	// ports are those on which it takes them, if they are known.
	ports []port
}

func (s *side) open(claim *topology.Claim, rule source.Rule) opening {
	o := opening{Verdict: s.verdicts[claim], claim: claim, rule: rule, backends: backendsOf(claim, rule)}
	o.controller, o.ports = controllerOf(claim), portsOf(claim, rule)
	var words, values []string
	for _, condition := range rule.Conditions {
		if words = source.AppendNonEmpty(words, condition.Words); condition.Values != "" {
			values = append(values, condition.Words+condition.Values)
		}
	}
	o.requests, o.values = fmt.Sprint(rule.Path, rule.Conditional, source.Distinct(words)), fmt.Sprint(source.Distinct(values))
	o.identity = fmt.Sprintln(o.controller, claim.Host, rule.Type, o.requests, o.values, rule.Redirect != "", o.backends)
	return o
}

// backendsOf takes a backend that is missing for one that will come, but not one that the controller refuses.
func backendsOf(claim *topology.Claim, rule source.Rule) (backends []string) {
	if claim.Refusal+rule.Redirect+rule.Fault+rule.Dropped+rule.LocksOut != "" {
		return nil
	}
	for _, backend := range rule.Backends {
		if backend.Refusal == "" {
			backends = append(backends, nameOf(backend))
		}
	}
	return source.Distinct(append(backends, rule.Elsewhere...))
}

func nameOf(backend source.Backend) string { return backend.Service.String() + ":" + backend.Port }

func controllerOf(claim *topology.Claim) string {
	if claim.EntryPoint == nil {
		return ""
	}
	return claim.EntryPoint.Controller.String()
}

// serves reports whether anything but a redirect or an error may answer.
func (o opening) serves() bool {
	return len(o.backends) > 0 || (len(o.rule.Unchecked) > 0 && o.claim.Refusal+o.rule.Redirect+o.rule.Dropped+o.rule.LocksOut == "")
}

// leadsLike reports whether two share a backend, or are the same rule.
func (o opening) leadsLike(other opening) bool {
	return o.identity == other.identity || slices.ContainsFunc(o.backends, func(backend string) bool { return slices.Contains(other.backends, backend) })
}

func routesHTTP(rule source.Rule) bool { return rule.Type != "" && rule.Type != source.Connection }

// connections returns an opening for each port that a subject passes on whatever the path.
func (s *side) connections(key subject) (all []opening) {
	for _, way := range s.ways[key] {
		for _, rule := range slices.DeleteFunc(slices.Clone(way.Claim.Rules), routesHTTP) {
			for _, backend := range rule.Backends {
				rule.Backends = []source.Backend{backend}
				all = append(all, s.open(way.Claim, rule))
			}
		}
	}
	return all
}

// rules returns an opening for each of a host's own rules that choose by path.
func (s *side) rules(host string) (all []opening) {
	for _, way := range s.ways[subject{host: host}] {
		for _, rule := range way.Claim.Rules {
			if routesHTTP(rule) {
				all = append(all, s.open(way.Claim, rule))
			}
		}
	}
	return all
}

// taking returns the rules that take a request, at some controllers.
func (s *side) taking(host, path string, controllers sets.Set[string]) (all []opening) {
	if s.lastRules == nil || s.lastHost != host {
		s.lastHost, s.lastRules = host, explain.RulesOf(s.model, dnsname.Example(host))
	}
	for _, taken := range s.lastRules.Taking(path) {
		one := s.open(taken.Claim, taken.Rule)
		if one.ports = []port{{taken.Scheme, taken.Port, taken.Doubted}}; taken.Scheme == plain && taken.Claim.KeepsToTLS(taken.Rule, dnsname.Example(host), path) {
			one.ports = nil
		}
		if routesHTTP(one.rule) && controllers.Has(one.controller) {
			all = append(all, one)
		}
	}
	return all
}

// pathsOf returns the paths of requests that try some rules, first those that are written in them.
// Of a rule that is settled it tries only the path and one below it, since its edges are the same on both sides.
func pathsOf(openings []opening, settled func(opening) bool) (paths []string) {
	var around []string
	for _, one := range openings {
		for _, written := range one.rule.WrittenPaths() {
			near := compare.PathsAround(written)
			if len(near) == 0 {
				near = compare.PathsAround("/x" + written) // A pattern need not begin with a slash.
			}
			if slices.Contains(near, written) {
				if paths = append(paths, written); settled(one) {
					near = []string{strings.TrimSuffix(written, "/") + "/x"}
				}
			}
			around = append(around, near...)
		}
	}
	around = source.Distinct(around)
	// Those in lower case make the better examples.
	slices.SortStableFunc(around, func(a, b string) int {
		return source.RankIf(a != strings.ToLower(a)) - source.RankIf(b != strings.ToLower(b))
	})
	// Each controller decodes an escaped path in its own way.
	return slices.DeleteFunc(append(source.Distinct(paths), around...), func(path string) bool { return strings.Contains(path, "%") })
}
