package plan_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/plan"
	"github.com/portico-k8s/portico/internal/ingress/workload"
	"github.com/portico-k8s/portico/test/fixtures/golden"
)

func setDeploymentStatus(o *plan.Observed, status map[string]any) {
	o.Objects[workload.Ref{Kind: workload.Deployment, Namespace: "ingress", Name: "portico-public"}].Object["status"] = status
}

// running is a cluster in which a spec is applied, both pods are available, and a load balancer has its address.
func running(t *testing.T, spec string) *plan.Observed {
	t.Helper()
	o := edited(t, spec, spec)
	setDeploymentStatus(o, map[string]any{"replicas": int64(2), "updatedReplicas": int64(2), "availableReplicas": int64(2)})
	o.Service.Spec.ClusterIPs = []string{"10.96.0.9"}
	if o.Service.Spec.Type == corev1.ServiceTypeLoadBalancer {
		o.Service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: "192.0.2.80"}}
	}
	return o
}

func addNode(o *plan.Observed, name string, ready corev1.ConditionStatus, addresses ...corev1.NodeAddress) {
	if o.Nodes == nil {
		o.Nodes = map[string]*corev1.Node{}
	}
	o.Nodes[name] = &corev1.Node{Status: corev1.NodeStatus{Addresses: addresses}}
	o.Pods = append(o.Pods, corev1.Pod{
		Spec:   corev1.PodSpec{NodeName: name},
		Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}},
	})
}

func TestStatus(t *testing.T) {
	noAddress := func(o *plan.Observed) { o.Service.Status = corev1.ServiceStatus{} }
	internalIP := func(ip string) corev1.NodeAddress {
		return corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: ip}
	}
	var got strings.Builder
	for _, c := range []struct {
		name, spec string
		edit       func(*plan.Observed)
		failure    error
	}{
		{name: "serving"},
		{name: "private", spec: "publish: {type: Private}"},
		{name: "a retired engine", spec: "engine: IngressNGINX"},
		{name: "a failed write", failure: errors.New("forbidden")},
		{name: "another address than asked", spec: "publish: {addresses: [192.0.2.81]}"},
		{name: "no address yet", edit: noAddress},
		{name: "the provider's warning", edit: func(o *plan.Observed) { noAddress(o); o.LoadBalancerWarning = "the pool is empty" }},
		{name: "no Service", edit: func(o *plan.Observed) { o.Service = nil }},
		{name: "a refused spec", edit: func(o *plan.Observed) { o.Controller.Spec.ServeWithoutClass = true }},
		{name: "the class must be recreated", edit: func(o *plan.Observed) { o.Controller.Spec.ControllerName = "k8s.io/ingress-nginx" }},
		{name: "Gateways without CRDs or an address", spec: "{gatewayAPI: true, publish: {type: NodePort}}", edit: func(o *plan.Observed) {
			o.MissingGatewayKinds = []string{"TLSRoute"}
		}},
		{name: "rolling out", edit: func(o *plan.Observed) {
			setDeploymentStatus(o, map[string]any{"replicas": int64(3), "updatedReplicas": int64(1), "availableReplicas": int64(2)})
		}},
		{name: "a failed rollout", edit: func(o *plan.Observed) {
			setDeploymentStatus(o, map[string]any{"conditions": []any{map[string]any{"type": "ReplicaFailure", "status": "True", "message": "quota"}}})
		}},
		{name: "a terminating Service", edit: func(o *plan.Observed) {
			o.Service.DeletionTimestamp, o.Service.Finalizers = &metav1.Time{}, []string{"example.com/cleanup"}
		}},
		{name: "the addresses of nodes with a ready pod", spec: "publish: {type: HostNetwork}", edit: func(o *plan.Observed) {
			addNode(o, "both", corev1.ConditionTrue, internalIP("10.0.0.1"), corev1.NodeAddress{Type: corev1.NodeExternalIP, Address: "203.0.113.1"})
			addNode(o, "internal", corev1.ConditionTrue, internalIP("10.0.0.2"))
			addNode(o, "unready", corev1.ConditionFalse, internalIP("10.0.0.3"))
		}},
	} {
		o := running(t, c.spec)
		if c.edit != nil {
			c.edit(o)
		}
		status := plan.Status(o, plan.Decide(o), c.failure)
		fmt.Fprintln(&got, c.name, status.Addresses)
		for _, condition := range status.Conditions {
			fmt.Fprintf(&got, "  %s=%s %s", condition.Type, condition.Status, condition.Reason)
			if condition.Type == v1alpha1.ConditionReady || condition.Type == v1alpha1.ConditionEngineRetired {
				got.WriteString(": " + condition.Message)
			}
			got.WriteString("\n")
		}
	}
	golden.Check(t, "testdata/status.golden", got.String())
}
