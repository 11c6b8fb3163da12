package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/plan"
	"github.com/portico-k8s/portico/internal/ingress/workload"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

var (
	deploymentRef = workload.Ref{Kind: workload.Deployment, Namespace: "ingress", Name: "portico-public"}
	daemonSetRef  = workload.Ref{Kind: workload.DaemonSet, Namespace: "ingress", Name: "portico-public"}
)

// nodes stands in for the workloads' controllers, the scheduler and the kubelets. At each tick a pod moves one stage on.
type nodes struct {
	*plan.Observed

	t     *testing.T
	names []string
	// broken is the kind of owner whose pods never become ready.
	broken string
}

func onNodes(t *testing.T, count int, spec string) *nodes {
	t.Helper()
	n := &nodes{Observed: observed(t, spec), t: t}
	for i := range count {
		n.names = append(n.names, fmt.Sprint("node-", i))
	}
	n.run()
	return n
}

// run returns the least number of pods that served at any time.
func (n *nodes) run() (least int) {
	least = n.ready("")
	for range 40 {
		// The operator is faster than the cluster.
		for range 3 {
			for _, change := range plan.Decide(n.Observed).Changes {
				if wanted, ok := change.Wanted.(*unstructured.Unstructured); ok {
					if live := n.Objects[change.Ref]; live != nil {
						wanted.Object["status"] = live.Object["status"]
						wanted.SetGeneration(live.GetGeneration())
					}
					wanted.SetGeneration(wanted.GetGeneration() + 1)
					n.Objects[change.Ref] = wanted
				} else if change.Action == reconcile.Delete {
					delete(n.Objects, change.Ref)
				}
			}
		}
		n.tickPods()
		n.tickDeployment()
		n.tickDaemonSet()
		least = min(least, n.ready(""))
	}
	return least
}

func (n *nodes) owned(kind string) (pods []*corev1.Pod) {
	for i, pod := range n.Pods {
		if pod.DeletionTimestamp == nil && (kind == "" || pod.OwnerReferences[0].Kind == kind) {
			pods = append(pods, &n.Pods[i])
		}
	}
	return pods
}

func (n *nodes) ready(kind string) int {
	return len(slices.DeleteFunc(n.owned(kind), func(pod *corev1.Pod) bool { return pod.Status.Phase != corev1.PodRunning }))
}

// add makes a pod. A DaemonSet's has the name of its node.
func (n *nodes) add(kind, node string) {
	n.Pods = append(n.Pods, corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: node, OwnerReferences: []metav1.OwnerReference{{Kind: kind, Controller: new(true)}}}})
}

func (n *nodes) tickPods() {
	for i := range n.Pods {
		pod := &n.Pods[i]
		free := slices.IndexFunc(n.names, func(node string) bool {
			return (pod.Name == "" || pod.Name == node) && (n.Controller.Spec.Publish.Type != v1alpha1.PublishHostNetwork ||
				!slices.ContainsFunc(n.Pods, func(other corev1.Pod) bool { return other.Spec.NodeName == node }))
		})
		switch {
		case pod.Spec.NodeName == "" && free < 0:
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable}}
		case pod.Spec.NodeName == "":
			pod.Spec.NodeName, pod.Status.Conditions = n.names[free], nil
		case pod.OwnerReferences[0].Kind != n.broken:
			pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
		}
	}
	n.Pods = slices.DeleteFunc(n.Pods, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
}

func (n *nodes) tickDeployment() {
	var replicas int64
	object := n.Objects[deploymentRef]
	if object != nil {
		replicas, _, _ = unstructured.NestedInt64(object.Object, "spec", "replicas")
	}
	for len(n.owned("ReplicaSet")) < int(replicas) {
		n.add("ReplicaSet", "")
	}
	for _, pod := range n.owned("ReplicaSet")[replicas:] {
		pod.DeletionTimestamp = new(metav1.Now())
	}
	if object != nil {
		object.Object["status"] = map[string]any{"observedGeneration": object.GetGeneration(), "availableReplicas": int64(n.ready("ReplicaSet"))}
	}
}

