package doctor

import (
	"fmt"
	"path"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// startGrace is how long a new object may go without the operator's verdict, and a new operator without a pod.
const startGrace = time.Minute

func (e *exam) checkPermissions() {
	if e.fromFiles {
		return
	}
	if e.needs(permissions, e.operators.err) && len(e.operators.items) == 0 {
		e.skip(permissions, "the cluster has no Deployment of Portico")
	}
	for _, one := range e.operators.items {
		e.checkOperator(one)
	}
}

func (e *exam) checkOperator(one operator) {
	if one.err != nil {
		e.miss(permissions, one.ref, fmt.Sprintf("%s: %v", one.ref, one.err))
	}
	denied := map[string][]string{}
	for _, r := range one.rights {
		if r.err != nil {
			e.miss(permissions, one.ref, r.err.Error())
			break
		}
		if !r.allowed {
			denied[r.subject()] = append(denied[r.subject()], r.Verb)
		}
	}
	for subject, verbs := range denied {
		e.find(PermissionMissing, one.ref, "the ServiceAccount %s may not %s %s", one.account, join(verbs), subject)
	}
}

func (r *right) subject() string {
	subject := path.Join(schema.GroupResource{Group: r.Group, Resource: r.Resource}.String(), r.Subresource)
	if r.Name != "" {
		subject += " named " + r.Name
	}
	if r.Namespace != "" {
		subject += " in the namespace " + r.Namespace
	}
	return subject
}

func (e *exam) checkConditions() {
	e.needs(conditions, e.controllers.err, e.policies.err, e.operators.err)
	for _, one := range e.operators.items {
		if !one.available && e.now.Sub(one.created) > startGrace {
			e.find(OperatorUnavailable, one.ref, "no replica is available, so nothing is kept up to date")
		}
	}
	for _, controller := range e.controllers.items {
		e.checkReady(object.IngressController, controller, controller.Status.Conditions)
	}
	for _, policy := range e.policies.items {
		e.checkReady(object.ExposurePolicy, policy, policy.Status.Conditions)
	}
}

func (e *exam) checkReady(kind object.Kind, owner metav1.Object, all []metav1.Condition) {
	switch ready := current(owner, all, v1alpha1.ConditionReady); {
	case ready.Status == metav1.ConditionFalse:
		e.find(NotReady, object.RefOf(kind, owner), "%s: %s", ready.Reason, ready.Message)
	case ready.Status == metav1.ConditionTrue || e.fromFiles:
	case e.now.Sub(owner.GetCreationTimestamp().Time) <= startGrace:
		e.skip(conditions, object.RefOf(kind, owner).String()+" is too new to have a verdict")
	default:
		e.find(NotReconciled, object.RefOf(kind, owner), "the operator has not said whether generation %d is in force", owner.GetGeneration())
	}
}

// current returns a condition, or the zero value if it is absent or speaks of an earlier spec.
func current(owner metav1.Object, all []metav1.Condition, conditionType string) metav1.Condition {
	if found := meta.FindStatusCondition(all, conditionType); found != nil && found.ObservedGeneration == owner.GetGeneration() {
		return *found
	}
	return metav1.Condition{}
}
