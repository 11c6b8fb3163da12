package plan

import (
	"fmt"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/compare"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// TakesOver reports whether another engine's first pods are to take the requests of an adopted Service, which may be ingress-nginx's.
func (o *Observed) TakesOver() bool {
	spec := &o.Controller.Spec
	return o.serving().ClassName == "" && spec.Publish.AdoptService && o.Service != nil && !routing.TraitsOf(spec.Engine).NativeNginx
}

// ChangesEngine reports whether another engine, or the same one by other annotations, is to serve what is served now.
func (o *Observed) ChangesEngine() bool {
	before, after := o.serving(), o.choices().Serving
	return o.Predecessor != nil || (before.ClassName != "" && (before.Engine != after.Engine || before.NginxAnnotations != after.NginxAnnotations))
}

// Compared returns the Ingresses that are served both now and by the spec.
func (o *Observed) Compared() (both []*networkingv1.Ingress) {
	before, after := o.serving(), o.choices().Serving
	for i := range o.Ingresses {
		if ingress := &o.Ingresses[i]; routing.Serves(after, ingress) && (o.Predecessor != nil || routing.Serves(before, ingress)) {
			both = append(both, ingress)
		}
	}
	return both
}

// compareEngines reports judged only if it has asked both engines' models.
func (o *Observed) compareEngines(wanted []*unstructured.Unstructured) (differences []compare.Difference, judged bool) {
	before, after := o.sides(wanted)
	if o.Predecessor != nil {
		before.Engine, before.Pod = nginx.Engine{}, *o.Predecessor
	}
	if before.Engine == nil || after.Engine == nil || !o.ChangesEngine() {
		return nil, false
	}
	objects := o.Referenced
	objects.Ingresses = o.Compared()
	return compare.Engines(before, after, objects)
}

// guardRequests stops a change by which a request would fare otherwise, unless that is accepted. It returns how what is accepted widens access.
func (p *Plan) guardRequests(o *Observed, wanted []*unstructured.Unstructured, before, after v1alpha1.IngressServing) (widens []string) {
	var judged bool
	p.Differences, judged = o.compareEngines(wanted)
	widens = p.guardAnnotations(o, o.uncompared(p.Differences, judged, after), before, after)
	for _, group := range compare.Groups(p.Differences, false) {
		reason, fix := ReasonRequestsDiffer, "To accept that, add"
		if group[0].MayWiden() {
			reason = ReasonAccessControlLost
		}
		if group[0].Fix != "" {
			fix = group[0].Fix + ", or add"
		} else if !after.NginxAnnotations {
			fix = "Set nginxCompatibility, or add"
		}
		p.report(reason, fmt.Sprintf("nothing is changed, because under %s %s. %s to acceptDifferences: %s", after.Engine, group, fix, quoted(group.Keys())))
	}
	for _, group := range compare.Groups(p.Differences, true) {
		if group[0].MayWiden() {
			widens = append(widens, group.String())
		}
	}
	return widens
}

// uncompared returns the Ingresses whose guards the comparison does not vouch for. An engine that ignores a guard may show
// no difference today, as when the Service is missing, and serve without it tomorrow.
func (o *Observed) uncompared(differences []compare.Difference, judged bool, after v1alpha1.IngressServing) []networkingv1.Ingress {
	covered := map[string]bool{}
	for _, difference := range differences {
		for _, name := range difference.Ingresses {
			covered[name] = covered[name] || (difference.MayWiden() && strings.HasPrefix(difference.Key, name+":") && strings.Contains(difference.Cause, "/"))
		}
	}
	if judged && after.NginxAnnotations && (o.Predecessor != nil || o.serving().NginxAnnotations) {
		for _, ingress := range o.Compared() {
			covered[traffic.NameOf(ingress)] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(o.Ingresses), func(ingress networkingv1.Ingress) bool { return covered[traffic.NameOf(&ingress)] })
}

// guardAnnotations goes by the names of the annotations alone.
func (p *Plan) guardAnnotations(o *Observed, ingresses []networkingv1.Ingress, before, after v1alpha1.IngressServing) (widens []string) {
	lostControls := func(accepted traffic.Accepted) (names, keys []string) {
		for _, lost := range slices.Concat(routing.LostAccessControls(after, ingresses, accepted), routing.LostOwnControls(before, after, ingresses, accepted)) {
			names, keys = append(names, "Ingress "+lost.String()), append(keys, lost.Doubt().Key())
		}
		return names, keys
	}
	if lost, keys := lostControls(traffic.AcceptedBy(&o.Controller.Spec)); len(lost) > 0 {
		fix := "Replace them"
		if !after.NginxAnnotations {
			fix = "Set nginxCompatibility, replace them"
		}
		p.report(ReasonAccessControlLost, fmt.Sprintf("nothing is changed, because %s cannot enforce access controls. They are %d: %s. %s, or add to "+
			"acceptDifferences: %s", after.Engine, len(lost), strings.Join(lost, ", "), fix, quoted(keys)))
	} else if accepted, _ := lostControls(traffic.Accepted{}); len(accepted) > 0 {
		widens = append(widens, string(after.Engine)+" ignores "+strings.Join(accepted, ", "))
	}
	return widens
}

// quoted returns a list that both YAML and JSON take.
func quoted(keys []string) string { return `["` + strings.Join(keys, `", "`) + `"]` }
