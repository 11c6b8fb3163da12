package explain

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing/traffic"
	"github.com/portico-k8s/portico/internal/source"
)

func escaped(path string) string { return (&url.URL{Path: path}).EscapedPath() }

// byEngine lets the engine's model decide among the rules of Ingresses, where it is sure. Otherwise the matches stay.
func (b *branch) byEngine(matches []match) []match {
	if len(b.claims) == 0 || len(matches) > 1 || strings.Contains(b.Host, "*") ||
		slices.ContainsFunc(b.claims, func(claim *topology.Claim) bool { return claim.Object.Kind != object.Ingress }) ||
		(len(matches) == 1 && matches[0].Type == source.Connection) {
		return matches
	}
	outcome, known := b.claims[0].Reached(traffic.Request{HTTPS: b.Scheme != plain, Host: b.Host, Path: cmp.Or(escaped(b.Path), "/")})
	switch {
	case !known || outcome.Backend == traffic.Itself:
		return matches
	case outcome.Status == traffic.StatusNotFound && outcome.Cause == "" && b.Path != "":
		return nil
	case len(matches) == 1 && matches[0].Gives(outcome, matches[0].Rule):
		matches[0].doubt = nil
		return matches
	case outcome.Backend == "" && len(matches) == 0: // A redirect or a refusal does not tell that a rule was reached.
		return matches
	}
	var fitting []match
	for _, claim := range b.claims {
		for _, rule := range claim.Rules {
			if one := (match{Claim: claim, Rule: rule, reached: true}); claim.Gives(outcome, rule) && !slices.ContainsFunc(rule.Backends, isMissing) {
				fitting = append(fitting, one)
			}
		}
	}
	if taking := slices.DeleteFunc(slices.Clone(fitting), func(one match) bool { return len(b.reach(one)) == 0 }); len(taking) > 0 || outcome.Backend == "" {
		fitting = taking
	}
	if len(fitting) == 0 {
		return matches
	}
	return winner(fitting)
}

// isMissing is for a rule that an engine may drop, although its model takes every Service to exist.
func isMissing(backend source.Backend) bool {
	return backend.Presence == source.NoService || backend.Presence == source.NoPort
}
