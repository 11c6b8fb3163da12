package externaldns

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/migrate"
	"github.com/portico-k8s/portico/internal/source"
)

var sourceKinds = map[string][]v1alpha1.SourceKind{
	"ingress": {"Ingress"}, "service": {"Service"}, "node": {"Node"}, "crd": {"DNSEndpoint"},
	"gateway-httproute": {"HTTPRoute"}, "gateway-grpcroute": {"GRPCRoute"}, "gateway-tlsroute": {"TLSRoute"},
	"gateway-tcproute": {"TCPRoute"}, "gateway-udproute": {"UDPRoute"},
	"traefik-proxy": {"IngressRoute", "IngressRouteTCP"}, "openshift-route": {"Route"},
	"istio-gateway": {"Gateway.networking.istio.io"}, "istio-virtualservice": {"VirtualService"},
}

const istioSources = "istio-gateway istio-virtualservice"

// objects carries the flags that pick objects. As in Portico, the namespace and the two selectors
// apply to every source but not to a route's Gateways, and the namespace not to Nodes.
func (t *translation) objects() {
	t.kinds()
	if namespace := t.take("namespace", "select.namespaceSelector"); namespace != "" {
		t.selection.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}}
	}
	t.selection.LabelSelector = t.selector("label-filter", "select.labelSelector")
	t.selection.AnnotationSelector = t.selector("annotation-filter", "select.annotationSelector")
	switch prefix := t.text("annotation-prefix"); prefix {
	case "":
	case source.ExternalDNSPrefix, source.ExternalDNSAlphaPrefix:
		t.carry("annotation-prefix", "always read, as is external-dns's other prefix")
	default:
		t.refuse("annotation-prefix", fmt.Sprintf("Portico would not read the annotations under %q, "+
			"and would publish those under the usual prefixes", prefix))
	}
	if t.uses("ingress") {
		t.ingresses()
	}
	if slices.Contains(t.selection.Kinds, "IngressRoute") {
		t.ingressRoutes()
	}
	if t.uses("service") {
		t.services()
	}
	if t.uses(routeSources) {
		t.gateways()
	}
	if t.uses("node") {
		t.nodes()
	}
}

// annotationPrefix is the one prefix that the installation reads.
func (t *translation) annotationPrefix() string {
	if t.before("0.22.0") {
		return cmp.Or(t.text("annotation-prefix"), source.ExternalDNSAlphaPrefix)
	}
	return cmp.Or(t.text("annotation-prefix"), source.ExternalDNSPrefix)
}

// checkAnnotationSplit finds installations that keep their names apart by the two usual prefixes. Portico reads both.
// The defaults of two releases do that too, where both installations read the same kind.
func (t *translation) checkAnnotationSplit(all []*translation) {
	for _, other := range all {
		prefix := other.annotationPrefix()
		chosen := t.text("annotation-prefix") != "" || other.text("annotation-prefix") != ""
		shared := slices.ContainsFunc(t.selection.Kinds, func(kind v1alpha1.SourceKind) bool { return slices.Contains(other.selection.Kinds, kind) })
		if (chosen || shared) && t.given != nil && other.given != nil && prefix != t.annotationPrefix() &&
			(prefix == source.ExternalDNSPrefix || prefix == source.ExternalDNSAlphaPrefix) {
			t.refuse("annotation-prefix", fmt.Sprintf("Portico would also publish here the names annotated under %q for %s", prefix, other))
		}
	}
}

func (t *translation) kinds() {
	var lost []string
	for _, name := range t.list("source") {
		switch kinds, known := sourceKinds[name]; {
		case name == "traefik-proxy" && t.on("traefik-disable-new"):
			t.note(NotCarried, "traefik-disable-new", legacyTraefik)
			lost = append(lost, name+" with the old group alone")
		case known:
			t.selection.Kinds = append(t.selection.Kinds, kinds...)
			t.carry("source", "select.kinds")
		case name != "empty":
			lost = append(lost, name)
		}
	}
	switch {
	case t.unresolved("source"):
	case len(t.selection.Kinds) == 0:
		t.fail("source", "Portico reads none of %q; it reads %s", lost, strings.Join(slices.Sorted(maps.Keys(sourceKinds)), ", "))
	case len(lost) > 0:
		t.note(NotCarried, "source", "Portico does not read "+strings.Join(lost, ", ")+"; those records stay, and are no longer updated")
	}
}

