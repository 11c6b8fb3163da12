package part

import (
	"net/http"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile/condition"
)

// NewManager returns a manager that serves nothing itself, for the parts that are not on the runner.
func (e Env) NewManager(options manager.Options) (manager.Manager, error) {
	options.Scheme, options.Logger = e.Cluster.Scheme, e.Log
	options.MapperProvider = func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return e.Cluster.Client.RESTMapper(), nil }
	options.Metrics = metricsserver.Options{BindAddress: "0"}
	options.Controller = config.Controller{SkipNameValidation: new(true)}
	if options.Cache.DefaultTransform == nil {
		options.Cache.DefaultTransform = cache.TransformStripManagedFields()
	}
	return manager.New(e.Cluster.Config, options)
}

// Announce logs the conditions that changed, and adds an Event for each.
func (e Env) Announce(kind string, subject metav1.Object, before, after []metav1.Condition) {
	for _, c := range LogTransitions(e.Log, kind, subject.GetName(), before, after) {
		e.Tell(kind, subject, condition.IsAlarming(c), c.Reason, c.Message)
	}
}

// Tell adds an Event to one of Portico's own objects.
func (e Env) Tell(kind string, subject metav1.Object, warning bool, reason, message string) {
	e.Events.AddOwn(object.Kind(kind), subject, warning, reason, message)
}

// LogTransitions logs the conditions that changed, and returns them.
func LogTransitions(log logr.Logger, kind, name string, before, after []metav1.Condition) []metav1.Condition {
	changed := condition.Transitions(before, after)
	for _, c := range changed {
		log.Info(kind+" changed state", "name", name, c.Type, c.Status, "reason", c.Reason, "message", c.Message)
	}
	return changed
}
