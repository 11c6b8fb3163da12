// Package part is what the operator's parts have in common. Each has a manager and a cache of its own,
// so that one which lacks a permission or a CRD stops no other.
package part

import (
	"context"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/reconcile/condition"
)

// Parts run under one Lease.
// +kubebuilder:rbac:groups=coordination.k8s.io,namespace=portico-system,resources=leases,verbs=get;create;update

const restartDelay = 10 * time.Second

// Failures counts how often each part has stopped with an error.
var Failures = prometheus.NewCounterVec(prometheus.CounterOpts{
	Name: "portico_part_failures_total", Help: "Times that a part stopped with an error and was started again.",
}, []string{"part"})

// Run is a part. It runs on the leader until ctx ends, and is started afresh if it fails.
type Run func(ctx context.Context, env Env) error

// Env is what a part is given.
type Env struct {
	Cluster *kube.Cluster
	Log     logr.Logger
	Events  *Events
}

// Keep runs a part until ctx ends.
func Keep(ctx context.Context, name string, run Run, env Env) {
	env.Log = env.Log.WithValues("part", name)
	failures := Failures.WithLabelValues(name)
	for {
		err := run(ctx, env)
		if ctx.Err() != nil {
			return
		}
		failures.Inc()
		env.Log.Error(err, "This part stopped and will start again; check its CRDs and permissions, or leave it out of --parts")
		select {
		case <-ctx.Done():
			return
		case <-time.After(restartDelay):
		}
	}
}

// NewManager returns a manager that serves nothing itself. Metrics go into controller-runtime's registry.
func (e Env) NewManager(options manager.Options) (manager.Manager, error) {
	options.Scheme, options.Logger = e.Cluster.Scheme, e.Log
	options.MapperProvider = func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return e.Cluster.Mapper, nil }
	options.Metrics = metricsserver.Options{BindAddress: "0"}
	options.Controller = config.Controller{SkipNameValidation: new(true)}
	if options.Cache.DefaultTransform == nil {
		options.Cache.DefaultTransform = cache.TransformStripManagedFields()
	}
	return manager.New(e.Cluster.Config, options)
}

// Announce logs the conditions of one of Portico's own objects that are news, and adds an Event for each.
func (e Env) Announce(kind string, subject metav1.Object, before, after []metav1.Condition) {
	for _, changed := range LogTransitions(e.Log, kind, subject.GetName(), before, after) {
		e.Tell(kind, subject, condition.IsAlarming(changed), changed.Reason, changed.Message)
	}
}

// Tell adds an Event to one of Portico's own objects.
func (e Env) Tell(kind string, subject metav1.Object, warning bool, reason, message string) {
	e.Events.Add(corev1.ObjectReference{
		APIVersion: v1alpha1.GroupVersion.String(), Kind: kind, Name: subject.GetName(), UID: subject.GetUID(),
	}, warning, reason, message)
}

// LogTransitions logs the conditions that are news, and returns them.
func LogTransitions(log logr.Logger, kind, name string, before, after []metav1.Condition) []metav1.Condition {
	news := condition.Transitions(before, after)
	for _, c := range news {
		log.Info(kind+" changed state", "name", name, c.Type, c.Status, "reason", c.Reason, "message", c.Message)
	}
	return news
}