func (n *nodes) tickDaemonSet() {
	var suited []string
	object := n.Objects[daemonSetRef]
	if object != nil {
		var set appsv1.DaemonSet
		program.Must(n.t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &set))
		affinity := set.Spec.Template.Spec.Affinity
		if affinity != nil && set.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType {
			n.t.Error("the DaemonSet would replace the pods that it keeps")
		}
		suited = slices.DeleteFunc(slices.Clone(n.names), func(node string) bool { return strings.Contains(affinity.String(), "NotIn,Values:["+node+"]") })
	}
	for _, node := range suited {
		if !slices.ContainsFunc(n.Pods, func(pod corev1.Pod) bool { return pod.Name == node }) {
			n.add("DaemonSet", node)
		}
	}
	for _, pod := range n.owned("DaemonSet") {
		if !slices.Contains(suited, pod.Name) {
			pod.DeletionTimestamp = new(metav1.Now())
		}
	}
	if object != nil {
		object.Object["status"] = map[string]any{
			"observedGeneration": object.GetGeneration(), "desiredNumberScheduled": int64(len(suited)), "numberAvailable": int64(n.ready("DaemonSet")),
		}
	}
}

func (n *nodes) condition(name string) *metav1.Condition {
	return meta.FindStatusCondition(plan.Status(n.Observed, plan.Decide(n.Observed), nil).Conditions, name)
}

const (
	asDaemonSet, asDeployment = "workload: DaemonSet\n", "workload: Deployment\n"
	onHost                    = "publish: {type: HostNetwork}\n"
)

func TestChangeOfWorkloadKeepsPodsServing(t *testing.T) {
	for _, c := range []struct {
		from, to, publish  string
		nodes, least, then int
	}{
		{asDeployment, asDaemonSet, "", 1, 1, 1},
		{asDeployment, asDaemonSet, "", 3, 2, 3},
		{asDaemonSet, asDeployment, "", 3, 2, 2},
		{asDeployment, asDaemonSet, onHost, 2, 1, 2},
		{asDeployment, asDaemonSet, onHost, 5, 2, 5},
		{asDaemonSet, asDeployment, onHost, 2, 1, 2},
		{asDaemonSet, asDeployment, onHost, 5, 2, 2},
		{asDeployment, asDaemonSet, onHost, 1, 0, 1}, // One node has one port 80.
	} {
		n := onNodes(t, c.nodes, c.from+c.publish)
		n.Controller = observed(t, c.to+c.publish).Controller
		least := n.run()
		budget := n.Objects[workload.Ref{Kind: workload.DisruptionBudget, Namespace: "ingress", Name: "portico-public"}]
		toDaemonSet := c.to == asDaemonSet
		if least < c.least || len(n.Pods) != c.then || n.ready("") != c.then ||
			(n.Objects[deploymentRef] == nil) != toDaemonSet || (n.Objects[daemonSetRef] != nil) != toDaemonSet || (budget == nil) != toDaemonSet {
			t.Errorf("%#v: at least %d served, and then %d of %d: %v", c, least, n.ready(""), len(n.Pods), n.condition(v1alpha1.ConditionProgressing))
		}
		if got := plan.Status(n.Observed, plan.Decide(n.Observed), nil).AvailableReplicas; int(got) != c.then {
			t.Errorf("%#v: the status counts %d pods", c, got)
		}
	}
}

func TestChangeOfWorkloadStopsAtBrokenPodsAndCanBeUndone(t *testing.T) {
	for _, c := range []struct{ from, to, broken string }{{asDeployment, asDaemonSet, "DaemonSet"}, {asDaemonSet, asDeployment, "ReplicaSet"}} {
		n := onNodes(t, 2, c.from+onHost)
		n.Controller, n.broken = observed(t, c.to+onHost).Controller, c.broken
		if least, got := n.run(), n.condition(v1alpha1.ConditionProgressing); least != 1 || got.Reason != "ChangingWorkload" {
			t.Errorf("%#v: at least %d served, with %v", c, least, got)
		}
		n.Controller = observed(t, c.from+onHost).Controller
		if least := n.run(); least != 1 || n.ready("") != 2 || len(n.Pods) != 2 {
			t.Errorf("%#v, undone: at least %d served, and then %d of %d", c, least, n.ready(""), len(n.Pods))
		}
	}
}

func TestDaemonSetWithNoNodeReplacesNothing(t *testing.T) {
	n := onNodes(t, 2, asDeployment)
	n.Controller, n.names = observed(t, asDaemonSet).Controller, nil
	if least, got := n.run(), n.condition(v1alpha1.ConditionDegraded); least != 2 || !strings.Contains(got.Message, "no node suits") {
		t.Errorf("at least %d served, with %v", least, got)
	}
}
