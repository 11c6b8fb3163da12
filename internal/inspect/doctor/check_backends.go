package doctor

import (
	"cmp"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

var backendCodes = map[fault.Reason]Code{
	fault.Unreachable:          BackendUnreachable,
	fault.ServiceDisabled:      BackendDisabled,
	fault.AuthenticationFailed: BackendRefusesLogin,
}

func backendCode(reason fault.Reason) Code { return cmp.Or(backendCodes[reason], BackendFaulty) }

func (e *exam) checkTargets() {
	e.needs(backends, e.previews.err, e.routers.err)
	if e.needs(routers, e.routers.err); !e.excuses(routers, e.namespaces.err, "list the Namespaces that a Router selects") {
		e.needs(routers, e.namespaces.err)
	}
	tried := map[string]bool{}
	for _, preview := range e.previews.items {
		e.checkBackend(preview)
		e.checkNames(preview)
		if router := preview.Target.Spec.Router; router != nil {
			tried[router.Name] = true
		}
	}
	for _, router := range e.routers.items {
		if router.Spec.UsesPackages() {
			e.checkPackages(router)
		} else if ready := current(router, router.Status.Conditions, v1alpha1.ConditionReady); ready.Status == metav1.ConditionFalse && !tried[router.Name] {
			e.find(backendCode(fault.Reason(ready.Reason)), object.RefOf(object.Router, router), "the operator reports: %s", ready.Message)
		}
	}
	if e.needs(names, e.previews.err) {
		e.checkCoverage()
	}
}

// checkBackend weighs what this command found against what the operator, which may run on another network, reports.
func (e *exam) checkBackend(preview Preview) {
	target, failure := preview.Target, preview.Failure
	ref, reported := object.RefOf(object.DNSTarget, target), current(target, target.Status.Conditions, v1alpha1.ConditionBackendReachable)
	reason := fault.ReasonOf(failure)
	_, clusterRefused := errors.AsType[*apierrors.StatusError](failure)
	notInFiles := e.fromFiles && (reason == fault.InvalidSecret || reason == fault.RouterNotFound)
	onlyFromHere := reason == fault.Unreachable && reported.Status == metav1.ConditionTrue
	if failure != nil && !clusterRefused && !notInFiles && !onlyFromHere {
		e.find(backendCode(reason), ref, "%v", failure)
		e.miss(names, ref, fmt.Sprintf("%s: its backend could not be read", ref))
		return
	}
	if reported.Status == metav1.ConditionFalse {
		e.find(backendCode(fault.Reason(reported.Reason)), ref, "the operator reports: %s", reported.Message)
	}
	if failure != nil {
		cause := fmt.Sprintf("%s: %v", ref, failure)
		if onlyFromHere && !clusterRefused {
			cause += ". The operator last reported that it reaches the backend"
		}
		e.miss(backends, ref, cause)
		e.miss(names, ref, cause)
	}
}
