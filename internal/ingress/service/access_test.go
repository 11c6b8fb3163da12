package service_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/service"
)

const beta = "service.beta.kubernetes.io/"

func TestOtherPlatformsAccessKeys(t *testing.T) {
	for key, want := range map[string]string{
		beta + "azure-allowed-ip-ranges":      "publish.allowedSourceRanges with the publish.platform Azure",
		beta + "azure-load-balancer-internal": "publish.scope with the publish.platform Azure",
		beta + "aws-load-balancer-internal":   "AWS or AWSNLB or AWSLoadBalancerController",
	} {
		if got := outcome(decide(t, "annotations: {"+key+": a}", nil)); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %q", key, got, want)
		}
		live := decide(t, "", nil).Full.Wanted
		live.Annotations[key], live.Annotations["portico.dev/managed"] = "a", fmt.Sprintf(`{"annotations":[%q]}`, key)
		if after := decide(t, "", live).Full.Wanted; after.Annotations[key] != "a" {
			t.Errorf("%s went from the Service when it went from the spec", key)
		}
	}
}

func TestRetainedServiceKeepsItsType(t *testing.T) {
	retained := decide(t, "allowedSourceRanges: [10.0.0.0/8]", nil).Full.Wanted
	retained.UID = "retained"
	got := decide(t, "type: NodePort", retained)
	if !strings.Contains(got.NotOwned, "would change its type") || got.Full.Wanted != nil || got.Held.Wanted != nil || got.Memory.Last != nil {
		t.Errorf("got %+v, want a refusal, no write and nothing remembered", got)
	}

	// A type that was changed by hand is still put back.
	controller := &v1alpha1.IngressController{ObjectMeta: metav1.ObjectMeta{Name: "public"}}
	controller.Spec.Publish.Type = v1alpha1.PublishLoadBalancer
	decide(t, "", retained).Memory.Store(&controller.Status)
	retained.Spec.Type = corev1.ServiceTypeNodePort
	if got := outcome(service.Decide(service.Input{Controller: controller, Live: retained})); !strings.Contains(got, "NodePort -> LoadBalancer") {
		t.Errorf("got %s", got)
	}
}

func TestAWSLoadBalancerControllerAdoptsOnlyItsOwn(t *testing.T) {
	for _, c := range []struct {
		kind    string
		class   *string
		refused bool
	}{{"nlb", nil, true}, {"", nil, true}, {"external", nil, false}, {"nlb-ip", nil, false}, {"", new("service.k8s.aws/nlb"), false}} {
		live := &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{
				beta + "aws-load-balancer-type": c.kind, beta + "aws-load-balancer-scheme": "internal",
			}},
			Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, LoadBalancerClass: c.class},
		}
		if got := decide(t, "platform: AWSLoadBalancerController, scope: Internal, adoptService: true", live).Refusals; (len(got) > 0) != c.refused {
			t.Errorf("%+v: got the refusals %q", c, got)
		}
	}
}

func TestOpeningUpWaitsForTheInternalAddress(t *testing.T) {
	for _, platform := range []string{"platform: Azure, ", "platform: GCP, "} {
		live := decide(t, platform+"scope: External, allowedSourceRanges: [198.51.100.0/24]", nil).Full.Wanted
		for _, step := range []struct{ address, want string }{
			{"192.0.2.1", "[198.51.100.0/24] true"}, {"192.0.2.1", "[198.51.100.0/24] true"}, {"10.0.0.1", "[0.0.0.0/0] false"},
		} {
			live.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: step.address}}
			decided := decide(t, platform+"scope: Internal, allowedSourceRanges: [0.0.0.0/0]", live)
			if decided.Full.Wanted != nil {
				live = decided.Full.Wanted
			}
			if got := fmt.Sprint(live.Spec.LoadBalancerSourceRanges, decided.AwaitsAddress); got != step.want {
				t.Errorf("%sat %s: got %s, want %s", platform, step.address, got, step.want)
			}
		}
	}
}

// Otherwise a successor that is always refused would have the load balancer made and deleted without end.
func TestFallbackMakesNoServiceThatMustBeRecreated(t *testing.T) {
	const external = "platform: AWS, scope: External"
	controller := &v1alpha1.IngressController{ObjectMeta: metav1.ObjectMeta{Name: "public"}}
	decide(t, external, decide(t, external, nil).Full.Wanted).Memory.Store(&controller.Status)
	for scope, want := range map[v1alpha1.PublishScope]bool{v1alpha1.ScopeExternal: true, v1alpha1.ScopeInternal: false} {
		controller.Spec.Publish = v1alpha1.IngressPublish{Type: v1alpha1.PublishLoadBalancer, Platform: v1alpha1.PlatformAWS, Scope: scope}
		if got := service.Decide(service.Input{Controller: controller}).Fallback.Wanted != nil; got != want {
			t.Errorf("%s: a fallback: got %t, want %t", scope, got, want)
		}
	}
}
