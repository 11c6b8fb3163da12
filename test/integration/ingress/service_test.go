//go:build integration

package ingress

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/platform"
	"github.com/portico-k8s/portico/test/fixtures/harness"
)

// platforms shows that the schema and the table agree, and that the server takes each row's Service.
func platforms(s *sandbox) {
	for _, row := range platform.All {
		name := strings.ToLower(string(row.Name))
		publish := v1alpha1.IngressPublish{Platform: row.Name}
		err := s.Client.Create(s.Context(), &v1alpha1.IngressController{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec{Publish: publish}},
			client.DryRunAll)
		s.want(name+" requires a scope", err != nil, len(row.Scopes) > 0)
		if len(row.Scopes) > 0 {
			publish.Scope = v1alpha1.ScopeInternal
		}
		if row.AddressFor(publish.Scope) != nil {
			publish.Addresses = []string{"192.0.2.80"}
		}
		w := s.open(name, spec{Publish: publish})
		w.wait("Degraded=False")
		s.want(name+"'s scope", w.controller().Status.Scope, publish.Scope)
		if len(publish.Addresses) > 0 {
			w.provision(corev1.LoadBalancerIngress{IP: "192.0.2.99"})
			w.wait("LoadBalancerReady=False/AddressNotAssigned", "192.0.2.80")
		}
	}
}

func scope(s *sandbox) {
	const office = "198.51.100.0/24"
	azure := s.open("in-place", spec{Publish: v1alpha1.IngressPublish{Platform: v1alpha1.PlatformAzure, Scope: v1alpha1.ScopeInternal}})
	uid := azure.liveService().UID
	s.operator.Kill()
	azure.editOnly(func(spec *spec) { spec.Publish.Scope = v1alpha1.ScopeExternal })
	s.Command("plan").Want(s, 2, "scope: Internal -> External", "WIDENS ACCESS: the scope becomes External")
	s.operator.Start()
	azure.wait("RecreateRequired=False")
	s.want("scope", azure.controller().Status.Scope, v1alpha1.ScopeExternal)
	s.want("the Service", azure.liveService().UID, uid)
	s.WaitEvent(azure.controller(), "AccessWidened", "External")

	aws := s.open("recreated", spec{Publish: v1alpha1.IngressPublish{Platform: v1alpha1.PlatformAWS, Scope: v1alpha1.ScopeExternal}})
	before := aws.byHand(func(service *corev1.Service) {
		service.Spec.LoadBalancerSourceRanges, service.Finalizers = []string{office}, append(service.Finalizers, theirFinalizer)
	})
	aws.edit(func(spec *spec) {
		spec.Publish.Scope, spec.Publish.AllowedSourceRanges = v1alpha1.ScopeInternal, []string{"0.0.0.0/0"}
	})
	aws.wait("RecreateRequired=True", "stops all traffic", "address")
	s.want("the scope in force", aws.controller().Status.Scope, v1alpha1.ScopeExternal)
	s.want("the Service, while it is still external", aws.liveService().ResourceVersion, before.ResourceVersion)

	s.operator.Kill()
	aws.editOnly(func(spec *spec) {
		spec.Publish.Recreate, spec.Publish.AllowedSourceRanges = v1alpha1.RecreateWhenNeeded, nil
	})
	s.Command("plan").Want(s, 2, "! recreate Service scope/portico-recreated", "RECREATES")
	s.Command("plan", "-o", "json").Want(s, 2, `"recreates": true`)
	s.operator.Start()
	aws.wait("Progressing=True/ServiceTerminating", "load-balancer-cleanup")

	// The operator dies between the deletion and the creation.
	s.operator.Kill()
	aws.byHand(func(service *corev1.Service) { service.Finalizers = nil })
	s.WaitGone(before)
	s.operator.Start()
	aws.waitStatus(func(status *v1alpha1.IngressControllerStatus) bool { return status.Scope == v1alpha1.ScopeInternal })
	after := aws.liveService()
	s.want("ranges", after.Spec.LoadBalancerSourceRanges, []string{office})
	s.want("allocations", allocations(after), allocations(before))

	aws.edit(func(spec *spec) { spec.Publish.LoadBalancerClass = "not a class" })
	aws.wait("Degraded=True/WriteFailed", "its successor would be refused", "loadBalancerClass")
	s.want("the Service that nothing could replace", aws.liveService().UID, after.UID)
}

func allocations(service *corev1.Service) string {
	text := fmt.Sprint(service.Spec.ClusterIPs, service.Spec.HealthCheckNodePort)
	for _, port := range service.Spec.Ports {
		text += fmt.Sprintf(" %d:%d", port.Port, port.NodePort)
	}
	return text
}

func takenAllocations(s *sandbox) {
	w := s.open(s.name, spec{})
	before := w.byHand(func(service *corev1.Service) { service.Spec.LoadBalancerSourceRanges = []string{"198.51.100.0/24"} })
	w.waitStatus(func(status *v1alpha1.IngressControllerStatus) bool { return len(status.AllowedSourceRanges) > 0 })
	s.operator.Kill()
	s.Delete(w.byHand(func(service *corev1.Service) { service.Finalizers = nil }))
	s.Put(&corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: s.name, Name: "squatter"}, Spec: corev1.ServiceSpec{
		Type: corev1.ServiceTypeNodePort, Ports: before.Spec.Ports[:1],
	}})
	s.operator.Start()
	s.WaitEvent(w.controller(), "AllocationsChanged", "already allocated")
	s.want("ranges", w.liveService().Spec.LoadBalancerSourceRanges, before.Spec.LoadBalancerSourceRanges)
}

