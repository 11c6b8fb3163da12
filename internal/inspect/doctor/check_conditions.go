package doctor

import (
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/condition"
)

// The codes of this check.
const (
	NotReady            Code = "NotReady"
	NotReconciled       Code = "NotReconciled"
	OperatorUnavailable Code = "OperatorUnavailable"
)

var conditionsCheck = check{
	name:  "conditions",
	reads: []*store.Kind{store.IngressControllers, store.ExposurePolicies},
	run:   (*checker).checkConditions,
	codes: []Entry{
		{
			Code: NotReady, Severity: reconcile.SeverityError, Step: topology.StepController,
			Cause: "An IngressController, an ExposurePolicy or a ClusterDNS has the condition `Ready=False`",
			Fix:   "Follow the condition's message",
		},
		{
			Code: NotReconciled, Severity: reconcile.SeverityError, Step: topology.StepController,
			Cause: "One of Portico's objects has no verdict on its present spec, so that may not be in force",
			Fix:   "Check that the operator runs with the part for that kind, and read its log",
		},
		{
			Code: OperatorUnavailable, Severity: reconcile.SeverityError, Step: topology.StepDNS,
			Cause: "The operator's Deployment has no available replica",
			Fix:   "Check its `replicas`, and its pods' Events and logs",
		},
	},
}

// startGrace is how long a new object may go without the operator's verdict, and a new operator without a pod.
const startGrace = time.Minute

func (c *checker) checkConditions() {
	c.needs(c.operators.err)
	for _, one := range c.operators.items {
		if !one.available && c.now.Sub(one.created) > startGrace {
			c.find(OperatorUnavailable, one.ref, "no replica is available, so nothing is kept up to date")
		}
	}
	for _, controller := range c.model.Classes.Controllers {
		c.checkReady(object.IngressController, controller, controller.Status.Conditions)
	}
	for _, policy := range listed[*v1alpha1.ExposurePolicy](c.Snapshot, object.ExposurePolicy) {
		c.checkReady(object.ExposurePolicy, policy, policy.Status.Conditions)
	}
	for _, router := range listed[*v1alpha1.Router](c.Snapshot, object.Router) {
		if router.Spec.UsesPackages() && len(failedConditions(router)) == 0 {
			c.checkReady(object.Router, router, router.Status.Conditions)
		}
	}
	// A role that is made for doctor need not grant this.
	if err := c.Unseen(object.ClusterDNS, ""); apierrors.IsForbidden(err) {
		c.skip("you may not list ClusterDNS objects")
	} else {
		c.needs(err)
	}
	for _, one := range listed[*v1alpha1.ClusterDNS](c.Snapshot, object.ClusterDNS) {
		c.checkReady(object.ClusterDNS, one, one.Status.Conditions)
	}
}

func (c *checker) checkReady(kind object.Kind, owner metav1.Object, all []metav1.Condition) {
	switch ready := condition.Current(owner, all, v1alpha1.ConditionReady); {
	case ready.Status == metav1.ConditionFalse:
		c.find(NotReady, object.RefOf(kind, owner), "%s: %s", ready.Reason, ready.Message)
	case ready.Status == metav1.ConditionTrue || c.fromFiles:
	case c.now.Sub(owner.GetCreationTimestamp().Time) <= startGrace:
		c.skip(object.RefOf(kind, owner).String() + " is too new to have a verdict")
	default:
		c.find(NotReconciled, object.RefOf(kind, owner), "the operator has not said whether generation %d is in force", owner.GetGeneration())
	}
}
