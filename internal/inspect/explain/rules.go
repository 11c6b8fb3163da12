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

// Rules returns the rules that take a plain GET: at each entry point, over HTTP and HTTPS, on every listener's port, wherever DNS leads.
func Rules(model *topology.Model, host, path string) (all []Taken) {
	t := &trace{model: model, names: model.Covering(host)}
	var entryPoints []*source.EntryPoint
	ways := []Taken{{Scheme: secure, Port: defaultPorts[secure]}, {Scheme: plain, Port: defaultPorts[plain]}}
	for _, name := range t.names {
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
		t.Request = Request{Scheme: way.Scheme, Port: way.Port, Host: host, Path: path}
		for _, entryPoint := range entryPoints {
			for _, one := range t.branchThrough(entryPoint).matches {
				// Without listeners, a rule is on the usual ports.
				if port := cmp.Or(one.listener.Port, defaultPorts[way.Scheme]); port == way.Port && one.listener.Refusal == "" {
					all = append(all, Taken{one.Claim, one.Rule, way.Scheme, port, one.doubt != nil})
				}
			}
		}
	}
	return all
}
