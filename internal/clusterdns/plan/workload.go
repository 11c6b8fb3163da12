package plan

import (
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/portico-k8s/portico/internal/kube/object"
)

// Workload is what a Deployment and a DaemonSet have in common.
type Workload struct {
	object.Ref

	Selector *metav1.LabelSelector
	Template *corev1.PodTemplateSpec
	// onDelete says that a new template replaces no pod.
	onDelete bool
}

// Workload returns what runs the replicas, or nil if nothing does.
func (i *Installation) Workload() *Workload {
	if set := i.DaemonSet; set != nil {
		return &Workload{
			Ref:      object.Ref{Kind: object.DaemonSet, Namespace: set.Namespace, Name: set.Name},
			Selector: set.Spec.Selector, Template: &set.Spec.Template, onDelete: set.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType,
		}
	}
	if deployment := i.Deployment; deployment != nil {
		return &Workload{
			Ref:      object.Ref{Kind: object.Deployment, Namespace: deployment.Namespace, Name: deployment.Name},
			Selector: deployment.Spec.Selector, Template: &deployment.Spec.Template,
		}
	}
	return nil
}

// restartAdvice says how to have the replicas start afresh.
func (w *Workload) restartAdvice() string {
	if w.onDelete {
		return fmt.Sprintf("delete them one at a time, as their DaemonSet has the strategy OnDelete. To list them, run: kubectl -n %s get pods -l %s",
			w.Namespace, labels.Set(w.Template.Labels))
	}
	return fmt.Sprintf("run: kubectl -n %s rollout restart %s/%s", w.Namespace, strings.ToLower(string(w.Kind)), w.Name)
}
