// Package explain follows one name from DNS to the pods. Follow does no I/O, and takes its verdicts from doctor.
package explain

import (
	"cmp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/kinds"
)

// Explanation is plain data, and is its own JSON form.
type Explanation struct {
	Request Request `json:"request"`
	// Verdict is Broken if any link is, or else Unknown if any is, or else Fine.
	Verdict     State         `json:"verdict"`
	FirstBroken topology.Step `json:"firstBroken,omitempty"`
	Links       []*Link       `json:"links"`
	// Access has one for each entry point and object that takes the request.
	Access []Access `json:"access,omitempty"`
	// Notes name the files that are empty.
	Notes []string `json:"notes,omitempty"`

	// hasCertificate has a probe use TLS where the request names no scheme.
	hasCertificate bool
	// stream, when set, has a probe only connect.
	stream *stream
	// addresses are where the name should lead.
	addresses []string
}

// Steps returns, each once, those that have a link in this state.
func (e *Explanation) Steps(state State) (steps []topology.Step) {
	for _, link := range e.Links {
		if link.State == state {
			steps = source.AppendNew(steps, link.Step)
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

// trace holds what is known of one request.
type trace struct {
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
	t := &trace{Request: request, snapshot: snapshot, model: snapshot.Topology(), report: doctor.Diagnose(snapshot, doctor.Suppression{Strict: true})}
	t.index, t.names = doctor.NewIndex(t.report.Findings), t.model.Covering(request.Host)
	t.findClaims()
	t.findAnswers()

	claim, all := t.claimLink(), t.branches()
	result := &Explanation{Request: request, addresses: t.addresses}
	var onward []*Link
	for _, one := range all {
		links := one.links()
		for _, link := range links {
			if len(all) > 1 {
				link.Via = one.title()
			}
		}
		for _, access := range one.access() {
			access.Via = links[0].Via
			result.Access = append(result.Access, access)
		}
		onward, result.hasCertificate = append(onward, links...), result.hasCertificate || one.hasCertificate
		result.stream = cmp.Or(result.stream, one.stream())
	}
	if len(all) == 0 {
		onward = t.deadEnd()
	}
	// An object whose load balancer or controller fails has no address, and DNS only shows it.
	lostAddress := slices.ContainsFunc(onward, func(link *Link) bool {
		refused := len(withCode(link.Findings, doctor.RouteNotAccepted, doctor.FrontendRefused)) > 0
		return link.State == Broken && (link.Step == topology.StepLoadBalancer || link.Step == topology.StepController || refused)
	})
	result.Links = append([]*Link{claim, t.dnsLink(all, lostAddress)}, onward...)
	t.doubt(result.Links)
	result.conclude()
	return result
}

// findClaims lets rules without a host count only outside the DNSTargets' domains, where DNS may well send the name here.
func (t *trace) findClaims() {
	for _, name := range t.names {
		if len(name.Claims) > 0 && (name.Host != dnsname.AnyHost || len(t.targets()) == 0) {
			t.claimed = name
			return
		}
	}
}

func (t *trace) claimLink() *Link {
	link := newLink(topology.StepClaim)
	claiming := kinds.Where(func(kind *source.Kind) bool { return kind.Claim != nil && kind.Inspect != nil && !kind.Parent })
	t.seesKinds(link, claiming)
	t.seesUnread(link)
	if t.claimed == nil {
		switch {
		case link.State != Unknown:
			link.say(None, "the kinds of other controllers, such as Contour's HTTPProxy, are not read")
			link.judge(doctor.NewFinding(doctor.NameUnclaimed, object.Ref{}, "no %s claims %s", anyOf(claiming), t.Host))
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
		} else if routesWithoutListeners(claim.Object) && len(claim.Rules) == 0 {
			text += ", with no rule"
		}
		link.say(Fine, "%s", text)
	}
	link.judge(t.lostConflicts()...)
	return link
}

// routesWithoutListeners reports whether an object routes requests as an Ingress does.
func routesWithoutListeners(ref object.Ref) bool {
	kind := kinds.ByName[ref.Kind]
	return kind.Traffic == source.HTTPPaths && !kind.Attaches
}

// anyOf lists two or more kinds, as in "Ingress, Service or route".
func anyOf(names []object.Kind) string {
	var nouns []string
	for _, name := range names {
		nouns = source.AppendNew(nouns, cmp.Or(kinds.ByName[name].Noun, string(name)))
	}
	last := len(nouns) - 1
	return strings.Join(nouns[:last], ", ") + " or " + nouns[last]
}

// seesKinds puts the kinds that are unknown for one cause on one line.
func (t *trace) seesKinds(link *Link, names []object.Kind) {
	var causes []error
	byCause := map[string][]string{}
	for _, kind := range names {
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

// deadEnd stands for the remaining links of a name that leads to nothing in the cluster.
func (t *trace) deadEnd() (links []*Link) {
	for _, step := range []topology.Step{
		topology.StepRouter, topology.StepLoadBalancer, topology.StepPolicy, topology.StepController,
		topology.StepRule, topology.StepCertificate, topology.StepService, topology.StepEndpoints,
	} {
		link := newLink(step)
		switch {
		case t.claimed == nil:
			link.raise(Blocked)
		case step == topology.StepLoadBalancer && link.sees("Services", t.snapshot.Unseen(object.Service, "")):
			link.say(Skipped, "the name leads to no Service of the cluster, but to %s", cmp.Or(listed(t.addresses), "no address"))
		}
		links = append(links, link)
	}
	return links
}
