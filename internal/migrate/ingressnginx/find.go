package ingressnginx

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/migrate"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
)

const (
	daemonSet = "DaemonSet"
	// releaseLabel holds the name of the Helm release.
	releaseLabel = "app.kubernetes.io/instance"
)

// installation is a Deployment or a DaemonSet that runs ingress-nginx.
type installation struct {
	kind, namespace, workload string
	selector                  *metav1.LabelSelector
	pod                       corev1.PodTemplateSpec
	container                 corev1.Container
	// replicas is nil where the manifest does not tell.
	replicas *int32
}

func (i installation) qualified() string { return migrate.Qualified(i.namespace, i.workload) }

func (i installation) String() string { return i.kind + " " + i.qualified() }

// selects reports whether a selector matches some labels. A nil or invalid one matches none.
func selects(selector *metav1.LabelSelector, set map[string]string) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(labels.Set(set))
}

func find(ctx context.Context, reader client.Reader, names []string) ([]installation, error) {
	var deployments appsv1.DeploymentList
	var daemonSets appsv1.DaemonSetList
	if err := cmp.Or(reader.List(ctx, &deployments), reader.List(ctx, &daemonSets)); err != nil {
		return nil, fmt.Errorf("listing Deployments and DaemonSets: %w", err)
	}
	var found []installation
	add := func(kind string, meta metav1.ObjectMeta, selector *metav1.LabelSelector, pod corev1.PodTemplateSpec, replicas *int32) {
		if at := slices.IndexFunc(pod.Spec.Containers, isController); at >= 0 && meta.Labels[v1alpha1.IngressControllerLabel] == "" {
			found = append(found, installation{kind, meta.Namespace, meta.Name, selector, pod, pod.Spec.Containers[at], replicas})
		}
	}
	for _, deployment := range deployments.Items {
		add("Deployment", deployment.ObjectMeta, deployment.Spec.Selector, deployment.Spec.Template, deployment.Spec.Replicas)
	}
	for _, set := range daemonSets.Items {
		add(daemonSet, set.ObjectMeta, set.Spec.Selector, set.Spec.Template, nil)
	}
	if len(found) == 0 {
		return nil, errors.New("found no Deployment or DaemonSet that runs the community's ingress-nginx, whose program is /" + nginx.Program)
	}
	slices.SortFunc(found, func(a, b installation) int { return cmp.Compare(a.qualified(), b.qualified()) })
	return migrate.Narrow(found, names, installation.qualified, func(name string) error {
		return fmt.Errorf("no workload %q runs ingress-nginx; these do: %q", name, found)
	})
}

// isController also goes by the image, so that a controller which a script starts is reported and not skipped.
func isController(c corev1.Container) bool {
	return slices.ContainsFunc(slices.Concat(c.Command, c.Args), nginx.IsProgram) || nginx.IsImage(c.Image)
}