// ingressRoutes keeps to those with a target annotation. The others were never published, and may not be meant to be.
func (t *translation) ingressRoutes() {
	t.selection.IngressRoutes = v1alpha1.IngressRoutesWithTarget
	t.carry("traefik-disable-legacy", "always on")
	if t.before("0.19.0") && !t.on("traefik-disable-legacy") {
		t.toDo("This release also read the group traefik.containo.us, and Portico does not. Move any such routes to traefik.io.")
	}
	if len(t.selection.IngressClasses) > 0 {
		t.note(NotCarried, "ingress-class", "it now applies to IngressRoutes too; the records of those without the class stay, and are no longer updated")
	}
}

func (t *translation) ingresses() {
	t.selection.IngressClasses = t.list("ingress-class")
	t.carry("ingress-class", "select.ingressClasses")
	if len(t.given["ingress-class"]) > 0 && len(t.selection.IngressClasses) == 0 && !t.unresolved("ingress-class") {
		t.refuse("ingress-class", "it is empty, and Portico would publish Ingresses of every class")
	}
	switch noRules, noTLS := t.on("ignore-ingress-rules-spec"), t.on("ignore-ingress-tls-spec"); {
	case noRules:
		t.selection.IngressHosts = []string{"TLS"}
		t.carry("ignore-ingress-rules-spec", "select.ingressHosts")
		if noTLS {
			t.refuse("ignore-ingress-tls-spec", "Portico cannot ignore both the rules and the TLS section, and would publish the TLS hosts")
		}
	case noTLS:
		t.selection.IngressHosts = []string{"Rules"}
		t.carry("ignore-ingress-tls-spec", "select.ingressHosts")
	}
}

func (t *translation) services() {
	// One empty value turns the whole filter off.
	if !slices.ContainsFunc(t.given["service-type-filter"], migrate.Value.Empty) {
		t.selection.ServiceTypes = t.list("service-type-filter")
		t.carry("service-type-filter", "select.serviceTypes")
	}
	t.selection.ClusterIPs = v1alpha1.ClusterIPsInternalHostname
	if t.on("publish-internal-services") {
		t.selection.ClusterIPs = v1alpha1.ClusterIPsAll
	}
	t.carry("publish-internal-services", "select.clusterIPs")
}

func (t *translation) gateways() {
	gateway := v1alpha1.GatewayRef{Namespace: t.take("gateway-namespace", "select.gateways"), Name: t.take("gateway-name", "select.gateways")}
	if gateway != (v1alpha1.GatewayRef{}) {
		t.selection.Gateways = []v1alpha1.GatewayRef{gateway}
	}
	t.selection.GatewaySelector = t.selector("gateway-label-filter", "select.gatewaySelector")
	for _, flag := range []string{"gateway-namespace", "gateway-name", "gateway-label-filter"} {
		if t.text(flag) != "" && t.uses(istioSources) {
			t.note(NotCarried, flag, "it now applies to Istio's Gateways too; the records of the others stay, and are no longer updated")
		}
	}
	if t.text("gateway-listener-sets") == "false" {
		t.refuse("gateway-listener-sets", "it is turned off, and Portico would also publish the routes that attach to a ListenerSet")
	} else {
		t.carry("gateway-listener-sets", "always on")
	}
}

// nodes reports the defaults that have changed since the installation's release.
func (t *translation) nodes() {
	if t.before("0.14.0") && t.selection.LabelSelector != nil {
		t.note(NotCarried, "label-filter", "it did not apply to Nodes before v0.14, and now does; the records of other Nodes stay, "+
			"and are no longer updated")
	}
	const exposeIPv6 = "expose-internal-ipv6"
	if _, given := t.given[exposeIPv6]; !given && t.before("0.19.0") && !t.before("0.13.5") {
		t.refuse(exposeIPv6, "it is on by default before v0.19, and "+flags[exposeIPv6].why)
	}
}

func (t *translation) selector(flag, field string) *metav1.LabelSelector {
	selector, dropped, err := migrate.LabelSelector(t.text(flag))
	if err != nil {
		t.fail(flag, "it is not a selector: %v", err)
	}
	for _, test := range dropped {
		t.refuse(flag, fmt.Sprintf("a DNSTarget cannot compare numbers, so the test %q would be dropped", test))
	}
	if selector != nil {
		t.carry(flag, field)
	}
	return selector
}
