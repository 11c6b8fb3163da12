package doctor

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// checkPackages goes by the status of a Router that keeps HAProxy or BGP.
func (e *exam) checkPackages(router *v1alpha1.Router) {
	ref, status := object.RefOf(object.Router, router), &router.Status
	failed := map[string]bool{}
	for _, conditionType := range []string{v1alpha1.ConditionHAProxyReady, v1alpha1.ConditionBGPReady, v1alpha1.ConditionSourcesReadable, v1alpha1.ConditionReady} {
		if c := current(router, status.Conditions, conditionType); c.Status == metav1.ConditionFalse && !failed[c.Message] {
			failed[c.Message] = true
			e.find(RouterNotReady, ref, "%s is false: %s: %s", c.Type, c.Reason, c.Message)
		}
	}
	if len(failed) == 0 {
		e.checkReady(object.Router, router, status.Conditions)
	}
	if held := current(router, status.Conditions, v1alpha1.ConditionDeletionsHeld); held.Status == metav1.ConditionTrue {
		e.find(RemovalsHeld, ref, "%s", held.Message)
	}
	for _, problem := range status.Problems {
		owner, _ := object.ParseRef(problem.Object)
		switch {
		case owner.Kind != object.Ingress:
			e.findOn(Topic{Via: ref}, RouterItemRefused, cmp.Or(owner, ref), "%s: %s", within(problem.Name, ref), problem.Message)
		case problem.Name != "" && e.model.Name(problem.Name) != nil:
			e.findOn(Topic{Host: problem.Name, Via: ref}, FrontendRefused, owner, "%s: %s", within(problem.Name, ref), problem.Message)
		default:
			e.findOn(Topic{Via: ref}, FrontendRefused, owner, "%s: %s", within(problem.Name, ref), problem.Message)
		}
	}
	if more := int(status.ProblemCount) - len(status.Problems); more > 0 {
		e.findOn(Topic{Via: ref}, RouterItemRefused, ref, "it has %d more problems, which `portico plan` shows", more)
	}
}

func within(name string, ref object.Ref) string {
	if name == "" {
		return ref.String()
	}
	return name + " in " + ref.String()
}
