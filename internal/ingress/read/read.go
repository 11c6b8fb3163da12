// Package read reads what the decision about one IngressController needs, from a cluster or from files.
package read

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/plan"
	"github.com/portico-k8s/portico/internal/ingress/service"
	"github.com/portico-k8s/portico/internal/ingress/workload"
	"github.com/portico-k8s/portico/internal/routing"
)

// Observed fails unless it could read everything: a decision never takes an unread object for a missing one.
func Observed(ctx context.Context, reader client.Reader, controller *v1alpha1.IngressController) (*plan.Observed, error) {
	r := reading{reader, &plan.Observed{Controller: controller, Now: time.Now(), Objects: map[workload.Ref]*unstructured.Unstructured{}}}
	for _, step := range []func(context.Context) error{
		r.objects, r.classes, r.gatewayKinds, r.peers, r.namespaces, r.ingresses, r.pods, r.preflightPods,
		r.labelledServices, r.service, r.serviceEvents, r.comparison,
	} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return r.Observed, nil
}

type reading struct {
	reader client.Reader
	*plan.Observed
}

func (r reading) get(ctx context.Context, kind, namespace, name string, into client.Object) (found bool, err error) {
	switch err := r.reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, into); {
	case apierrors.IsNotFound(err):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("reading the %s %s: %w", kind, name, err)
	}
	return true, nil
}

// list takes a kind that is not installed for an empty one.
func (r reading) list(
	ctx context.Context, kind schema.GroupVersionKind, options ...client.ListOption,
) (items []unstructured.Unstructured, installed bool, err error) {
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	switch err := r.reader.List(ctx, &list, options...); {
	case meta.IsNoMatchError(err) || apierrors.IsNotFound(err):
		return nil, false, nil
	case err != nil:
		return nil, false, fmt.Errorf("listing the kind %s: %w", kind.Kind, err)
	}
	return list.Items, true, nil
}

func (r reading) objects(ctx context.Context) (err error) {
	for _, ref := range workload.Refs(r.Controller) {
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(ref.Kind)
		switch found, err := r.get(ctx, ref.Kind.Kind, ref.Namespace, ref.Name, object); {
		case meta.IsNoMatchError(err) && ref.Kind.Group == workload.AdmissionPolicy.Group:
			r.NoAdmission = true
		case err != nil:
			return err
		case found:
			r.Objects[ref] = object
		}
	}
	var namespace corev1.Namespace
	r.HasNamespace, err = r.get(ctx, "Namespace", "", r.Controller.Spec.Namespace, &namespace)
	r.AssignedUser = workload.AssignedUser(&namespace)
	return err
}

func (r reading) classes(ctx context.Context) error {
	for _, kind := range []schema.GroupVersionKind{workload.IngressClass, workload.GatewayClass} {
		classes, _, err := r.list(ctx, kind)
		if err != nil {
			return err
		}
		for _, class := range classes {
			r.Objects[workload.Ref{Kind: kind, Name: class.GetName()}] = &class
		}
	}
	return nil
}

func (r reading) gatewayKinds(ctx context.Context) error {
	if !r.Controller.Spec.GatewayAPI {
		return nil
	}
	for _, kind := range routing.TraitsOf(r.Controller.Spec.Engine).GatewayKinds {
		if _, installed, err := r.list(ctx, kind, client.Limit(1)); err != nil {
			return err
		} else if !installed {
			r.MissingGatewayKinds = append(r.MissingGatewayKinds, kind.Kind)
		}
	}
	return nil
}

func (r reading) peers(ctx context.Context) error {
	if r.Controller.DeletionTimestamp != nil {
		return nil
	}
	var peers v1alpha1.IngressControllerList
	if err := r.reader.List(ctx, &peers); err != nil {
		return fmt.Errorf("listing IngressControllers: %w", err)
	}
	r.Peers = peers.Items
	return nil
}

func (r reading) namespaces(ctx context.Context) error {
	if r.Controller.DeletionTimestamp != nil || !r.NeedsNamespaces() {
		return nil
	}
	var namespaces corev1.NamespaceList
	if err := r.reader.List(ctx, &namespaces); err != nil {
		return fmt.Errorf("listing Namespaces: %w", err)
	}
	for _, namespace := range namespaces.Items {
		r.Namespaces = append(r.Namespaces, &namespace)
	}
	return nil
}

func (r reading) ingresses(ctx context.Context) error {
	if r.Controller.DeletionTimestamp != nil || !r.ServingChanges() {
		return nil
	}
	var ingresses networkingv1.IngressList
	if err := r.reader.List(ctx, &ingresses, client.InNamespace(r.Controller.Spec.WatchNamespace)); err != nil {
		return fmt.Errorf("listing Ingresses: %w", err)
	}
	r.Ingresses = ingresses.Items
	return nil
}

func (r reading) pods(ctx context.Context) error {
	var pods corev1.PodList
	if err := r.reader.List(ctx, &pods, client.InNamespace(r.Controller.Spec.Namespace), client.MatchingLabels(workload.Selector(r.Controller))); err != nil {
		return fmt.Errorf("listing the engine's pods: %w", err)
	}
	r.Pods, r.Nodes = pods.Items, map[string]*corev1.Node{}
	for _, pod := range r.Pods {
		node, name := &corev1.Node{}, pod.Spec.NodeName
		if !r.NeedsNodes() || name == "" || r.Nodes[name] != nil {
			continue
		}
		if found, err := r.get(ctx, "Node", "", name, node); err != nil {
			return err
		} else if found {
			r.Nodes[name] = node
		}
	}
	return nil
}

func (r reading) preflightPods(ctx context.Context) error {
	ref := workload.PreflightRef(r.Controller)
	if r.Objects[ref] == nil {
		return nil
	}
	var pods corev1.PodList
	if err := r.reader.List(ctx, &pods, client.InNamespace(ref.Namespace), client.MatchingLabels(workload.PreflightSelector(r.Controller))); err != nil {
		return fmt.Errorf("listing the pods of the %s: %w", ref, err)
	}
	r.PreflightPods = pods.Items
	return nil
}

func (r reading) labelledServices(ctx context.Context) error {
	var services corev1.ServiceList
	if err := r.reader.List(ctx, &services, client.MatchingLabels(workload.Selector(r.Controller))); err != nil {
		return fmt.Errorf("listing Services: %w", err)
	}
	for _, found := range services.Items {
		r.LabelledServices = append(r.LabelledServices, workload.Ref{Kind: service.Kind, Namespace: found.Namespace, Name: found.Name})
	}
	return nil
}

// service comes after all that is read each time, so that the object which others edit most is the freshest.
func (r reading) service(ctx context.Context) error {
	live := &corev1.Service{}
	found, err := r.get(ctx, "Service", r.Controller.Spec.Namespace, r.Controller.ServiceName(), live)
	if found {
		r.Service = live
	}
	return err
}
