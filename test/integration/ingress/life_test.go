//go:build integration

package ingress

import (
	"errors"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func life(s *sandbox) {
	w := s.open(s.name, spec{DefaultClass: true})
	s.putIngress("ours", s.name, nil)
	s.putIngress("theirs", "other", nil)
	w.wait("Available=False/NoPodAvailable")
	w.rollOut()
	w.wait("Ready=False/LoadBalancerPending")
	s.Put(&corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: s.name, Name: "failure"},
		InvolvedObject: corev1.ObjectReference{Namespace: s.name, UID: w.liveService().UID},
		Type:           corev1.EventTypeWarning, Reason: "SyncLoadBalancerFailed", Message: "quota exceeded",
	})
	w.edit(func(spec *spec) { spec.Domain = "apps.example.com" })
	w.wait("Degraded=True/LoadBalancerFailed", "quota exceeded")
	w.provision(corev1.LoadBalancerIngress{Hostname: "lb.example.com"})
	w.wait("Ready=True")
	s.waitIngress("ours", "lb.example.com")
	s.waitIngress("theirs")
	s.want("default class", read[networkingv1.IngressClass](s, "", s.name).Annotations[networkingv1.AnnotationIsDefaultIngressClass], "true")

	// An edit by hand is undone where it touches Portico's fields, and only there.
	edited := w.deployment()
	image := edited.Spec.Template.Spec.Containers[0].Image
	edited.Spec.Template.Spec.Containers[0].Image, edited.Spec.Template.Annotations["example.com/restarted"] = "example.com/other", "now"
	harness.Must(s, s.Client.Update(s.Context(), edited))
	w.waitStatus(func(*v1alpha1.IngressControllerStatus) bool {
		return w.deployment().Spec.Template.Spec.Containers[0].Image == image
	})
	s.want("another's annotation", w.deployment().Spec.Template.Annotations["example.com/restarted"], "now")

	w.edit(func(spec *spec) {
		spec.DefaultClass, spec.Replicas = false, new(int32(5))
	})
	s.want("default class", read[networkingv1.IngressClass](s, "", s.name).Annotations[networkingv1.AnnotationIsDefaultIngressClass], "")
	w.edit(func(spec *spec) { spec.Autoscaling = &v1alpha1.IngressAutoscaling{MaxReplicas: 9} })
	s.want("replicas once the autoscaler takes over", *w.deployment().Spec.Replicas, 5)
	s.want("autoscaler", read[autoscalingv2.HorizontalPodAutoscaler](s, s.name, "portico-life").Spec.MaxReplicas, 9)
	w.edit(func(spec *spec) { spec.Autoscaling = nil })
	s.wantAbsent(&autoscalingv2.HorizontalPodAutoscaler{}, s.name, "portico-life")

	// The provider's finalizer is neither removed nor waited for. The class outlasts the pods.
	w.byHand(func(service *corev1.Service) {
		service.Finalizers = []string{"service.kubernetes.io/load-balancer-cleanup"}
	})
	pod := w.runPod("draining", "")
	controller, deployment := w.controller(), w.deployment()
	s.Delete(controller)
	s.WaitGone(deployment)
	s.want("the Service is closed first", w.liveService().DeletionTimestamp != nil, true)
	read[networkingv1.IngressClass](s, "", s.name)
	s.Delete(pod)
	s.WaitGone(controller)
	s.want("finalizers", w.liveService().Finalizers, "[service.kubernetes.io/load-balancer-cleanup]")
	s.waitIngress("ours")
	s.wantAbsent(&networkingv1.IngressClass{}, "", s.name)
	s.wantAbsent(&policyv1.PodDisruptionBudget{}, s.name, "portico-life")
	s.wantAbsent(&corev1.ServiceAccount{}, s.name, "portico-life")
	s.wantAbsent(&rbacv1.ClusterRole{}, "", "portico:ingress:life:traefik")
	s.wantAbsent(&rbacv1.ClusterRoleBinding{}, "", "portico:ingress:life:traefik")
}

// runPod makes a ready pod from the Deployment's template, which shows that the namespace's policy admits it.
func (w *subject) runPod(name, node string) *corev1.Pod {
	w.Helper()
	template := w.deployment().Spec.Template
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: w.name, Name: name, Labels: template.Labels}, Spec: template.Spec}
	pod.Spec.NodeName = node
	harness.Must(w, w.Client.Create(w.Context(), pod))
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	harness.Must(w, w.Client.Status().Update(w.Context(), pod))
	return pod
}

