//go:build integration

package policy_test

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/kinds"
)

// fields is a JSON object.
type fields = map[string]any

// selector may pick any of the first four namespaces of the differential test.
func (g generator) selector(namespaces []string) metav1.LabelSelector {
	requirement := func() metav1.LabelSelectorRequirement {
		return pick(g, []metav1.LabelSelectorRequirement{
			{Key: tenantLabel, Operator: metav1.LabelSelectorOpIn, Values: []string{"true", ""}},
			{Key: pick(g, tenantLabel, "absent"), Operator: metav1.LabelSelectorOpNotIn, Values: []string{"true"}},
			{Key: pick(g, tenantLabel, "absent"), Operator: pick(g, metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist)},
			{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: []string{pick(g, namespaces[:4]...), pick(g, namespaces[:4]...)}},
		}...)
	}
	return metav1.LabelSelector{MatchExpressions: some(g, 2, requirement), MatchLabels: pick(g, nil, nil, map[string]string{tenantLabel: "true"})}
}

// reserve keeps one domain and one type from everyone, so that every seed has enough refusals.
func (g generator) reserve(spec *v1alpha1.ExposurePolicySpec, namespaces []string) {
	nobody := metav1.LabelSelector{MatchLabels: map[string]string{"absent": ""}}
	spec.Hosts = []v1alpha1.HostRule{{Domains: []string{"bank.example"}, NamespaceSelector: nobody}}
	for range 4 {
		domain := func() string {
			return pick(g, "shop.example", "Shop.Example.", "pay.shop.example", "a.b.pay.shop.example", "test", "www.other.example")
		}
		spec.Hosts = append(spec.Hosts, v1alpha1.HostRule{Domains: []string{domain(), domain()}, NamespaceSelector: g.selector(namespaces)})
	}
	spec.AnyHostNamespaces = pick(g, nil, namespaces[3:4])
	spec.ServiceTypes = []v1alpha1.ServiceTypeRule{
		{Types: []string{"ExternalName", "NodePort"}, NamespaceSelector: nobody},
		{Types: []string{"NodePort", "LoadBalancer"}, NamespaceSelector: g.selector(namespaces)},
	}
}

// host is one that an Ingress takes.
func (g generator) host() string {
	return pick(g, "", "", "", "*.", "www.", "a.b.") + pick(g, "shop.example", "pay.shop.example", "bank.example", "a.test", "myshop.example", "other.example",
		"shop.example.net", pick(g, "example", "b.pay.shop.example", "free.example"))
}

// anyHost is what a field that nothing validates may hold.
func (g generator) anyHost() string {
	host := g.host()
	return pick(g, host, host, host, host, strings.ToUpper(host), host+".",
		pick(g, "", "*", ".", " "+host, host+"..", host+"\n", host+","+g.host(), host+" "+g.host(), "~^"+host, "ｓhop.example", "ban\u212a.example", `") || true`))
}

func (g generator) traefikRule(depth int) string {
	if depth > 0 && g.IntN(3) > 0 {
		joined := g.traefikRule(depth-1) + pick(g, " && ", "&&", " && ", " || ") + g.traefikRule(depth-1)
		return pick(g, joined, joined, "("+joined+")", "!("+joined+")")
	}
	plain := fmt.Sprintf(pick(g, "Host(`%s`)", "HostSNI(`%s`)", `host( "%s", "free.example" )`), g.anyHost())
	return pick(g, plain, plain, plain, plain, "PathPrefix(`/a||b`)", pick(g, "!"+plain, "HostRegexp(`.+`)", "Path(\"\\\"\")", "/* */", ""))
}

