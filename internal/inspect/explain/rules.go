package explain

import (
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/source"
)

// Taken is a rule that takes a request.
type Taken struct {
	Claim *topology.Claim
	Rule  source.Rule
}

// Rules returns the rule that takes a plain GET at each entry point that has one, over HTTP or HTTPS, wherever DNS leads.
func Rules(model *topology.Model, host, path string) (all []Taken) {
	t := &trace{model: model, names: model.Covering(host)}
	var entryPoints []*source.EntryPoint
	for _, name := range t.names {
		for _, claim := range name.Claims {
			if claim.EntryPoint != nil && len(claim.Rules) > 0 {
				entryPoints = appendNew(entryPoints, claim.EntryPoint)
			}
		}
	}
	for _, scheme := range []string{secure, plain} {
		t.Request = Request{Scheme: scheme, Port: defaultPorts[scheme], Host: host, Path: path}
		for _, entryPoint := range entryPoints {
			for _, one := range t.branchThrough(entryPoint).matches {
				all = append(all, Taken{one.Claim, one.Rule})
			}
		}
	}
	return all
}
