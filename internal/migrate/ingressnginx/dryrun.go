package ingressnginx

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/plan"
	"github.com/portico-k8s/portico/internal/ingress/service"
	"github.com/portico-k8s/portico/internal/ingress/workload"
	"github.com/portico-k8s/portico/internal/migrate"
)

func (t *translation) controller() *v1alpha1.IngressController {
	return &v1alpha1.IngressController{
		TypeMeta:   migrate.TypeMeta("IngressController"),
		ObjectMeta: metav1.ObjectMeta{Name: t.name},
		Spec:       t.spec,
	}
}

func (t *translation) listKept() {
	if len(t.keep) > 0 {
		t.toDo("When you remove the old installation, keep %s. A plain `helm uninstall` deletes them: see docs/migrating-from-ingress-nginx.md.",
			strings.Join(t.keep, ", "))
	}
}

// dryRun puts the result through the CRD's validation and the operator's own decision, so that
// nothing is printed which would be refused, would recreate the load balancer or would let more in.
func (t *translation) dryRun(ctx context.Context, class *networkingv1.IngressClass, live *corev1.Service) {
	controller := &v1alpha1.IngressController{}
	stored, err := migrate.Admit(t.controller())
	if err == nil {
		err = stored.Decode(controller)
	}
	if err != nil {
		t.fail("The IngressController would be invalid: %v.", err)
		return
	}
	observed := &plan.Observed{Controller: controller, Service: live, Objects: map[workload.Ref]*unstructured.Unstructured{}}
	if class != nil {
		fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(class) // It was decoded from JSON.
		observed.Objects[workload.Ref{Kind: workload.IngressClass, Name: class.Name}] = &unstructured.Unstructured{Object: fields}
	}
	if !t.engine.NativeNginx {
		t.addComparison(ctx, observed)
	}
	decision := plan.Decide(observed)
	t.reportDifferences(decision.Differences)
	for _, problem := range decision.Problems {
		if len(decision.Differences) == 0 || (problem.Reason != plan.ReasonAccessControlLost && problem.Reason != plan.ReasonRequestsDiffer) {
			t.fail("The operator would refuse it: %s.", problem.Message)
		}
	}
	if decision.RecreateRequired != "" {
		t.fail("On the platform %s, the load balancer would have to be made again. Give another with --platform.", controller.Spec.Publish.Platform)
	}
	if live != nil && controller.Spec.Publish.Type != v1alpha1.PublishHostNetwork {
		for _, widening := range service.Decide(service.Input{Controller: controller, Live: live, PodsServe: true}).Full.Widens {
			t.fail("Taking over the Service would widen access: %s.", widening)
		}
	}
}