// everything uses most of the spec, so that each default that the server adds has its chance to look like drift.
func everything(engine v1alpha1.IngressEngine) spec {
	backend := v1alpha1.StreamBackend{Namespace: "apps", Name: "git", Port: 22}
	return spec{
		Engine: engine, DefaultCertificate: &v1alpha1.CertificateRef{Name: "wildcard"},
		TCP: []v1alpha1.StreamPort{{Port: 53, Service: backend, SendProxyProtocol: true}}, UDP: []v1alpha1.StreamPort{{Port: 53, Service: backend}},
		Autoscaling: &v1alpha1.IngressAutoscaling{MaxReplicas: 4, CPUPercent: 60, MemoryPercent: 70},
		Placement:   v1alpha1.IngressPlacement{Tolerations: []corev1.Toleration{{Key: "edge", Operator: corev1.TolerationOpExists}}},
		PodTemplate: &runtime.RawExtension{Raw: []byte(`{"spec":{"containers":[{"name":"controller","env":[{"name":"TZ","value":"UTC"}],
			"resources":{"limits":{"cpu":"0.5"}},"startupProbe":{"tcpSocket":{"port":80}}}]}}`)},
		Publish: v1alpha1.IngressPublish{
			Platform: v1alpha1.PlatformAWSNLB, Scope: v1alpha1.ScopeExternal, AllowedSourceRanges: []string{"198.51.100.0/24"},
			ProxyProtocol: &v1alpha1.ProxyProtocol{TrustedRanges: []string{"10.0.0.0/16"}}, IPFamilyPolicy: corev1.IPFamilyPolicyPreferDualStack,
			ExternalTrafficPolicy: corev1.ServiceExternalTrafficPolicyCluster,
			Labels:                map[string]string{"team": "edge"}, Annotations: map[string]string{"example.com/note": "two\nlines"},
		},
	}
}

func noChangeNoWrite(s *sandbox) {
	s.Put(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.name, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}}})
	const snippet = "if ($x) {\n  return 200 \"{{ .a }}: $(HOME)\";\n}\n"
	withNginx := everything(v1alpha1.EngineIngressNGINX)
	withNginx.Config = map[string]string{"server-snippet": snippet}
	subjects := []*subject{s.open("quiet-traefik", everything(v1alpha1.EngineTraefik)), s.open("quiet-nginx", withNginx)}
	for _, w := range subjects {
		w.runPod(w.id, "")
		w.rollOut()
		w.provision(corev1.LoadBalancerIngress{IP: "192.0.2.80"})
		w.wait("Ready=True")
		s.putIngress(w.id, w.id, nil)
		s.waitIngress(w.id, "192.0.2.80")
	}
	subjects[1].wait("EngineRetired=True")
	s.want("config", read[corev1.ConfigMap](s, s.name, "portico-quiet-nginx").Data["server-snippet"], snippet)
	s.Command("plan").Want(s, 0, "IngressController quiet-nginx (IngressNGINX)\n  No changes.")

	s.operator.Kill()
	before := len(s.proxy.Writes())
	s.operator.Start()
	// The operator takes one IngressController at a time, so once it has answered for a later one it has seen these.
	program.Eventually(s, func() error { return s.watching("services") })
	s.open("quiet-later", spec{Config: map[string]string{"wrong": ""}})
	for _, write := range s.proxy.Writes()[before:] {
		if !strings.Contains(write, "quiet-later") && !strings.HasSuffix(write, "/events") {
			s.Errorf("a restart caused %s", write)
		}
	}
}

