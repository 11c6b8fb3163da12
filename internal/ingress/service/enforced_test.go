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

const (
	office = "allowedSourceRanges: [198.51.100.0/24]"
	lbc    = "platform: AWSLoadBalancerController, "
	policy = "service.cilium.io/src-ranges-policy"
)

func TestWhatWouldNotWorkIsRefused(t *testing.T) {
	for publish, want := range map[string]string{
		"platform: Alibaba, scope: External, " + office:                                                         "CLB does not read them",
		"platform: Alibaba, scope: External, allowedSourceRanges: [0.0.0.0/0]":                                  "",
		"platform: Alibaba, scope: External, addresses: [lb-1]":                                                 "force-override-listeners",
		"platform: IBM, scope: External, " + office:                                                             "only for a load balancer with an IP",
		"platform: IBM, scope: External, addresses: [192.0.2.1], " + office:                                     "",
		lbc + "scope: External, annotations: {" + beta + "aws-load-balancer-security-groups: sg-1}, " + office:  "in their place",
		lbc + "scope: External, " + proxy:                                                                       "every health check",
		"platform: AWSNLB, scope: External, " + proxy:                                                           "every health check",
		"platform: Cilium, annotations: {" + policy + ": deny}, allowedSourceRanges: [0.0.0.0/0]":               "inverted",
		"platform: GCP, scope: Internal, loadBalancerClass: networking.gke.io/l4-regional-external":             "makes the load balancer External",
		"platform: GCP, scope: Internal, loadBalancerClass: networking.gke.io/l4-regional-internal":             "",
		"platform: GCP, scope: Internal, loadBalancerClass: io.cilium/l2-announcer":                             "no effect",
		lbc + "scope: Internal, annotations: {" + beta + "aws-load-balancer-type: nlb}":                         "give it to AWSNLB",
		"platform: MetalLB, ipFamilyPolicy: PreferDualStack, " + office:                                         "all of IPv6",
		"platform: Azure, scope: External, annotations: {" + beta + "azure-allowed-service-tags: a}, " + office: "drops the clients",

		lbc + "scope: External, annotations: {" + beta + "aws-load-balancer-target-group-attributes: proxy_protocol_v2.enabled=true}": "the engine would not",
	} {
		if got := strings.Join(decide(t, publish, nil).Refusals, "; "); !strings.Contains(got, want) || (want == "") != (got == "") {
			t.Errorf("%s: got %q, want %q", publish, got, want)
		}
	}
}

func TestARefusalNeitherWidensNorTakesDown(t *testing.T) {
	const azure = "platform: Azure, scope: External, "
	for _, c := range []struct{ before, key, value, after, want string }{
		{"platform: Cilium, " + office, policy, "deny", "platform: Cilium, allowedSourceRanges: [10.0.0.0/8]", "no write"},
		{"platform: MetalLB, " + office, "", "", `platform: MetalLB, allowedSourceRanges: ["2001:db8::/32"]`, "no write"},
		{azure, beta + "azure-allowed-service-tags", "a", azure + office, "no write"},
		{
			lbc + "scope: External, " + office, beta + "aws-load-balancer-security-groups", "sg-1",
			lbc + "scope: External, allowedSourceRanges: [198.51.100.7/32]", "[source ranges: 198.51.100.0/24 -> 198.51.100.7/32] []",
		},
	} {
		live := decide(t, c.before, nil).Full.Wanted
		if c.key != "" {
			live.Annotations[c.key] = c.value
		}
		decided, got := decide(t, c.after, live), "no write"
		if decided.Held.Wanted != nil {
			got = fmt.Sprint(decided.Held.Details, decided.Held.Widens)
		}
		if len(decided.Refusals) == 0 || got != c.want {
			t.Errorf("%+v: got %s with the refusals %q", c, got, decided.Refusals)
		}
	}
}

func foreign(annotations map[string]string) *corev1.Service {
	return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Annotations: annotations}, Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer}}
}

func TestTheFormThatWorksIsWritten(t *testing.T) {
	const internal, ranges = beta + "azure-load-balancer-internal", corev1.AnnotationLoadBalancerSourceRangesKey
	for _, c := range []struct{ publish, key, value, want string }{
		{"platform: Azure, scope: Internal", internal, "True", `"true" []`},
		{"platform: Azure, scope: External, " + office, ranges, "198.51.100.0/24", `"" [198.51.100.0/24]`},
		{"platform: MetalLB", ranges, "198.51.100.0/24", `"198.51.100.0/24" [198.51.100.0/24]`},
	} {
		decided := decide(t, c.publish+", adoptService: true", foreign(map[string]string{c.key: c.value}))
		got := fmt.Sprintf("%q %v", decided.Full.Wanted.Annotations[c.key], decided.Full.Wanted.Spec.LoadBalancerSourceRanges)
		if got != c.want || len(decided.Refusals) > 0 {
			t.Errorf("%+v: got %s with the refusals %q", c, got, decided.Refusals)
		}
	}
}

func TestAServiceWithoutASchemeIsNotCalledInternal(t *testing.T) {
	const scheme, internal = beta + "aws-load-balancer-scheme", lbc + "scope: Internal, "
	adoption := decide(t, internal+"adoptService: true", foreign(map[string]string{beta + "aws-load-balancer-type": "external"}))
	if len(adoption.Refusals) != 1 || !strings.Contains(adoption.RecreateRequired, scheme) {
		t.Errorf("the adoption has the refusals %q, and waits for %q", adoption.Refusals, adoption.RecreateRequired)
	}
	live := decide(t, internal, nil).Full.Wanted
	delete(live.Annotations, scheme)
	if got := decide(t, internal, live); got.Access.Scope != "" || got.Full.Wanted != nil || got.RecreateRequired == "" {
		t.Errorf("got %+v, want an unknown scope and no write", got)
	}
	if got := decide(t, internal+"recreate: WhenNeeded", live).Full; got.Recreate || got.Wanted.Annotations[scheme] != "internal" {
		t.Errorf("got %+v, want the scheme written in place", got)
	}
}

