//go:build integration

package ingress

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/test/fixtures/harness"
)

func strangers(s *sandbox) {
	theirs := harness.LoadBalancer(s.name, "portico-strangers", "theirs.example.com")
	s.Put(theirs, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: s.name, Name: "portico-strangers"}},
		&networkingv1.IngressClass{ObjectMeta: metav1.ObjectMeta{Name: s.name}, Spec: networkingv1.IngressClassSpec{Controller: "example.com/other"}})
	version := read[corev1.Service](s, s.name, theirs.Name).ResourceVersion
	w := s.open(s.name, spec{Publish: v1alpha1.IngressPublish{AllowedSourceRanges: []string{"198.51.100.0/24"}}})
	w.wait("Ready=False/NotOurs", "publish.adoptService", "adoptClass", "ServiceAccount strangers/portico-strangers")
	s.wantAbsent(&appsv1.Deployment{}, s.name, "portico-strangers")
	controller := w.controller()
	s.Delete(controller)
	s.WaitGone(controller)
	s.want("their Service", w.liveService().ResourceVersion, version)
	read[networkingv1.IngressClass](s, "", s.name)
	read[corev1.ServiceAccount](s, s.name, "portico-strangers")

	// What belongs to another IngressController is not taken even when asked.
	s.open("holder", spec{Engine: v1alpha1.EngineIngressNGINX, ServeWithoutClass: true})
	s.open("rival", spec{ClassName: "holder", AdoptClass: true, Publish: v1alpha1.IngressPublish{ServiceName: "portico-holder", AdoptService: true}}).
		wait("Ready=False/NotOurs", "IngressClass holder belongs to the IngressController holder", "Service strangers/portico-holder belongs")
	s.open("classless", spec{Engine: v1alpha1.EngineIngressNGINX, ServeWithoutClass: true}).wait("Ready=False/InvalidSpec", "holder already serves")
}