func publishingTypes(s *sandbox) {
	for name, addresses := range map[string][]corev1.NodeAddress{
		"on-premises": {{Type: corev1.NodeInternalIP, Address: "192.0.2.1"}, {Type: corev1.NodeHostName, Address: "on-premises"}},
		"in-cloud":    {{Type: corev1.NodeInternalIP, Address: "10.0.0.2"}, {Type: corev1.NodeExternalIP, Address: "192.0.2.2"}},
		"idle":        {{Type: corev1.NodeInternalIP, Address: "192.0.2.3"}},
	} {
		s.Put(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: corev1.NodeStatus{Addresses: addresses}})
	}
	for _, engine := range []v1alpha1.IngressEngine{v1alpha1.EngineTraefik, v1alpha1.EngineIngressNGINX} {
		for _, kind := range []v1alpha1.PublishType{v1alpha1.PublishNodePort, v1alpha1.PublishHostNetwork, v1alpha1.PublishPrivate} {
			name := strings.ToLower(string(engine) + "-" + string(kind))
			w := s.open(name, spec{Engine: engine, Publish: v1alpha1.IngressPublish{Type: kind}})
			s.putIngress(name, name, nil)
			w.rollOut()
			s.want("hostNetwork", w.deployment().Spec.Template.Spec.HostNetwork, kind == v1alpha1.PublishHostNetwork)
			s.want("node ports", w.liveService().Spec.Ports[0].NodePort != 0, kind == v1alpha1.PublishNodePort)
			if kind == v1alpha1.PublishPrivate {
				s.waitIngress(name, w.liveService().Spec.ClusterIP)
				w.wait("Ready=True")
				continue
			}
			leaving := w.runPod(name+"-1", "on-premises")
			w.runPod(name+"-2", "in-cloud")
			s.waitIngress(name, "192.0.2.1", "192.0.2.2")
			w.wait("Ready=True")
			s.Delete(leaving)
			s.waitIngress(name, "192.0.2.2")
			w.edit(func(spec *spec) { spec.Publish.Addresses = []string{"vip.example.com"} })
			s.waitIngress(name, "vip.example.com")
		}
	}
}

func missingPermission(s *sandbox) {
	w := s.open(s.name, spec{Publish: v1alpha1.IngressPublish{AllowedSourceRanges: []string{"198.51.100.0/24"}}})
	harness.Must(s, s.Grant(s.Context(), s.name, []string{"ingress"}, "services"))
	s.operator.Restart()
	w.wait("Ready=False/ReadFailed", "services", "forbidden")
	s.want("remembered ranges", w.controller().Status.AllowedSourceRanges, "[198.51.100.0/24]")

	controller := w.controller()
	s.Delete(controller)
	w.editOnly(func(spec *spec) { spec.DeletionPolicy = v1alpha1.DeletionPolicyRetain })
	s.WaitGone(controller)
	w.liveService()
	w.deployment()

	// What was retained belongs to the next IngressController of that name.
	harness.Must(s, s.Grant(s.Context(), s.name, []string{"ingress"}))
	w = s.open(s.name, spec{})
	w.wait("Degraded=False")
	s.want("ranges", w.controller().Status.AllowedSourceRanges, "[198.51.100.0/24]")

	// With Delete too, a clean-up that cannot work is retried, and lets go in the end.
	harness.Must(s, s.Grant(s.Context(), s.name, []string{"ingress"}, "services"))
	w.edit(func(spec *spec) { spec.Domain = "apps.example.com" })
	w.wait("Ready=False/ReadFailed")
	controller = w.controller()
	s.Delete(controller)
	refusals := func() int { return s.proxy.Forbidden("services") + s.proxy.Forbidden(w.service.Name) }
	before := refusals()
	program.Eventually(s, func() error {
		if refusals() < before+3 {
			return errors.New("the operator does not try the clean-up again")
		}
		return nil
	})
	s.want("the finalizers while the clean-up is retried", w.controller().Finalizers, []string{v1alpha1.IngressFinalizer})
	s.want("the log says that it gave up", strings.Contains(s.operator.Output(), "CleanUpFailed"), false)
	s.WaitGone(controller)
	s.want("the log names what is left", strings.Contains(s.operator.Output(), "CleanUpFailed"), true)
}

func gatewayAPI(s *sandbox) {
	w := s.open(s.name, spec{GatewayAPI: true})
	w.wait("Degraded=True/GatewayAPIIncomplete", "GatewayClass", "HTTPRoute")
	read[appsv1.Deployment](s, s.name, "portico-"+s.name) // Ingresses are served meanwhile.
	s.InstallGatewayAPI(s, "gatewayclasses", "gateways", "httproutes", "grpcroutes", "tlsroutes", "backendtlspolicies", "referencegrants")
	w.wait("Degraded=False")
	class := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "gateway.networking.k8s.io/v1", Kind: "GatewayClass"}}
	harness.Must(s, s.Client.Get(s.Context(), client.ObjectKey{Name: s.name}, class))

	w.edit(func(spec *spec) { spec.GatewayAPI = false })
	rules := read[rbacv1.ClusterRole](s, "", "portico:ingress:gateway-api:traefik").Rules
	s.want("rights to Gateways", slices.ContainsFunc(rules, func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.Resources, "gateways") }), false)
	w.rollOut()
	s.WaitGone(class)
}
