// Package explain follows one name from DNS to the pods. Follow does no I/O, and takes its verdicts from doctor.
package explain

import (
	"cmp"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// Explanation is plain data, and is its own JSON form.
type Explanation struct {
	Request Request `json:"request"`
	// Verdict is Broken if any link is, or else Unknown if any is, or else Fine.
	Verdict     State   `json:"verdict"`
	FirstBroken Step    `json:"firstBroken,omitempty"`
	Links       []*Link `json:"links"`

	// hasCertificate has a probe use TLS where the request names no scheme.
	hasCertificate bool
	// stream, when set, has a probe only connect.
	stream *stream
	// addresses are where the name should lead.
	addresses []string
}

// Steps returns, each once, those that have a link in this state.
func (e *Explanation) Steps(state State) (steps []Step) {
	for _, link := range e.Links {
		if link.State == state {
			steps = appendNew(steps, link.Step)
		}
	}
	return steps
}

func (e *Explanation) conclude() {
	switch broken := e.Steps(Broken); {
	case len(broken) > 0:
		e.Verdict, e.FirstBroken = Broken, broken[0]
	case len(e.Steps(Unknown)) > 0:
		e.Verdict = Unknown
	default:
		e.Verdict = Fine
	}
}

// trail is the work on one request.
type trail struct {
	Request

	snapshot *doctor.Snapshot
	model    *topology.Model
	report   doctor.Report
	index    doctor.Index
	// names cover the host, the nearest first, and claimed is the first of them that an object claims.
	names   []*topology.Name
	claimed *topology.Name
	answers []answer
	// addresses are where the name leads, as far as that is known.
	addresses []string
}

// Follow disregards suppressions: a fault that somebody chose to ignore still stops a request.
func Follow(snapshot *doctor.Snapshot, request Request) *Explanation {
	t := &trail{Request: request, snapshot: snapshot, model: snapshot.Ways(), report: doctor.Examine(snapshot, doctor.Suppression{Strict: true})}
	t.index, t.names = doctor.NewIndex(t.report.Findings), t.model.Covering(request.Host)
	t.findClaims()
	t.findAnswers()

	claim, all := t.claimLink(), t.ways()
	result := &Explanation{Request: request, addresses: t.addresses}
	var onward []*Link
	for _, one := range all {
		links := one.links()
		for _, link := range links {
			if len(all) > 1 {
				link.Way = one.title()
			}
		}
		onward, result.hasCertificate = append(onward, links...), result.hasCertificate || one.hasCertificate
		result.stream = cmp.Or(result.stream, one.stream())
	}
	if len(all) == 0 {
		onward = t.deadEnd()
	}
	// An object whose load balancer or controller fails has no address, and DNS only shows it.
	lostAddress := slices.ContainsFunc(onward, func(link *Link) bool {
		return link.State == Broken && (link.Step == LoadBalancer || link.Step == Controller || len(withCode(link.Findings, doctor.RouteNotAccepted, doctor.FrontendRefused)) > 0)
	})
	result.Links = append([]*Link{claim, t.dnsLink(all, lostAddress)}, onward...)
	result.conclude()
	return result
}

// findClaims lets rules without a host count only outside the DNSTargets' domains, where DNS may well send the name here.
func (t *trail) findClaims() {
	for _, name := range t.names {
		if len(name.Claims) > 0 && (name.Host != topology.AnyHost || len(t.targets()) == 0) {
			t.claimed = name
			return
		}
	}
}

var claimingKinds = []object.Kind{
	object.Ingress, object.Service, object.HTTPRoute, object.GRPCRoute, object.TLSRoute, object.TCPRoute, object.UDPRoute,
	object.DNSEndpoint, object.IngressController,
}

func (t *trail) claimLink() *Link {
	link := newLink(Claim)
	t.seesKinds(link, claimingKinds...)
	if t.claimed == nil {
		switch {
		case link.State != Unknown:
			link.say(None, "a controller's own kinds, such as Traefik's IngressRoute, are not read")
			link.judge(doctor.NewFinding(doctor.NameUnclaimed, object.Ref{}, "no Ingress, Service, route, DNSEndpoint or IngressController claims %s", t.Host))
		case apierrors.IsForbidden(t.snapshot.Unseen(object.Ingress, "")):
			link.say(Unknown, "nothing that was read claims it; -n names the namespace to look in")
		}
		return link
	}
	for _, claim := range t.claimed.Claims {
		text := claim.Object.String()
		if t.claimed.Host != t.Host {
			text += ", as " + cmp.Or(t.claimed.Host, "any host")
		}
		if claim.AliasOf != "" {
			text += ", as an alias of " + claim.AliasOf
		} else if claim.Object.Kind == object.Ingress && len(claim.Rules) == 0 {
			text += ", with no rule"
		}
		link.say(Fine, "%s", text)
	}
	link.judge(t.rivalries()...)
	return link
}

// seesKinds puts the kinds that are unknown for one cause on one line.
func (t *trail) seesKinds(link *Link, kinds ...object.Kind) {
	var causes []error
	byCause := map[string][]string{}
	for _, kind := range kinds {
		if err := t.snapshot.Unseen(kind, ""); err != nil {
			if byCause[briefly(err)] == nil {
				causes = append(causes, err)
			}
			byCause[briefly(err)] = append(byCause[briefly(err)], string(kind))
		}
	}
	for _, err := range causes {
		link.sees("all objects of the kinds "+listed(byCause[briefly(err)]), err)
	}
}

// deadEnd stands for the rest of a way that leads to nothing in the cluster.
func (t *trail) deadEnd() (links []*Link) {
	for _, step := range []Step{Router, LoadBalancer, Policy, Controller, Rule, Certificate, Service, Endpoints} {
		link := newLink(step)
		switch {
		case t.claimed == nil:
			link.raise(Blocked)
		case step == LoadBalancer && link.sees("Services", t.snapshot.Unseen(object.Service, "")):
			link.say(Skipped, "the name leads to no Service of the cluster, but to %s", cmp.Or(listed(t.addresses), "no address"))
		}
		links = append(links, link)
	}
	return links
}
