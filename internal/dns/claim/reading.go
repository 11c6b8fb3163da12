package claim

import (
	"fmt"
	"slices"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/source"
)

// MaxNames is how many names one object may ask of one DNSTarget, valid or not.
const MaxNames = 10_000

// Claims returns what one object asks for. An object that is not selected asks for nothing.
func (s *Selector) Claims(claimant source.Object, objects Objects) Result {
	result := s.ownClaims(claimant, objects)
	if ingress, ok := claimant.(*source.Ingress); ok && s.mirror != nil {
		result = overlaid(result, s.mirror.claims(ingress, objects))
	}
	if !result.overflows() {
		return result
	}
	// Which of the names are still wanted was not read, so those that it holds stay.
	return Result{Illegible: true, Read: result.Read, Problems: []reconcile.Problem{{
		Object: claimant.Metadata().Ref, Reason: TooManyNames,
		Message: fmt.Sprintf("the object has more than %d names, so none of them is written or removed; split it into several objects", MaxNames),
	}}}
}

func (r *Result) overflows() bool { return len(r.Claims)+len(r.Problems) > MaxNames }

func (s *Selector) ownClaims(claimant source.Object, objects Objects) Result {
	r := reading{selector: s, objects: objects, meta: claimant.Metadata()}
	if !s.Selects(r.meta.Ref.Kind) || !r.selects() {
		return r.result
	}
	r.readSettings()
	switch claimant := claimant.(type) {
	case *source.Ingress:
		r.ingress(claimant)
	case *source.Service:
		r.service(claimant)
	case *source.Route:
		r.route(claimant)
	case *source.Node:
		r.node(claimant)
	case *source.DNSEndpoint:
		r.dnsEndpoint(claimant)
	case *source.IngressController:
		r.ingressController(claimant)
	}
	return r.finish()
}

// reading is the work on one object.
type reading struct {
	selector *Selector
	objects  Objects
	meta     *source.Meta
	settings settings
	// remarks concern every name of the object.
	remarks  []reconcile.Problem
	withheld bool
	result   Result
	// positions finds a name in result.Claims.
	positions map[string]int
}

func (r *reading) ingress(ingress *source.Ingress) {
	if !admits(r.selector.classes, ingress.Class) {
		return
	}
	var defined []string
	if admits(r.selector.ingressHosts, "Rules") {
		defined = ingress.RuleHosts
	}
	if admits(r.selector.ingressHosts, "TLS") {
		defined = slices.Concat(defined, ingress.TLSHosts)
	}
	hosts, _ := r.hostsFrom("ingress-hostname-source", defined)
	r.point(r.withTemplate(hosts), r.targets(ingress.Annotations, ingress.Addresses))
}

func (r *reading) ingressController(controller *source.IngressController) {
	if !admits(r.selector.classes, controller.Class) {
		return
	}
	hosts := list(controller.Annotations, "hostname")
	if controller.Domain != "" {
		hosts = append(hosts, "*."+controller.Domain)
	}
	r.point(r.withTemplate(hosts), r.targets(controller.Annotations, controller.Addresses))
}

// hostsFrom joins an object's own hosts and its hostname annotation, unless the annotation with this name restricts it to one of them.
func (r *reading) hostsFrom(name string, defined []string) (hosts []string, restricted bool) {
	annotated := list(r.meta.Annotations, "hostname")
	switch r.choice(name, "annotation-only", "defined-hosts-only") {
	case "annotation-only":
		return annotated, true
	case "defined-hosts-only":
		return defined, true
	}
	return append(annotated, defined...), false
}

// choice reads an annotation that takes one of two words. Any other withholds the object's records.
func (r *reading) choice(name, first, second string) string {
	chosen, err := oneOf(r.meta.Annotations, name, first, second)
	if err != nil {
		r.withhold(InvalidAnnotation, err)
	}
	return chosen
}

func (r *reading) get(ref object.Ref) source.Object {
	r.dependOn(ref)
	return r.objects.Get(ref)
}

func (r *reading) dependOn(ref object.Ref) {
	if !slices.Contains(r.result.Read, ref) {
		r.result.Read = append(r.result.Read, ref)
	}
}

// targets returns the target annotation where that counts, or else the object's own addresses.
func (r *reading) targets(annotations source.Pairs, addresses []string) []string {
	if annotated := list(annotations, "target"); len(annotated) > 0 && !r.selector.statusOnly {
		return annotated
	}
	return addresses
}

// point claims the hosts, each with the same targets.
func (r *reading) point(hosts, targets []string) {
	targets, wanted := r.selector.admittedTargets(targets)
	if !wanted {
		return
	}
	records, err := recordsFor(targets, r.settings)
	for _, host := range hosts {
		if claim := r.claim(host); claim != nil {
			claim.Records, claim.Proxied, claim.Problems = records, r.settings.proxied, nil
			if err != nil {
				claim.Problems = []reconcile.Problem{claim.Problem(InvalidTarget, "%v", err)}
			}
		}
	}
}

// claim returns the object's claim on a host, or nil if the host is invalid or not selected.
// The pointer is valid until the next call.
func (r *reading) claim(host string) *Claim {
	if r.result.overflows() {
		return nil
	}
	name, ok := r.parse(host)
	if !ok || !r.selector.admitsHost(name) {
		return nil
	}
	position, claimed := r.positions[name]
	if !claimed {
		if r.positions == nil {
			r.positions = map[string]int{}
		}
		position = len(r.result.Claims)
		r.positions[name] = position
		r.result.Claims = append(r.result.Claims, Claim{Name: name, Object: r.meta.Ref, Created: r.meta.Created})
	}
	return &r.result.Claims[position]
}

// parse makes a host canonical, or reports why it is no name.
func (r *reading) parse(host string) (name string, ok bool) {
	name, err := dnsname.Parse(host)
	if err != nil {
		r.refuse(host, InvalidName, err)
	}
	return name, err == nil
}

// refuse reports a problem that leaves no name to claim.
func (r *reading) refuse(host string, reason fault.Reason, err error) {
	if r.result.overflows() {
		return
	}
	if problem := (reconcile.Problem{Name: host, Object: r.meta.Ref, Reason: reason, Message: err.Error()}); !slices.Contains(r.result.Problems, problem) {
		r.result.Problems = append(r.result.Problems, problem)
	}
}

func (r *reading) remark(reason fault.Reason, err error) {
	r.remarks = append(r.remarks, reconcile.Problem{Reason: reason, Message: err.Error()})
}

// withhold is for an annotation that leaves it unclear whether the names are wanted.
// They are claimed without records, so that nothing new is exposed and nothing published is lost.
func (r *reading) withhold(reason fault.Reason, err error) {
	r.remark(reason, err)
	r.withheld = true
}

func (r *reading) finish() Result {
	for i := range r.result.Claims {
		claim := &r.result.Claims[i]
		for _, remark := range r.remarks {
			claim.Problems = append(claim.Problems, claim.Problem(remark.Reason, "%s", remark.Message))
		}
		if r.withheld {
			claim.Records = nil
		}
	}
	return r.result
}