func leavingNginx(s *sandbox) {
	const deny, address = routing.NginxPrefix + "configuration-snippet", "192.0.2.80"
	chart := harness.LoadBalancer(s.name, "ingress-nginx-controller", "edge.example.com", address)
	chart.Annotations[corev1.AnnotationLoadBalancerSourceRangesKey] = "198.51.100.0/24, 203.0.113.0/24"
	chart.Spec.Selector, chart.Spec.LoadBalancerIP = map[string]string{"app.kubernetes.io/instance": "ingress-nginx"}, address
	chart.Spec.Ports = []corev1.ServicePort{
		{Name: "http", Port: 80, TargetPort: intstr.FromString("http")},
		{Name: "https", Port: 443, TargetPort: intstr.FromString("https")},
		{Name: "22-tcp", Port: 22, TargetPort: intstr.FromString("22-tcp")},
	}
	s.Put(chart, &networkingv1.IngressClass{
		ObjectMeta: metav1.ObjectMeta{Name: "nginx"}, Spec: networkingv1.IngressClassSpec{Controller: "k8s.io/ingress-nginx"},
	})
	admin := s.putIngress("admin", "nginx", map[string]string{deny: "203.0.113.9/32"})
	s.putIngress("shop", "nginx", map[string]string{routing.NginxPrefix + "whitelist-source-range": "198.51.100.0/24"})
	original := read[corev1.Service](s, s.name, chart.Name)

	w := s.open(s.name, spec{
		Engine: v1alpha1.EngineIngressNGINX, ClassName: "nginx", ControllerName: "k8s.io/ingress-nginx", AdoptClass: true,
		Config:  map[string]string{"block-cidrs": "198.18.0.0/15"},
		Publish: v1alpha1.IngressPublish{ServiceName: chart.Name, AdoptService: true},
	})
	unchanged := func() {
		s.Helper()
		now := w.liveService()
		s.want("the Service", []any{now.UID, allocations(now), now.Spec.LoadBalancerIP, now.Spec.ExternalTrafficPolicy},
			[]any{original.UID, allocations(original), address, original.Spec.ExternalTrafficPolicy})
		for key, value := range original.Annotations {
			s.want(key, now.Annotations[key], value)
		}
		s.want("the class", read[networkingv1.IngressClass](s, "", "nginx").Spec.Controller, "k8s.io/ingress-nginx")
	}
	w.wait("Ready=False/CannotPublish", "22/TCP")
	w.edit(func(spec *spec) {
		spec.TCP = []v1alpha1.StreamPort{{Port: 22, Service: v1alpha1.StreamBackend{Namespace: "git", Name: "ssh", Port: 2222}}}
	})
	w.wait("Progressing=True/AwaitingPods")
	s.want("the selector before a pod serves", w.liveService().Spec.Selector, chart.Spec.Selector)
	w.rollOut()
	w.wait("Ready=True")
	s.want("the selector", w.liveService().Spec.Selector, w.deployment().Spec.Selector.MatchLabels)
	s.want("ranges", w.controller().Status.AllowedSourceRanges, "[198.51.100.0/24 203.0.113.0/24]")
	s.waitIngress("shop", address)
	unchanged()

	w.edit(func(spec *spec) { spec.Engine, spec.Config = v1alpha1.EngineTraefik, nil })
	w.wait("Ready=False/AccessControlIgnored", `["leaving-nginx/admin:configuration-snippet"]`, "block-cidrs")
	s.Command("plan").Want(s, 2, "leaving-nginx/admin")
	s.want("the engine in force", w.controller().Status.Serving.Engine, v1alpha1.EngineIngressNGINX)
	s.want("the image is nginx's", strings.Contains(w.deployment().Spec.Template.Spec.Containers[0].Image, "ingress-nginx"), true)

	s.Delete(admin)
	w.edit(func(spec *spec) { spec.AcceptIgnoredAnnotations = []string{"block-cidrs"} })
	w.wait("Progressing=True/RollingOut")
	container := w.deployment().Spec.Template.Spec.Containers[0]
	s.want("compatibility mode", slices.Contains(container.Args, "--providers.kubernetesingressnginx.ingressclass=nginx"), true)
	s.want("what is left of nginx", []any{container.Lifecycle, container.Env, container.SecurityContext.Capabilities.Add}, "[nil [] []]")
	oldRole := read[rbacv1.ClusterRole](s, "", "portico:ingress:leaving-nginx:ingressnginx") // The old pods still need it.
	w.rollOut()
	w.wait("Ready=True")
	s.WaitGone(oldRole)
	s.wantAbsent(&corev1.ConfigMap{}, s.name, "portico-leaving-nginx")
	s.want("retired", harness.HasCondition(w.controller().Status.Conditions, "EngineRetired"), false)
	unchanged()

	// Later Ingresses are told, and hold nothing up.
	s.WaitEvent(s.putIngress("late", "nginx", map[string]string{deny: "203.0.113.9/32"}), "AccessControlIgnored", deny)
	s.waitIngress("late", address)

	w.edit(func(spec *spec) { spec.NginxCompatibility, spec.ControllerName = new(false), "" })
	w.wait("Ready=False/AccessControlIgnored", `"leaving-nginx/shop:whitelist-source-range"`)
	w.edit(func(spec *spec) {
		spec.AcceptIgnoredAnnotations = []string{deny, routing.NginxPrefix + "whitelist-source-range"}
		spec.AcceptDifferences = []string{"default-backend:breaks:health-check-path"}
	})
	w.wait("Ready=False/RecreateRequired", "IngressClass nginx")
	unchanged()
	w.edit(func(spec *spec) { spec.Publish.Recreate = v1alpha1.RecreateWhenNeeded })
	s.want("the class", read[networkingv1.IngressClass](s, "", "nginx").Spec.Controller, "traefik.io/ingress-controller")
}
