package plan_test

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/plan"
	"github.com/portico-k8s/portico/internal/ingress/workload"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// serving is a cluster in which the operator has one ready pod of a spec, and another spec has just been written.
func serving(t *testing.T, before, after string) *plan.Observed {
	t.Helper()
	o := observed(t, before)
	o.Applies, o.SidecarImage = true, "example.test/portico:1"
	apply(o)
	o.Controller = observed(t, after).Controller
	o.Pods = []corev1.Pod{{
		Spec:   corev1.PodSpec{NodeName: "node-a"},
		Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
	}}
	return o
}

func wantWrites(t *testing.T, o *plan.Observed, want string) {
	t.Helper()
	var got []string
	for _, change := range plan.Decide(o).Changes {
		got = append(got, fmt.Sprint(change.Action, " ", change.Ref.Kind.Kind, " ", change.Ref.Name))
	}
	if !strings.EqualFold(strings.Join(got, ", "), want) {
		t.Errorf("got the writes %q, want %q", got, want)
	}
}

func wantCondition(t *testing.T, o *plan.Observed, conditionType, reason, fragment string) {
	t.Helper()
	got := meta.FindStatusCondition(plan.Status(o, plan.Decide(o), nil).Conditions, conditionType)
	if got.Reason != reason || !strings.Contains(got.Message, fragment) {
		t.Errorf("got %v, want %s with %q", got, reason, fragment)
	}
}

// runPreflight gives its DaemonSet one pod, whose containers are in these states.
func runPreflight(t *testing.T, o *plan.Observed, states ...corev1.ContainerState) {
	t.Helper()
	live := o.Objects[workload.PreflightRef(o.Controller)]
	live.Object["status"] = map[string]any{"desiredNumberScheduled": int64(1)}
	var set appsv1.DaemonSet
	program.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &set))
	pod := corev1.Pod{ObjectMeta: set.Spec.Template.ObjectMeta, Spec: set.Spec.Template.Spec}
	if pod.Labels[v1alpha1.IngressControllerLabel] != "" || !strings.Contains(pod.Spec.Affinity.String(), "node-a") {
		t.Errorf("the Service would select the pod, or it would run elsewhere: %v", &pod)
	}
	for i, container := range pod.Spec.Containers {
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{Name: container.Name, Image: container.Image, State: states[i]})
	}
	o.PreflightPods = []corev1.Pod{pod}
}

var unpullable = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}}

func ended(status int32) corev1.ContainerState {
	return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: status}}
}

func TestNoPodStopsForOneWhoseImagesHaveNotStarted(t *testing.T) {
	o := serving(t, compatible+onHost, compatible+onHost)
	o.SidecarImage = "private.test/portico:2"
	wantWrites(t, o, "create DaemonSet preflight-portico-public")
	apply(o)
	wantCondition(t, o, v1alpha1.ConditionProgressing, "AwaitingImages", "preflight-portico-public")
	runPreflight(t, o, ended(0), unpullable)
	wantWrites(t, o, "")
	wantCondition(t, o, v1alpha1.ConditionDegraded, "ImageFailed", "private.test/portico:2 cannot be pulled")
	runPreflight(t, o, ended(0), ended(1))
	wantWrites(t, o, "")
	wantCondition(t, o, v1alpha1.ConditionDegraded, "ImageFailed", "ends with the status 1")

	runPreflight(t, o, ended(0), ended(0))
	o.Controller = observed(t, compatible+onHost+"podTemplate: {spec: {imagePullSecrets: [{name: registry}], containers: [{name: logs, image: x}]}}").Controller
	wantWrites(t, o, "update DaemonSet preflight-portico-public") // The pod that passed has tried something else.
	apply(o)
	wantWrites(t, o, "")
	runPreflight(t, o, ended(128), ended(0), ended(0))
	wantWrites(t, o, "update Deployment portico-public")
	apply(o)
	wantWrites(t, o, "delete DaemonSet preflight-portico-public")
}

func TestWhichChangesNeedAPreflight(t *testing.T) {
	const typo, preflight = "image: traefik:v3.7.99\n", "create DaemonSet preflight-portico-public"
	const hostPort = "podTemplate: {spec: {containers: [{name: controller, ports: [{containerPort: 80, hostPort: 80}]}]}}\n"
	for _, c := range [][3]string{
		{onHost, onHost + typo, preflight},
		{asDaemonSet + hostPort, asDaemonSet + hostPort + typo, preflight},
		{asDeployment, asDaemonSet + typo, preflight},
		{onHost, onHost + "accessLog: true", "update Deployment portico-public"},
		{asDeployment, typo, "update Deployment portico-public"},
		{asDaemonSet, asDaemonSet + typo, "update DaemonSet portico-public"},
	} {
		wantWrites(t, serving(t, c[0], c[1]), c[2])
	}
	down, planning := serving(t, onHost, onHost+typo), serving(t, onHost, onHost+typo)
	down.Pods, planning.Applies = nil, false
	wantWrites(t, down, "update Deployment portico-public")
	wantWrites(t, planning, "update Deployment portico-public")

	surged := serving(t, typo, typo)
	surged.Pods = append(surged.Pods, corev1.Pod{Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Image: "typo", State: unpullable}}}})
	wantCondition(t, surged, v1alpha1.ConditionDegraded, "ImageFailed", "typo cannot be pulled")
}

func TestWhatIsDeletedComesBackWhileTheSpecIsRefused(t *testing.T) {
	const inForce = compatible + "config: {whitelist-source-range: 10.0.0.0/8}\n"
	o := serving(t, inForce, inForce)
	status, before := plan.Status(o, plan.Decide(o), nil), o.Objects[deploymentRef]
	o.Controller = observed(t, compatible+"config: {no-such-key: a}").Controller
	o.Controller.Status = status
	wantWrites(t, o, "")
	o.Controller.Status = plan.Status(o, plan.Decide(o), nil)
	delete(o.Objects, deploymentRef)
	wantWrites(t, o, "create Deployment portico-public")
	apply(o)
	if got := o.Objects[deploymentRef]; fmt.Sprint(got) != fmt.Sprint(before) {
		t.Errorf("got %v, want %v", got, before)
	}
	wantProblem(t, o, "no-such-key")
}

func TestAPreflightRunsOnATaintedNodeAndIsNotRetained(t *testing.T) {
	o := serving(t, onHost, onHost+"image: traefik:v3.7.99\ndeletionPolicy: Retain\n")
	apply(o)
	runPreflight(t, o, unpullable)
	if got := o.PreflightPods[0].Spec.Tolerations; len(got) != 1 || got[0].Key != "" || got[0].Effect != corev1.TaintEffectNoSchedule {
		t.Errorf("the tolerations are %v", got)
	}
	o.Controller.DeletionTimestamp = &metav1.Time{Time: o.Now}
	wantWrites(t, o, "delete DaemonSet preflight-portico-public")
}

func TestAClusterWithoutAdmissionPoliciesGetsNone(t *testing.T) {
	o := observed(t, asDeployment)
	o.NoAdmission = true
	apply(o)
	if o.Objects[deploymentRef] == nil || o.Objects[workload.AdmissionRef(o.Controller)] != nil {
		t.Errorf("the objects are %v", o.Objects)
	}
}

func TestAContestedPathHoldsNoSpecBackForWantOfAnImage(t *testing.T) {
	o := serving(t, asDeployment, asDeployment)
	o.SidecarImage, o.Contested = "", map[string]string{"shop.example/": "shop"}
	wantWrites(t, o, "")
}