func TestAnAnnotationDoesNotMakeAClassicLoadBalancerInternal(t *testing.T) {
	live := decide(t, "platform: AWS, scope: Internal", nil).Full.Wanted
	live.UID, live.Status.LoadBalancer.Ingress = "live", []corev1.LoadBalancerIngress{{Hostname: "public.example"}}
	controller := &v1alpha1.IngressController{ObjectMeta: metav1.ObjectMeta{Name: "public"}}
	controller.Spec.Publish = v1alpha1.IngressPublish{Type: v1alpha1.PublishLoadBalancer, Platform: v1alpha1.PlatformAWS, Scope: v1alpha1.ScopeInternal}
	controller.Status = v1alpha1.IngressControllerStatus{Scope: v1alpha1.ScopeExternal, Addresses: []string{"public.example"}}
	decide(t, "", live).Memory.Store(&controller.Status)
	if got := service.Decide(service.Input{Controller: controller, Live: live}); got.Access.Scope != v1alpha1.ScopeExternal || got.RecreateRequired == "" {
		t.Errorf("the scope is %q, and it waits for %q", got.Access.Scope, got.RecreateRequired)
	}
}

func TestDroppingAProvidersAccessControlWidens(t *testing.T) {
	for name, key := range map[string]string{
		"Azure": "azure-allowed-service-tags", "AWSLoadBalancerController": "aws-load-balancer-security-group-prefix-lists",
		"Alibaba": "alibaba-cloud-loadbalancer-acl-id",
	} {
		publish := "platform: " + name + ", scope: External"
		first := decide(t, publish+", annotations: {"+beta+key+": a}", nil)
		if got := outcome(first); !strings.Contains(got, "open to whoever passes "+key) {
			t.Errorf("%s: got %s", name, got)
		}
		live := first.Full.Wanted
		if got := outcome(decide(t, publish, live)); !strings.Contains(got, "WIDENS drops the access control "+key) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestNodePortsDoNotLeadAroundAnAllowList(t *testing.T) {
	for _, c := range []struct{ publish, key, want string }{
		{"platform: MetalLB, " + office, "", "0 0 []"},
		{"platform: MetalLB", "", "30080 30443 []"},
		{"platform: GCP, scope: External, " + office, "", "30080 30443 []"},
		{office, "metallb.io/ip-allocated-from-pool", "0 0 []"},
		{office, "metallb.io/address-pool", "30080 30443 []"},
		{"platform: Cilium, nodePorts: {https: 31443}, " + office, "", "0 31443 [opens the node port 31443, which the source ranges do not guard]"},
	} {
		live := decide(t, strings.Replace(c.publish, "nodePorts: {https: 31443}, ", "", 1), nil).Full.Wanted
		live.Spec.Ports[0].NodePort, live.Spec.Ports[1].NodePort, live.Spec.AllocateLoadBalancerNodePorts = 30080, 30443, nil
		if c.key != "" {
			live.Annotations[c.key] = "a"
		}
		step := decide(t, c.publish, live).Full
		if step.Wanted != nil {
			live = step.Wanted
		}
		if got := fmt.Sprint(live.Spec.Ports[0].NodePort, live.Spec.Ports[1].NodePort, step.Widens); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestNodePortsCloseWhileTheSpecIsRefused(t *testing.T) {
	live := decide(t, "platform: MetalLB, "+office, nil).Full.Wanted
	live.Spec.Ports[0].NodePort, live.Spec.AllocateLoadBalancerNodePorts = 30080, nil
	got := decide(t, "platform: MetalLB, scope: Internal, "+office, live)
	if len(got.Refusals) == 0 || got.Held.Wanted == nil || got.Held.Wanted.Spec.Ports[0].NodePort != 0 {
		t.Errorf("got the refusals %q and %v", got.Refusals, got.Held.Wanted)
	}
}

// The stored form is in users' clusters, so this text must stay readable.
func TestRecordFormat(t *testing.T) {
	const stored = `{"version":1,"ranges":["198.51.100.0/24"],"annotations":{"example.com/acl":"a"}}`
	if record, err := service.DecodeRecord("a", []byte(stored)); err != nil || string(record.Encode()) != stored {
		t.Errorf("got %+v and %v", record, err)
	}
	for text, want := range map[string]string{`{"version":2,"ranges":{}}`: "later Portico", "{}": "damaged", `{"version":1,"ranges":7}`: "damaged"} {
		if _, err := service.DecodeRecord("a", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestOtherRangesInheritNoFurtherClients(t *testing.T) {
	const lists = beta + "aws-load-balancer-security-group-prefix-lists"
	record := service.Record{Ranges: []string{"198.51.100.0/24"}, Annotations: map[string]string{lists: "pl-1"}}
	for asked, want := range map[string]string{"": "pl-1", "198.51.100.0/24": "pl-1", "198.51.100.7/32": ""} {
		controller := &v1alpha1.IngressController{Spec: v1alpha1.IngressControllerSpec{Publish: v1alpha1.IngressPublish{
			Type: v1alpha1.PublishLoadBalancer, Platform: v1alpha1.PlatformAWSLoadBalancerController, Scope: v1alpha1.ScopeExternal,
			AllowedSourceRanges: strings.Fields(asked),
		}}}
		if got := service.Decide(service.Input{Controller: controller, Record: record}).Full.Wanted.Annotations[lists]; got != want {
			t.Errorf("with the ranges %q: got %q, want %q", asked, got, want)
		}
	}
}
