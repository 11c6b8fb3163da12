package read

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
	"github.com/portico-k8s/portico/internal/clusterdns/plan"
	"github.com/portico-k8s/portico/internal/kube/podinfo"
)

// installation reads the CoreDNS whose Corefile is in a ConfigMap. An object that does not exist is left out;
// one that could not be read is an error.
func installation(ctx context.Context, reader client.Reader, namespace, configMap string) (*plan.Installation, error) {
	found := &plan.Installation{}
	var err error
	if found.ConfigMap, err = get[corev1.ConfigMap](ctx, reader, "ConfigMap", namespace, configMap); err != nil {
		return nil, err
	}
	if found.Custom, err = get[corev1.ConfigMap](ctx, reader, "ConfigMap", namespace, corefile.CustomConfigMap); err != nil {
		return nil, err
	}
	if err = findWorkload(ctx, reader, found, namespace, configMap); err != nil {
		return nil, err
	}
	workload := found.Workload()
	if workload == nil {
		return found, nil
	}
	if found.Services, err = services(ctx, reader, workload); err != nil {
		return nil, err
	}
	if found.Replicas, err = replicas(ctx, reader, workload); err != nil {
		return nil, err
	}
	return found, nil
}

// get returns nil for an object that does not exist.
func get[T any, P interface {
	*T
	client.Object
}](ctx context.Context, reader client.Reader, kind, namespace, name string) (P, error) {
	object := P(new(T))
	switch err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, object); {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading %s %s/%s: %w", kind, namespace, name, err)
	}
	return object, nil
}

// findWorkload prefers the one that is named like the ConfigMap, as CoreDNS's own is on every known platform.
// A platform's Deployment that is scaled to nothing gives way to a DaemonSet.
func findWorkload(ctx context.Context, reader client.Reader, found *plan.Installation, namespace, configMap string) error {
	mounts := func(template *corev1.PodTemplateSpec) bool {
		container, _ := plan.Mount(&template.Spec, configMap)
		return container != nil
	}
	var deployments appsv1.DeploymentList
	if err := reader.List(ctx, &deployments, client.InNamespace(namespace)); err != nil {
		return fmt.Errorf("listing Deployments in %s: %w", namespace, err)
	}
	for i := range deployments.Items {
		if candidate := &deployments.Items[i]; mounts(&candidate.Spec.Template) && (found.Deployment == nil || candidate.Name == configMap) {
			found.Deployment = candidate
		}
	}
	runs := found.Deployment != nil && ptr.Deref(found.Deployment.Spec.Replicas, 1) > 0
	if runs && found.Deployment.Name == configMap {
		return nil
	}
	var sets appsv1.DaemonSetList
	// Without the ConfigMap there is no CoreDNS here, whatever else can be read.
	if err := reader.List(ctx, &sets, client.InNamespace(namespace)); err != nil && found.ConfigMap != nil {
		return fmt.Errorf("listing DaemonSets in %s: %w", namespace, err)
	}
	for i := range sets.Items {
		if candidate := &sets.Items[i]; mounts(&candidate.Spec.Template) && (!runs && found.DaemonSet == nil || candidate.Name == configMap) {
			found.Deployment, found.DaemonSet = nil, candidate
		}
	}
	return nil
}

func services(ctx context.Context, reader client.Reader, of *plan.Workload) ([]corev1.Service, error) {
	var list corev1.ServiceList
	if err := reader.List(ctx, &list, client.InNamespace(of.Namespace)); err != nil {
		return nil, fmt.Errorf("listing Services in %s: %w", of.Namespace, err)
	}
	return slices.DeleteFunc(list.Items, func(service corev1.Service) bool {
		return !podinfo.SelectedBy(&service, of.Template.Labels)
	}), nil
}

func replicas(ctx context.Context, reader client.Reader, of *plan.Workload) ([]corev1.Pod, error) {
	if of.Selector == nil { // Only a file can lack it.
		return nil, nil
	}
	selector, err := metav1.LabelSelectorAsSelector(of.Selector)
	if err != nil {
		return nil, fmt.Errorf("reading the selector of %s %s/%s: %w", of.Kind, of.Namespace, of.Name, err)
	}
	var list corev1.PodList
	if err := reader.List(ctx, &list, client.InNamespace(of.Namespace), client.MatchingLabelsSelector{Selector: selector}); err != nil {
		return nil, fmt.Errorf("listing Pods in %s: %w", of.Namespace, err)
	}
	slices.SortFunc(list.Items, func(a, b corev1.Pod) int { return cmp.Compare(a.Name, b.Name) })
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool {
		return pod.DeletionTimestamp != nil || podinfo.HasEnded(&pod)
	}), nil
}
