package controller

import (
	"cmp"
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/reconcile/condition"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote/opnsense"
	"github.com/portico-k8s/portico/internal/remote/pfsense"
)

const (
	healthyLoginInterval = 5 * time.Minute
	failingLoginInterval = 15 * time.Second
)

var errPartDisabled = fault.New("PartDisabled", "the firewall accepts the credentials, but nothing keeps spec.haproxy or spec.bgp, "+
	"since the operator runs without the part router; switch it on in the chart's values, or add it to --parts")

// checkLogin has a Router's status say whether its credentials work, and returns when to check again.
func (w *worker) checkLogin(ctx context.Context, desired *setup) time.Time {
	router := desired.router
	if w.Cluster == nil { // Nothing shows this status without a cluster.
		if router.Spec.UsesPackages() {
			w.Log.Error(nil, "Nothing keeps this Router's haproxy or bgp; add router to --parts", "name", router.Name)
		}
		return time.Time{}
	}
	version, err := w.readVersion(ctx, desired)
	if ctx.Err() != nil {
		return time.Now()
	}
	ready, wait := condition.True("LoggedIn", "the firewall accepts the credentials"), healthyLoginInterval
	if err != nil {
		ready, wait = condition.Failed(err), max(failingLoginInterval, time.Until(fault.NotBefore(err)))
	} else if router.Spec.UsesPackages() {
		ready = condition.Failed(errPartDisabled)
	}
	w.statuses.Set(router, func(stored *v1alpha1.Router) {
		before := stored.Status
		stored.Status = v1alpha1.RouterStatus{
			ObservedGeneration: router.Generation, Version: cmp.Or(condition.Clip(version), before.Version),
			Conditions: slices.DeleteFunc(before.Conditions, func(c metav1.Condition) bool { return c.Type != v1alpha1.ConditionReady }),
		}
		if router.Spec.UsesPackages() {
			// DNS publishes the mirrored names at these frontends, and a hold must be there when the part is back.
			stored.Status.Frontends, stored.Status.RemovalStatus = before.Frontends, before.RemovalStatus
		}
		condition.Setter(&stored.Status.Conditions, router.Generation)(v1alpha1.ConditionReady, ready)
	})
	return time.Now().Add(wait)
}

func (w *worker) readVersion(ctx context.Context, desired *setup) (string, error) {
	if desired.unusable != nil {
		return "", desired.unusable
	}
	if desired.router.Spec.OPNsense != nil {
		api, err := opnsense.NewClient(desired.endpoint, w.Limiters)
		if err != nil {
			return "", err
		}
		return api.Version(ctx)
	}
	api, err := pfsense.NewClient(desired.endpoint, w.Limiters)
	if err != nil {
		return "", err
	}
	return api.Version(ctx)
}
