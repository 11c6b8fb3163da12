package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/inspect/explain"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/routing/compare"
	"github.com/portico-k8s/portico/internal/source"
)

// side is a Tree's ways, by name.
type side struct {
	model *topology.Model
	ways  map[subject][]topology.Way
	// verdicts has that of each claim which is a way.
	verdicts map[*topology.Claim]topology.Verdict
	// widest is the exposure of each backend.
	widest map[string]topology.Exposure
}

// subject is a host, or else the object of a way that no name leads to.
type subject struct{ host, object string }

func newSide(tree Tree) *side {
	s := &side{
		model: tree.Model, ways: map[subject][]topology.Way{}, verdicts: map[*topology.Claim]topology.Verdict{}, widest: map[string]topology.Exposure{},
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

	claim    *topology.Claim
	rule     source.Rule
	backends []string
}

func (s *side) open(claim *topology.Claim, rule source.Rule) opening {
	return opening{Verdict: s.verdicts[claim], claim: claim, rule: rule, backends: backendsOf(claim, rule)}
}

// backendsOf takes a backend that is missing for one that will come, but not one that the controller refuses.
func backendsOf(claim *topology.Claim, rule source.Rule) (backends []string) {
	for _, backend := range rule.Backends {
		if backend.Refusal == "" && claim.Refusal == "" && rule.Redirect == "" && rule.Fault == "" {
			backends = append(backends, backend.Service.String()+":"+backend.Port)
		}
	}
	return source.Distinct(backends)
}

func (o opening) controller() string {
	if o.claim.EntryPoint == nil {
		return ""
	}
	return o.claim.EntryPoint.Controller.String()
}

// identity is the same for a rule in both trees, if it takes the same requests to the same place.
func (o opening) identity() string {
	return strings.Join(append([]string{o.controller(), o.claim.Host, string(o.rule.Type), o.rule.Path, o.rule.Needs(), o.rule.Redirect}, o.backends...), " ")
}

func (o opening) sharesBackend(other opening) bool {
	return slices.ContainsFunc(o.backends, func(backend string) bool { return slices.Contains(other.backends, backend) })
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

// taking returns the rules that take a request, at the controllers of some openings.
func (s *side) taking(host, path string, at []opening) (all []opening) {
	for _, taken := range explain.Rules(s.model, exampleOf(host), path) {
		one := s.open(taken.Claim, taken.Rule)
		if routesHTTP(one.rule) && slices.ContainsFunc(at, func(other opening) bool { return other.controller() == one.controller() }) {
			all = append(all, one)
		}
	}
	return all
}

// exampleOf returns a name that a host covers, and that no other rule is likely to name.
func exampleOf(host string) string {
	if host = cmp.Or(host, "*.invalid"); dnsname.IsWildcard(host) {
		return "any-name" + host[1:]
	}
	return host
}

// pathsOf returns the paths of requests that try some rules, first those that are written in them.
func pathsOf(openings []opening) (paths []string) {
	var around []string
	for _, one := range openings {
		for written := range strings.FieldsSeq(strings.ReplaceAll(cmp.Or(one.rule.Path, "/"), ", ", " ")) {
			near := compare.PathsAround(written)
			if slices.Contains(near, written) {
				paths = append(paths, written)
			}
			around = append(around, near...)
		}
	}
	// Each controller decodes an escaped path in its own way.
	return slices.DeleteFunc(append(source.Distinct(paths), source.Distinct(around)...), func(path string) bool { return strings.Contains(path, "%") })
}
