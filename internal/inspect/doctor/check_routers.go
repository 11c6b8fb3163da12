package doctor

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/condition"
	"github.com/portico-k8s/portico/internal/source/ingress/mirroring"
)

// The codes of this check.
const (
	RouterNotReady    Code = "RouterNotReady"
	FrontendRefused   Code = "FrontendRefused"
	RouterItemRefused Code = "RouterItemRefused"
)

var routersCheck = check{
	name:  "routers",
	reads: []*store.Kind{store.Routers},
	run:   (*checker).checkRouters,
	codes: []Entry{
		{
			Code: RouterNotReady, Severity: reconcile.SeverityError, Step: topology.StepRouter,
			Cause: "A Router cannot keep HAProxy or BGP as its spec asks",
			Fix:   "Follow the condition's message",
		},
		{
			Code: FrontendRefused, Severity: reconcile.SeverityError, Step: topology.StepRouter,
			Cause: "A Router does not mirror an Ingress that it selects, or one of its rules",
			Fix:   "Correct the Ingress, the Router or the firewall as the cause says",
		},
		{
			Code: RouterItemRefused, Severity: reconcile.SeverityError,
			Cause: "A declared frontend or backend, or a BGP neighbour, is not written as its object asks",
			Fix:   "Correct the object or the Router as the cause says",
		},
	},
}

func (c *checker) checkRouters() {
	for _, router := range listed[*v1alpha1.Router](c.Snapshot, object.Router) {
		if selector, _ := mirroring.NewSelector(router); selector.NeedsNamespaces() { // The Router's conditions tell of an invalid one.
			c.needsOptional(c.Unseen(object.Namespace, ""), "list the Namespaces that a Router selects")
		}
		if router.Spec.UsesPackages() {
			c.checkPackages(router)
		}
	}
	for _, name := range c.model.Names {
		for _, claim := range name.Claims {
			for _, frontend := range claim.Frontends {
				topic := Topic{Via: frontend.Router}
				if frontend.Reserved {
					topic.Host = name.Host
				}
				if frontend.Refusal != "" { // The Router's status has the same words, so that both make one finding.
					c.findOn(topic, FrontendRefused, claim.Object, "%s: %s", within(topic.Host, frontend.Router), frontend.Refusal)
				}
			}
		}
	}
}

// failedConditions returns those that are false, one for each message.
func failedConditions(router *v1alpha1.Router) (failed []metav1.Condition) {
	for _, conditionType := range []string{
		v1alpha1.ConditionHAProxyReady, v1alpha1.ConditionBGPReady, v1alpha1.ConditionSourcesReadable, v1alpha1.ConditionReady,
	} {
		found := condition.Current(router, router.Status.Conditions, conditionType)
		repeated := slices.ContainsFunc(failed, func(other metav1.Condition) bool { return other.Message == found.Message })
		if found.Status == metav1.ConditionFalse && !repeated {
			failed = append(failed, found)
		}
	}
	return failed
}

// checkPackages goes by the status of a Router that keeps HAProxy or BGP.
func (c *checker) checkPackages(router *v1alpha1.Router) {
	ref, status := object.RefOf(object.Router, router), &router.Status
	for _, failed := range failedConditions(router) {
		c.find(RouterNotReady, ref, "%s is false: %s: %s", failed.Type, failed.Reason, failed.Message)
	}
	if held := condition.Current(router, status.Conditions, v1alpha1.ConditionDeletionsHeld); held.Status == metav1.ConditionTrue {
		c.find(RemovalsHeld, ref, "%s", held.Message)
	}
	for _, problem := range status.Problems {
		owner, _ := object.ParseRef(problem.Object)
		switch {
		case problem.Reason == string(ownership.SharedOwner) && problem.Object == "":
			c.find(SharedOwner, ref, "%s", problem.Message)
		case owner.Kind != object.Ingress:
			c.findOn(Topic{Via: ref}, RouterItemRefused, cmp.Or(owner, ref), "%s: %s", within(problem.Name, ref), problem.Message)
		case problem.Name != "" && c.model.Name(problem.Name) != nil:
			c.findOn(Topic{Host: problem.Name, Via: ref}, FrontendRefused, owner, "%s: %s", within(problem.Name, ref), problem.Message)
		default:
			c.findOn(Topic{Via: ref}, FrontendRefused, owner, "%s: %s", within(problem.Name, ref), problem.Message)
		}
	}
	if more := int(status.ProblemCount) - len(status.Problems); more > 0 {
		c.findOn(Topic{Via: ref}, RouterItemRefused, ref, "it has %d more problems, which `portico plan` shows", more)
	}
}

func within(name string, ref object.Ref) string {
	if name == "" {
		return ref.String()
	}
	return name + " in " + ref.String()
}
