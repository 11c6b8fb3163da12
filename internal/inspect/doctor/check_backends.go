package doctor

import (
	"cmp"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/condition"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// The codes of this check.
const (
	BackendUnreachable  Code = "BackendUnreachable"
	BackendDisabled     Code = "BackendDisabled"
	BackendRefusesLogin Code = "BackendRefusesLogin"
	BackendFaulty       Code = "BackendFaulty"
)

var backendsCheck = check{
	name:  "backends",
	reads: []*store.Kind{store.DNSTargets, store.Routers},
	run:   (*checker).checkBackends,
	codes: []Entry{
		{
			Code: BackendUnreachable, Severity: reconcile.SeverityError, Step: topology.StepDNS,
			Cause: "A DNS backend or a router does not answer",
			Fix:   "Check its address, that it runs, and the firewall rules on the way",
		},
		{
			Code: BackendDisabled, Severity: reconcile.SeverityError, Step: topology.StepDNS,
			Cause: "The router's DNS service is switched off",
			Fix:   "Switch it on, or name the other one in `spec.router.service`",
		},
		{
			Code: BackendRefusesLogin, Severity: reconcile.SeverityError, Step: topology.StepDNS,
			Cause: "A backend refuses its credentials",
			Fix:   "Correct the Secret, or the account's rights on the backend",
		},
		{
			Code: BackendFaulty, Severity: reconcile.SeverityError, Step: topology.StepDNS,
			Cause: "A backend cannot be used in full for another reason, such as a missing Secret or zone",
			Fix:   "Correct the object or the backend as the cause says",
		},
	},
}

var backendCodes = map[fault.Reason]Code{
	fault.Unreachable:          BackendUnreachable,
	fault.ServiceDisabled:      BackendDisabled,
	fault.AuthenticationFailed: BackendRefusesLogin,
}

func backendCode(reason fault.Reason) Code { return cmp.Or(backendCodes[reason], BackendFaulty) }

func (c *checker) checkBackends() {
	tried := map[string]bool{}
	for _, preview := range c.previews {
		c.checkBackend(preview)
		if router := preview.Target.Spec.Router; router != nil {
			tried[router.Name] = true
		}
	}
	for _, router := range listed[*v1alpha1.Router](c.Snapshot, object.Router) {
		ready := condition.Current(router, router.Status.Conditions, v1alpha1.ConditionReady)
		if ready.Status == metav1.ConditionFalse && !router.Spec.UsesPackages() && !tried[router.Name] {
			c.find(backendCode(fault.Reason(ready.Reason)), object.RefOf(object.Router, router), "the operator reports: %s", ready.Message)
		}
	}
}

func (c *checker) checkBackend(preview Preview) {
	ref, doubt := object.RefOf(object.DNSTarget, preview.Target), c.doubtAbout(preview)
	if c.offline {
		c.skip(topology.ErrOffline.Error())
	}
	if preview.Failure != nil && doubt == "" {
		c.find(backendCode(fault.ReasonOf(preview.Failure)), ref, "%v", preview.Failure)
		return
	}
	if reported := reachability(preview.Target); reported.Status == metav1.ConditionFalse {
		c.find(backendCode(fault.Reason(reported.Reason)), ref, "the operator reports: %s", reported.Message)
	}
	if doubt != "" {
		c.miss(ref, doubt)
	}
}

// doubtAbout describes a preview's failure that may be this command's alone: the operator has other rights, and may run on
// another network. It is empty if there is no failure, or if the backend is at fault.
func (c *checker) doubtAbout(preview Preview) string {
	if preview.Failure == nil {
		return ""
	}
	reason, cause := fault.ReasonOf(preview.Failure), fmt.Sprintf("%s: %v", object.RefOf(object.DNSTarget, preview.Target), preview.Failure)
	_, clusterRefused := errors.AsType[*apierrors.StatusError](preview.Failure)
	switch {
	case clusterRefused, reason == fault.OperatorNotAsked, c.fromFiles && (reason == fault.InvalidSecret || reason == fault.RouterNotFound):
		return cause
	case reason == fault.Unreachable && reachability(preview.Target).Status == metav1.ConditionTrue:
		return cause + ". The operator last reported that it reaches the backend"
	}
	return ""
}

func reachability(target *v1alpha1.DNSTarget) metav1.Condition {
	return condition.Current(target, target.Status.Conditions, v1alpha1.ConditionBackendReachable)
}