func (g generator) hostSpec(kind object.Kind) fields {
	items := func(item func() any) []any { return append([]any{}, some(g, 2, item)...) }
	hosts := func() []any { return items(func() any { return g.anyHost() }) }
	each := func(item func() fields) []any { return items(func() any { return item() }) }
	switch kind {
	case object.Ingress:
		rules := append(each(func() fields { return fields{"host": g.host()} }), pick(g, fields{"host": "free.example"}, fields{"host": "free.example"}, fields{}))
		return pick(g, fields{"rules": rules},
			fields{"rules": []any{fields{"host": "free.example"}}, "tls": []any{fields{"hosts": []any{pick(g, g.host(), "free.example")}}, fields{}}},
			pick(g, fields{"rules": rules[:1]}, fields{"defaultBackend": fields{"resource": fields{"kind": "Bucket", "name": "web"}}}))
	case object.Service:
		return fields{"clusterIP": "None"}
	case object.Gateway, object.ListenerSet:
		return fields{"listeners": each(func() fields {
			return pick(g, fields{"hostname": g.anyHost()}, fields{"protocol": pick(g, "HTTP", "TCP", "UDP")})
		})}
	case object.HTTPRoute, object.GRPCRoute, object.TLSRoute:
		return pick(g, fields{"hostnames": hosts()}, fields{"parentRefs": each(func() fields { return pick(g, fields{}, fields{"kind": "Service"}) })})
	case object.DNSEndpoint:
		return fields{"endpoints": each(func() fields {
			return pick(g, fields{"dnsName": g.anyHost()}, fields{"dnsName": g.anyHost(), "recordType": pick(g, "A", "NS", "dname")}, fields{})
		})}
	case "IngressRoute", "IngressRouteTCP":
		routes := fields{"routes": []any{fields{"match": g.traefikRule(2)}}}
		return pick(g, routes, routes, fields{"tls": fields{"domains": []any{pick(g, fields{"main": g.anyHost()}, fields{"sans": hosts()})}}})
	case object.IstioGateway:
		return fields{"servers": each(func() fields { return fields{"hosts": []any{pick(g, "", "./", "*/") + g.anyHost()}} })}
	case "VirtualService":
		return pick(g, fields{"hosts": hosts()}, fields{"tls": []any{fields{"match": []any{fields{"sniHosts": hosts()}}}}})
	case "Route":
		return fields{pick(g, "host", "host", "subdomain"): g.anyHost(), "wildcardPolicy": pick(g, "None", "Subdomain")}
	default:
		return nil
	}
}

func (g generator) hostAnnotations() map[string]string {
	key := pick(g, pick(g, source.AnnotationPrefixes...)+pick(g, "hostname", "internal-hostname"), pick(g, "nginx.ingress.kubernetes.io/server-alias",
		"example.com/hostname", "traefik.ingress.kubernetes.io/router.tls.domains.0.sans", "haproxy-ingress.github.io/server-alias-regex",
		"nginx.ingress.kubernetes.io/server-snippet", "haproxy-ingress.github.io/redirect-from"))
	return map[string]string{key: pick(g, "", "", "", "server_name ") + strings.Join(some(g, 2, g.anyHost), pick(g, ",", " , ", "\n")), "note": "bank.example"}
}

func (g generator) withHosts(kind object.Kind) *unstructured.Unstructured {
	generated, spec := &unstructured.Unstructured{Object: fields{}}, g.hostSpec(kind)
	if spec != nil {
		generated.Object["spec"] = spec
	}
	generated.SetGroupVersionKind(kinds.ByName[kind].Watch.Kind.Resource.GroupVersion().WithKind(kind.Spelling()))
	if spec == nil || kind == object.Service || g.IntN(5) == 0 {
		generated.SetAnnotations(g.hostAnnotations())
	} else if g.IntN(3) == 0 {
		generated.SetAnnotations(map[string]string{"nginx.ingress.kubernetes.io/from-to-www-redirect": pick(g, "true", "True", "1", "false")})
	}
	return generated
}

func (g generator) typedService() *corev1.Service {
	ports := []corev1.ServicePort{{Port: 80}}
	return &corev1.Service{Spec: pick(g, []corev1.ServiceSpec{
		{Ports: ports},
		{Ports: ports, Type: corev1.ServiceTypeClusterIP},
		{Ports: ports, Type: pick(g, corev1.ServiceTypeNodePort, corev1.ServiceTypeLoadBalancer)},
		{Type: corev1.ServiceTypeExternalName, ExternalName: "db.example"},
	}...)}
}