// pruned also shows that the server lets node ports go, and that the chart's rights suffice for the record.
func pruned(s *sandbox) {
	const office = "198.51.100.0/24"
	asked := spec{Publish: v1alpha1.IngressPublish{Platform: v1alpha1.PlatformMetalLB}}
	closed := func(service *corev1.Service) bool {
		return !slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return port.NodePort != 0 })
	}
	w := s.open(s.name, asked)
	s.want("no node ports without an allow-list", closed(w.liveService()), false)
	w.byHand(func(service *corev1.Service) { service.Spec.LoadBalancerSourceRanges = []string{"10.0.0.0/8"} })
	w.waitService(closed)
	w.wait("SourceRangesEnforced=True")

	s.operator.Kill()
	before := w.byHand(func(service *corev1.Service) { service.Spec.LoadBalancerSourceRanges = []string{office} })
	controller := w.controller()
	s.Delete(before)
	s.Delete(controller)
	s.operator.Start()
	s.WaitGone(controller)
	s.WaitGone(before)

	after := s.open(s.name, asked).liveService()
	s.want("the new Service's ranges, and whether it is without node ports", []any{rangesOf(after), closed(after)}, []any{[]string{office}, true})
}

func refusals(s *sandbox) {
	// Nothing is made of a spec that cannot be met in full.
	open := s.open("unguarded", spec{Publish: v1alpha1.IngressPublish{Type: v1alpha1.PublishNodePort, AllowedSourceRanges: []string{"198.51.100.0/24"}}})
	open.wait("Degraded=True/CannotPublish", "allowedSourceRanges", "NodePort")
	s.wantAbsent(&corev1.Service{}, s.name, "portico-unguarded")
	s.wantAbsent(&appsv1.Deployment{}, s.name, "portico-unguarded")

	// What runs stays as it is, but a narrower allow-list still gets through.
	w := s.open(s.name, spec{})
	generation := w.deployment().Generation
	w.edit(func(spec *spec) {
		spec.Config, spec.Image = map[string]string{"providers.kubernetesIngress.ingressClass": "other"}, "example.com/new"
		spec.Publish.AllowedSourceRanges = []string{"198.51.100.0/24"}
	})
	w.wait("Ready=False/InvalidSpec", "providers.kubernetesIngress.ingressClass")
	s.want("the Deployment's generation", w.deployment().Generation, generation)
	s.want("ranges", w.liveService().Spec.LoadBalancerSourceRanges, "[198.51.100.0/24]")
	s.Command("plan").Want(s, 2, "! InvalidSpec", "! CannotPublish")

	w.edit(func(spec *spec) {
		spec.Config, spec.PodTemplate = nil, &runtime.RawExtension{Raw: []byte(`{"spec":{"dnsPolicy":"Sometimes"}}`)}
	})
	w.wait("Degraded=True/WriteFailed", "Deployment", "dnsPolicy")
}

func schema(s *sandbox) {
	w := s.open(s.name, spec{})
	for patch, fragment := range map[string]string{
		`{"namespace":"other"}`:                              "immutable",
		`{"publish":{"type":"NodePort"}}`:                    "immutable",
		`{"publish":{"platform":"MetalLB"}}`:                 "immutable",
		`{"publish":{"serviceName":"other"}}`:                "immutable",
		`{"publish":{"allowedSourceRanges":[]}}`:             "at least 1",
		`{"publish":{"allowedSourceRanges":["192.0.2.1"]}}`:  "must be a network",
		`{"engine":"IngressNGINX","gatewayAPI":true}`:        "needs engine Traefik",
		`{"nginxFlags":{"enable-ssl-passthrough":"true"}}`:   "need engine IngressNGINX",
		`{"controllerName":"portico.dev/ingress-internal"}`:  "Portico's own",
		`{"autoscaling":{"minReplicas":3,"maxReplicas":2}}`:  "must not exceed",
		`{"publish":{"proxyProtocol":{"trustedRanges":[]}}}`: "at least 1",

		`{"workload":"DaemonSet","replicas":3}`:                    "remove replicas",
		`{"workload":"DaemonSet","autoscaling":{"maxReplicas":3}}`: "remove autoscaling",
		`{"watchNamespace":"a","namespaceSelector":{}}`:            "not both",
		`{"trustedProxies":["192.0.2.1"]}`:                         "must be a network",
		`{"tls":{"minVersion":"1.4"}}`:                             "Unsupported value",
		`{"tls":{"hsts":{"maxAge":"-1h"}}}`:                        "at least 1s",
		`{"http":{"maxBodySize":"8m"}}`:                            "is written 8Mi",
		`{"http":{"maxBodySize":-1}}`:                              "number of bytes",
		`{"http":{"readTimeout":"0s"}}`:                            "from 1s",
	} {
		err := s.Client.Patch(s.Context(), w.controller(), client.RawPatch("application/merge-patch+json", []byte(`{"spec":`+patch+`}`)))
		if err == nil || !strings.Contains(err.Error(), fragment) {
			s.Errorf("%s: got %v, want %q", patch, err, fragment)
		}
	}
	harness.Command(s, "", "plan", "-f", "../../../examples/ingress", "--state-dir", s.TempDir()).
		Want(s, 2, "+ create   Service ingress/portico-public", "WIDENS ACCESS: a new way in", "IngressController internal (Traefik)")
}
