package explain

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/platform"
	"github.com/portico-k8s/portico/internal/source"
)

// Access says who may be able to reach the rule that takes the request, through one entry point.
type Access struct {
	Object string `json:"object"`
	// Via names the controller, where the name has several entry points.
	Via string `json:"way,omitempty"`
	topology.Verdict

	Guards []source.Guard `json:"guards,omitempty"`
}

func (b *branch) access() (all []Access) {
	for _, claim := range b.chosen() {
		one := Access{Object: claim.Object.String(), Verdict: b.model.Verdict(claim)}
		own := slices.DeleteFunc(slices.Clone(b.matches), func(m match) bool { return m.Claim != claim || m.Dropped != "" })
		if len(own) == 1 && (len(b.matches) == 1 || own[0].reached) {
			one.Guards = b.guards(own[0])
		}
		if len(own) > 0 || len(b.matches) == 0 {
			all = append(all, one)
		}
	}
	return all
}

func (b *branch) guards(one match) []source.Guard {
	return b.model.Guards(one.Claim, one.Rule, b.Host, escaped(b.Path))
}

// describeGuards vouches for a guard only where it is shown to be in force.
func (b *branch) describeGuards(link *Link, one match) {
	for _, guard := range b.guards(one) {
		switch {
		case guard.InForce == routing.Yes && guard.By == source.ByRule:
			link.say(Fine, "the rule of %s %s; other clients go on to the next rule, if there is one", one.Object, effectOf(guard))
		case guard.InForce == routing.Yes:
			link.say(Fine, "%s %s", one.Object, effectOf(guard))
		case guard.InForce == routing.No:
			link.say(Fine, "%s has the %s, which is not in force: %s", one.Object, guard, guard.Reason)
			// An IngressController may have accepted the loss, and a list with every address asks for nothing.
			if link.State != Broken && guard.Misled != "" {
				link.judge(doctor.OnMisledGuard(one.Object, guard))
			} else if link.State != Broken && one.Object.Kind == object.Ingress && b.Managed == nil && !platform.OpensToAll(guard.Values) {
				link.judge(doctor.NewFinding(doctor.GuardIgnored, one.Object, "the %s is not in force: %s", guard, guard.Reason))
			}
		case guard.Unseen == nil || errors.Is(guard.Unseen, source.ErrNotInFiles) || errors.Is(guard.Unseen, topology.ErrUnknownController):
			link.say(Skipped, "%s has the %s; whether that is in force is not known, since %s", one.Object, guard, guard.Reason)
		default:
			link.sees(fmt.Sprintf("whether the %s of %s is in force", guard, one.Object), errors.New(guard.Reason))
		}
	}
}

// siblingsJudged bounds the questions about the other routes to one backend.
const siblingsJudged = 100

// describeSiblings names the other routes to a backend that are more open than the request's.
func (b *branch) describeSiblings(link *Link, one match, backend source.Backend) {
	siblings := b.model.Siblings(one.Claim, backend)
	if len(siblings) == 0 || b.IsDirect() {
		return
	}
	exposure := b.model.Verdict(one.Claim).Exposure
	guards := slices.DeleteFunc(b.guards(one), func(guard source.Guard) bool { return guard.InForce != routing.Yes })
	var wider []string
	for _, other := range siblings[:min(len(siblings), siblingsJudged)] {
		subject := fmt.Sprintf("%s for %s", other.Object, cmp.Or(other.Host, "any host"))
		if theirs := b.model.Verdict(other).Exposure; theirs.Compare(exposure) < 0 {
			wider = append(wider, fmt.Sprintf("%s (%s)", subject, theirs))
		} else if at := slices.IndexFunc(guards, func(guard source.Guard) bool { return b.lacks(other, backend, guard) }); at >= 0 {
			wider = append(wider, fmt.Sprintf("%s (without the %s)", subject, guards[at].Kind))
		}
	}
	if len(wider) > 0 {
		link.say(Fine, "its pods are also reached through %s", listed(wider))
	} else if len(siblings) > siblingsJudged && (exposure != topology.Public || len(guards) > 0) {
		link.say(Fine, "its pods are also reached through %d other routes, which the map shows", len(siblings))
	}
}

// lacks reports whether a claim's first rule for a backend is not shown to have a guard.
func (b *branch) lacks(claim *topology.Claim, backend source.Backend, guard source.Guard) bool {
	at := slices.IndexFunc(claim.Rules, func(rule source.Rule) bool {
		return slices.ContainsFunc(rule.Backends, func(to source.Backend) bool { return to.Service == backend.Service })
	})
	return !slices.ContainsFunc(b.model.Guards(claim, claim.Rules[at], "", ""), func(theirs source.Guard) bool {
		return theirs.InForce == routing.Yes && theirs.String() == guard.String()
	})
}

var effects = map[source.GuardKind]string{
	source.AllowList:         "lets in only %s",
	source.DenyList:          "keeps out %s",
	source.Password:          "asks for a password of %s",
	source.ClientCertificate: "asks for a client certificate of %s",
	source.ExternalAuth:      "asks %s about each request",
	source.AnyOf:             "lets in whoever passes one of: %s",
}

func effectOf(guard source.Guard) string {
	if effect := effects[guard.Kind]; effect != "" && len(guard.Values) > 0 {
		return fmt.Sprintf(effect, strings.Join(guard.Values, ", "))
	}
	return "has the " + guard.String()
}

// balancers returns those that lead to a port on which the request's rule is served.
func (b *branch) balancers() []*source.Balancer {
	return slices.DeleteFunc(slices.Clone(b.Balancers), func(balancer *source.Balancer) bool {
		chosen := b.chosen()
		return len(chosen) > 0 && !slices.ContainsFunc(chosen, func(claim *topology.Claim) bool { return slices.Contains(claim.Balancers(), balancer) })
	})
}
