package topology_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/source"
)

func describe(entry *source.EntryPoint) string {
	words := []string{entry.Engine.Title}
	for _, one := range entry.Workloads {
		words = append(words, one.Ref.Name+"="+one.Program())
	}
	for _, one := range entry.Balancers {
		words = append(words, "behind:"+one.Service.Name)
	}
	for _, port := range entry.HostPorts {
		words = append(words, fmt.Sprint("host:", port.HostPort))
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

func TestAControllerIsKnownByItsWorkload(t *testing.T) {
	inside, outside := balancer("inside", "a", "{ip: 10.0.0.1}", "", web), balancer("outside", "a", "{ip: 203.0.113.1}", "", web)
	traefikWith := func(fields string) string { return workload("DaemonSet", "a", "image: "+traefikImage+", "+fields, "") }
	for name, test := range map[string]struct {
		objects []string
		want    string
	}{
		"any controller value": {
			[]string{class("k8s.io/internal"), nginx("a", "--controller-class, k8s.io/internal"), nginx("b"), inside},
			"ingress-nginx a=ingress-nginx behind:inside",
		},
		"two Services":                    {[]string{class(standard), nginx("a"), outside, inside}, "ingress-nginx a=ingress-nginx behind:inside behind:outside"},
		"two Services without a workload": {[]string{class(standard), outside, inside}, "ingress-nginx behind:inside behind:outside"},
		"a Service for metrics": {
			[]string{class(standard), nginx("a"), inside, balancer("metrics", "a", "", "", "ports: [{port: 80, targetPort: 10254}]")},
			"ingress-nginx a=ingress-nginx behind:inside",
		},
		"two releases": {
			[]string{class(standard), nginx("a"), nginx("b", "--ingress-class=other"), inside, balancer("other", "b", "", "", "ports: [{port: 8, targetPort: http}]")},
			"ingress-nginx a=ingress-nginx b=ingress-nginx behind:inside behind:other",
		},
		"a release for another namespace": {
			[]string{class(standard), nginx("a"), nginx("b", "--watch-namespace=$(POD_NAMESPACE)"), inside, balancer("other", "b", "", "", web)},
			"ingress-nginx a=ingress-nginx behind:inside",
		},
		"host ports": {
			[]string{class(traefik), traefikWith("args: [--providers.kubernetesIngress], ports: [{containerPort: 8000, hostPort: 80}, {containerPort: 9100}]")},
			"Traefik a=Traefik host:80",
		},
		"host network, and options in variables": {
			[]string{class(traefik), workload("DaemonSet", "a", "image: "+traefikImage+
				`, env: [{name: TRAEFIK_PROVIDERS_KUBERNETESINGRESS, value: "true"}, {name: TRAEFIK_ENTRYPOINTS_WEB_ADDRESS, value: ":81"}]`, "hostNetwork: true")},
			"Traefik a=Traefik host:81",
		},
		"Traefik for another class": {[]string{class(traefik), traefikWith("args: [--providers.kubernetesingress.ingressclass=other]")}, "Traefik"},
		"Traefik on nginx's class":  {[]string{class(standard), traefikWith("args: [--providers.kubernetesingressnginx]")}, "Traefik a=Traefik"},
		"another program": {
			[]string{class("example.org/proxy"), workload("Deployment", "a", "image: registry.example/proxy:1", ""), inside, outside},
			"a=proxy behind:inside behind:outside",
		},
		"an IngressController beside the release that it replaces": {
			[]string{
				class(standard), nginx("a"), outside,
				`{apiVersion: portico.dev/v1alpha1, kind: IngressController, metadata: {name: web},
  spec: {namespace: edge, engine: Traefik, adoptClass: true, publish: {type: HostNetwork}}}`,
			},
			"Traefik portico-web=Traefik a=ingress-nginx behind:outside host:80 host:443 host:10254",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := describe(build(t, append(test.objects, app("10.0.0.1", ""))...).Name(host).Claims[0].EntryPoint); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestAWorkloadHasItsSettings(t *testing.T) {
	objects := []string{nginx("a", "--configmap=$(POD_NAMESPACE)/settings")}
	if got := build(t, objects...).Classes.Workloads[0]; got.Unseen == nil {
		t.Error("a ConfigMap that is not in the files passes for an empty one")
	}
	got := build(t, append(objects, settings(`use-proxy-protocol: "true"`))...).Classes.Workloads[0]
	if got.Unseen != nil || got.Settings["use-proxy-protocol"] != "true" || !got.Listeners[0].ProxyProtocol {
		t.Errorf("got %+v", got)
	}
}

func TestAControllerOnHostPortsNeedsNoRoute(t *testing.T) {
	entries := build(t, workload("DaemonSet", "a", "image: "+traefikImage+", ports: [{containerPort: 8000, hostPort: 80}]", ""),
		workload("DaemonSet", "exporter", "image: exporter, ports: [{containerPort: 9100}]", "hostNetwork: true")).EntryPoints
	if len(entries) != 1 || describe(entries[0]) != "Traefik a=Traefik host:80" {
		t.Errorf("got %+v", entries)
	}
}
