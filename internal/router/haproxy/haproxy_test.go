package haproxy_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/router/haproxy"
	"github.com/portico-k8s/portico/internal/router/item"
	"github.com/portico-k8s/portico/internal/source/ingress/mirroring"
	"github.com/portico-k8s/portico/internal/source/node"
	"github.com/portico-k8s/portico/test/fixtures/golden"
)

// scenario is a file in testdata. The Router trusts the namespace infra, and mirrors to the frontend lan and the backend blue.
type scenario struct {
	// Stored adds to the primaries lan (HTTP) and tls (SNI), and the backends blue and green. An item with a holder is the Router's.
	Stored []struct {
		Kind   item.Kind
		Holder string
		Row    item.Row
	}
	// Ingresses and ConfigMaps are oldest first.
	Ingresses []struct {
		Ref, Frontend, Backend, Template string
		OptOut                           bool
		Rules                            []struct {
			Host string
			// Paths are such as "Prefix /app". A rule without any takes every path.
			Paths []string
		}
	}
	ConfigMaps []struct{ Ref, Data string }
	Services   []corev1.Service
	Nodes      []*node.Node
}

func named(ref string) metav1.ObjectMeta {
	namespace, name, _ := strings.Cut(ref, "/")
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

func (s scenario) firewall() item.Firewall {
	firewall := item.Firewall{Items: map[item.Key]*item.Stored{}}
	add := func(kind item.Kind, row item.Row, holder string) {
		stored := &item.Stored{Key: item.Key{Kind: kind, Name: row.Text("name")}, Row: row}
		if ref, held := object.ParseRef(holder); held {
			stored.Ownership, stored.Holder = item.Own, ref
		}
		firewall.Items[stored.Key], firewall.Sorted = stored, append(firewall.Sorted, stored)
	}
	add(item.Frontend, item.RowOf(map[string]string{"name": "lan", "status": "active", "type": "http"}), "")
	add(item.Frontend, item.RowOf(map[string]string{"name": "tls", "status": "active", "type": "https"}), "")
	add(item.Backend, item.RowOf(map[string]string{"name": "blue"}), "")
	add(item.Backend, item.RowOf(map[string]string{"name": "green"}), "")
	for _, stored := range s.Stored {
		add(stored.Kind, stored.Row, stored.Holder)
	}
	return firewall
}

func (s scenario) objects() *haproxy.Objects {
	objects := &haproxy.Objects{Services: map[object.Ref]*haproxy.Service{}, Nodes: s.Nodes}
	for _, written := range s.Ingresses {
		full := &networkingv1.Ingress{ObjectMeta: named(written.Ref)}
		full.Annotations = map[string]string{
			mirroring.FrontendAnnotation: cmp.Or(written.Frontend, "lan"), mirroring.BackendAnnotation: cmp.Or(written.Backend, "blue"),
			mirroring.TemplateAnnotation: written.Template,
		}
		if written.OptOut {
			full.Annotations["haproxy-ingress-proxy.pfsense.org/enabled"] = "false"
		}
		for _, one := range written.Rules {
			rule := networkingv1.IngressRule{Host: one.Host}
			for _, path := range one.Paths {
				pathType, text, _ := strings.Cut(path, " ")
				rule.HTTP = cmp.Or(rule.HTTP, &networkingv1.HTTPIngressRuleValue{})
				rule.HTTP.Paths = append(rule.HTTP.Paths, networkingv1.HTTPIngressPath{Path: text, PathType: new(networkingv1.PathType(pathType))})
			}
			full.Spec.Rules = append(full.Spec.Rules, rule)
		}
		objects.Ingresses = append(objects.Ingresses, haproxy.ReduceIngress(full))
	}
	for _, written := range s.ConfigMaps {
		full := &corev1.ConfigMap{ObjectMeta: named(written.Ref), Data: map[string]string{"data": written.Data}}
		objects.ConfigMaps = append(objects.ConfigMaps, haproxy.ReduceConfigMap(full))
	}
	for _, full := range s.Services {
		service := haproxy.ReduceService(&full)
		objects.Services[service.Ref] = service
	}
	return objects
}

func TestDesiredItems(t *testing.T) {
	router := &v1alpha1.Router{Spec: v1alpha1.RouterSpec{Owner: "lab", HAProxy: &v1alpha1.RouterHAProxy{
		TrustedNamespaces: []string{"infra"}, Declared: &v1alpha1.HAProxyDeclared{},
		Ingresses: &v1alpha1.HAProxyIngresses{
			Frontends: []v1alpha1.HAProxyName{"lan"}, AllowedFrontends: []v1alpha1.HAProxyName{"tls"},
			Backend: "blue", AllowedBackends: []v1alpha1.HAProxyName{"green"},
		},
	}}}
	selector, err := mirroring.NewSelector(router)
	if err != nil {
		t.Fatal(err)
	}
	golden.EachYAML(t, "testdata/*.yaml", func(_ *testing.T, s scenario) string {
		var desired item.Desired
		haproxy.Build(haproxy.Input{Router: router, Selector: selector, Objects: s.objects(), Firewall: s.firewall(), Parser: &haproxy.Parser{}}, &desired)
		return describe(&desired)
	})
}

func describe(desired *item.Desired) string {
	var out strings.Builder
	for _, wanted := range desired.Items {
		fmt.Fprintf(&out, "%s for %s\n", wanted.Key, wanted.Object)
		for _, field := range wanted.Row.Differences(nil) {
			if text := wanted.Row.Text(field); text != "" {
				fmt.Fprintf(&out, "  %s: %s\n", field, text)
			}
			for _, row := range wanted.Row[field].Rows {
				fmt.Fprintf(&out, "  %s:", field)
				for _, cell := range row.Differences(nil) {
					fmt.Fprintf(&out, " %s=[%s]", cell, row.Text(cell))
				}
				out.WriteString("\n")
			}
		}
	}
	for _, problem := range desired.Problems {
		fmt.Fprintf(&out, "! %s %s %q: %s\n", problem.Reason, problem.Object, problem.Name, problem.Message)
	}
	for _, holder := range slices.SortedFunc(maps.Keys(desired.Kept), object.Ref.Compare) {
		fmt.Fprintf(&out, "%s keeps its stored items\n", holder)
	}
	return out.String()
}
