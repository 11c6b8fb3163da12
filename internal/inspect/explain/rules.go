package explain

import (
	"cmp"
	"slices"

	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/source"
)

// Taken is a rule that takes a request.
type Taken struct {
	Claim *topology.Claim
	Rule  source.Rule
	// Scheme and Port are the request's.
	Scheme string
	Port   int32
	// Doubted says that the rule may not take it after all.
	Doubted bool
}

// Rules finds the rules that take plain GETs for one host: at each entry point, over HTTP and HTTPS, on every listener's port, wherever DNS leads.
type Rules []indexedBranch

// indexedBranch has the places of its candidates by the text with which every path that they take begins.
type indexedBranch struct {
	*branch

	all     []match
	byStart map[string][]int
}

// RulesOf looks at all rules for a host, so that each request then needs only those for its path.
func RulesOf(model *topology.Model, host string) (rules Rules) {
	names := model.Covering(host)
	var entryPoints []*source.EntryPoint
	ways := []Taken{{Scheme: secure, Port: defaultPorts[secure]}, {Scheme: plain, Port: defaultPorts[plain]}}
	for _, name := range names {
		for _, claim := range name.Claims {
			if claim.EntryPoint != nil && len(claim.Rules) > 0 {
				entryPoints = source.AppendNew(entryPoints, claim.EntryPoint)
			}
			for _, listener := range claim.Listeners {
				isIt := func(way Taken) bool { return way.Scheme == schemes[listener.Protocol] && way.Port == listener.Port }
				if schemes[listener.Protocol] != "" && !slices.ContainsFunc(ways, isIt) {
					ways = append(ways, Taken{Scheme: schemes[listener.Protocol], Port: listener.Port})
				}
			}
		}
	}
	for _, way := range ways {
		t := &trace{model: model, names: names, Request: Request{Scheme: way.Scheme, Port: way.Port, Host: host}}
		for _, entryPoint := range entryPoints {
			b := indexedBranch{branch: t.branchAt(entryPoint), byStart: map[string][]int{}}
			b.all = b.candidates()
			for i, one := range b.all {
				b.byStart[one.start()] = append(b.byStart[one.start()], i)
			}
			rules = append(rules, b)
		}
	}
	return rules
}

// Taking returns those that take a path, which is not empty.
func (r Rules) Taking(path string) (all []Taken) {
	for _, b := range r {
		b.Path = path
		for _, one := range b.byEngine(b.match(b.near(path))) {
			// Without listeners, a rule is on the usual ports.
			if port := cmp.Or(one.listener.Port, defaultPorts[b.Scheme]); port == b.Port && one.listener.Refusal == "" {
				all = append(all, Taken{one.Claim, one.Rule, b.Scheme, port, one.doubt != nil})
			}
		}
	}
	return all
}

// near returns the candidates that may take a path, in their order.
func (b indexedBranch) near(path string) (near []match) {
	var places []int
	for end := range len(path) + 1 {
		places = append(places, b.byStart[path[:end]]...)
	}
	slices.Sort(places)
	for _, i := range places {
		near = append(near, b.all[i])
	}
	return near
}
