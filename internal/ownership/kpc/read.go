package kpc

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/podinfo"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// What kpc takes when CONTROLLER_NAME and CONTROLLER_NAMESPACE are not set.
const (
	DefaultName      = "kubernetes-pfsense-controller"
	DefaultNamespace = "kube-system"
)

// Why an adoption waits.
const (
	Running    fault.Reason = "KPCRunning"
	Unreadable fault.Reason = "KPCUnreadable"
)

// State is an installation at one moment.
type State struct {
	Store *Store
	// Running is nil once kpc has stopped. Until then it says what runs and how to stop it, and nothing may be adopted.
	Running error
}

// Read looks at an installation. The reader must not be a cache, since the rights asked for include no watch.
// After an error, whose reason is Unreadable, nothing is known: kpc may run, and its store may list anything.
func Read(ctx context.Context, reader client.Reader, from v1alpha1.KPCAdoption) (State, error) {
	// The store is read second, because it is final only once kpc has stopped.
	workload, err := findWorkload(ctx, reader, from)
	if err != nil {
		return State{}, err
	}
	store, err := readStore(ctx, reader, from)
	if err != nil {
		return State{}, err
	}
	state := State{Store: store}
	if workload != "" {
		state.Running = fault.New(Running, "kpc still runs, so nothing is taken over from it: %s", workload)
	}
	return state, nil
}

// StoreName returns the name of an installation's store.
func StoreName(from v1alpha1.KPCAdoption) string { return from.Name + "-store" }

func readStore(ctx context.Context, reader client.Reader, from v1alpha1.KPCAdoption) (*Store, error) {
	key := client.ObjectKey{Namespace: from.Namespace, Name: StoreName(from)}
	var stored corev1.ConfigMap
	switch err := reader.Get(ctx, key, &stored); {
	case apierrors.IsNotFound(err):
		return nil, fault.New(Unreadable,
			"kpc's store, the ConfigMap %s, does not exist; correct adopt.kpc, or remove it if the move is over", key)
	case err != nil:
		return nil, unreadable(err, "kpc's store "+key.String(), key.Namespace,
			fmt.Sprintf(`{apiGroups: [""], resources: [configmaps], resourceNames: [%s], verbs: [get]}`, key.Name))
	}
	store, err := ParseStore(stored.Data)
	if err != nil {
		return nil, fault.New(Unreadable, "kpc's store %s: %w; restore it, or remove that key and let kpc write it again", key, err)
	}
	return store, nil
}

// findWorkload describes a Deployment or a pod that keeps the installation running, or returns nothing.
func findWorkload(ctx context.Context, reader client.Reader, from v1alpha1.KPCAdoption) (string, error) {
	namespace := cmp.Or(from.DeploymentNamespace, from.Namespace)
	var deployments appsv1.DeploymentList
	if err := reader.List(ctx, &deployments, client.InNamespace(namespace)); err != nil {
		return "", unreadable(err, "whether kpc still runs", namespace, `{apiGroups: [apps], resources: [deployments], verbs: [list]}`)
	}
	for _, deployment := range deployments.Items {
		named := deployment.Name == from.Name
		if ptr.Deref(deployment.Spec.Replicas, 1) > 0 && mayRun(from, namespace, deployment.Spec.Template.Spec, named) {
			return fmt.Sprintf("stop it with `kubectl -n %s scale deployment %s --replicas=0`", namespace, deployment.Name), nil
		}
	}
	var pods corev1.PodList
	if err := reader.List(ctx, &pods, client.InNamespace(namespace)); err != nil {
		return "", unreadable(err, "whether kpc still runs", namespace, `{apiGroups: [""], resources: [pods], verbs: [list]}`)
	}
	for _, pod := range pods.Items {
		// One that is being deleted counts: kpc does not act on SIGTERM, and works on until it is killed.
		if !podinfo.HasEnded(&pod) && mayRun(from, namespace, pod.Spec, false) {
			return fmt.Sprintf("wait until its pod %s/%s is gone, or stop what runs it", namespace, pod.Name), nil
		}
	}
	return "", nil
}

func unreadable(err error, what, namespace, rule string) error {
	if apierrors.IsForbidden(err) {
		return fault.New(Unreadable,
			"reading %s is forbidden; bind a Role in the namespace %s with the rule %s, as `portico import kpc` prints it",
			what, namespace, rule)
	}
	return fault.New(Unreadable, "reading %s: %w", what, err)
}

// IsController reports whether a container runs kpc, of whichever installation.
func IsController(container corev1.Container) bool {
	repository, _ := podinfo.SplitImage(container.Image)
	sets := func(name string) bool {
		return slices.ContainsFunc(container.Env, func(variable corev1.EnvVar) bool { return variable.Name == name })
	}
	return repository == DefaultName || container.Name == DefaultName || (sets("PFSENSE_URL") && sets("PFSENSE_PASSWORD"))
}

// mayRun reports whether a pod can be the installation's. When the spec does not tell, it counts.
func mayRun(from v1alpha1.KPCAdoption, namespace string, pod corev1.PodSpec, named bool) bool {
	return slices.ContainsFunc(pod.Containers, func(container corev1.Container) bool {
		name, nameKnown := variable(container, namespace, "CONTROLLER_NAME")
		home, homeKnown := variable(container, namespace, "CONTROLLER_NAMESPACE")
		return (named || name == from.Name || IsController(container)) &&
			(!nameKnown || cmp.Or(name, DefaultName) == from.Name) &&
			(!homeKnown || cmp.Or(home, DefaultNamespace) == from.Namespace)
	})
}

// variable returns a variable's value, if the container's spec alone gives it.
func variable(container corev1.Container, namespace, name string) (value string, known bool) {
	for _, set := range slices.Backward(container.Env) {
		switch from := set.ValueFrom; {
		case set.Name != name:
		case from == nil:
			return set.Value, !strings.Contains(set.Value, "$(")
		case from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.namespace":
			return namespace, true
		default:
			return "", false
		}
	}
	return "", len(container.EnvFrom) == 0
}
