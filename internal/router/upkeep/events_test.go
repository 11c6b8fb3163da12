package upkeep

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/inventory"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/router/haproxy"
	"github.com/portico-k8s/portico/internal/router/item"
	"github.com/portico-k8s/portico/internal/router/plan"
)

func ingress(name, class string) inventory.Object {
	return haproxy.ReduceIngress(&networkingv1.Ingress{
		ObjectMeta: metav1.ObjectMeta{Namespace: "infra", Name: name},
		Spec:       networkingv1.IngressSpec{IngressClassName: &class, Rules: []networkingv1.IngressRule{{Host: name + ".example"}}},
	})
}

func service(name string, port int32) inventory.Object {
	return haproxy.ReduceService(&corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: "infra", Name: name},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, Ports: []corev1.ServicePort{{Port: port}}},
	})
}

// planned returns a keeper that has planned for so many Ingresses of the class public, and for a backend that follows the Service web.
func planned(t testing.TB, ingresses int) (*keeper, *inventory.Feed) {
	t.Helper()
	firewall := &v1alpha1.Router{Spec: v1alpha1.RouterSpec{Owner: "lab", HAProxy: &v1alpha1.RouterHAProxy{
		TrustedNamespaces: []string{"infra"}, Declared: &v1alpha1.HAProxyDeclared{},
		Ingresses: &v1alpha1.HAProxyIngresses{
			Frontends: []v1alpha1.HAProxyName{"lan"}, Backend: "web", Select: &v1alpha1.IngressSelection{IngressClasses: []string{"public"}},
		},
	}}}
	selector, err := haproxy.NewSelector(firewall)
	if err != nil {
		t.Fatal(err)
	}
	k := &keeper{
		Options: Options{Inventory: inventory.New()}, setup: &setup{router: firewall, selector: selector}, planner: plan.New(firewall),
		links: map[item.Package]*link{item.HAProxy: {state: &state{}}},
	}
	objects := map[object.Kind][]inventory.Object{object.Service: nil, object.Node: nil, object.ConfigMap: {haproxy.ReduceConfigMap(&corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "infra", Name: "declared"},
		Data: map[string]string{"data": `resources: [{type: frontend, definition: {name: lan, status: active, type: http}},
 {type: backend, definition: {name: web}, ha_servers: [{type: node-service, serviceName: web, servicePort: 80}]}]`},
	})}}
	for i := range ingresses {
		objects[object.Ingress] = append(objects[object.Ingress], ingress(fmt.Sprint("app", i), "public"))
	}
	k.Inventory.Replace(inventory.Status{Knowledge: inventory.Known}, objects)
	feed := k.Inventory.Subscribe()
	replan(k, feed)
	return k, feed
}

func replan(k *keeper, feed *inventory.Feed) {
	k.decide(plan.Input{Router: k.setup.router, Selector: k.setup.selector, Objects: k.drain(feed)})
}

func TestOnlyEventsThatMatterLeadToAPass(t *testing.T) {
	k, feed := planned(t, 2)
	want := func(outdated bool, event string) {
		t.Helper()
		if k.outdated(feed) != outdated {
			t.Errorf("%s: a pass is wanted: %t", event, outdated)
		}
		replan(k, feed)
	}
	k.Inventory.Put(service("other", 80))
	want(false, "a Service that nothing follows")
	k.Inventory.Put(service("web", 80))
	want(true, "the missing Service of a backend")
	k.Inventory.Put(ingress("inner", "private"))
	want(false, "an Ingress of another class")
	k.Inventory.Delete(ingress("inner", "private"))
	want(false, "its deletion")
	k.Inventory.Put(ingress("new", "public"))
	want(true, "a selected Ingress")
	k.Inventory.Put(ingress("app0", "private"))
	want(true, "an Ingress that leaves the selection")
	k.Inventory.Delete(ingress("app1", "public"))
	want(true, "a mirrored Ingress that is deleted")
	k.Inventory.Fail(object.Node, "forbidden")
	want(true, "a kind that becomes unknown")
	k.Inventory.Replace(inventory.Status{Knowledge: inventory.Known}, map[object.Kind][]inventory.Object{object.Node: nil})
	want(true, "a kind that becomes known")
}

// BenchmarkUnrelatedEvent measures a change to a Service that no backend follows.
func BenchmarkUnrelatedEvent(b *testing.B) {
	for _, size := range []int{100, 1000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			k, feed := planned(b, size)
			for port := int32(1); b.Loop(); port++ {
				if k.Inventory.Put(service("other", port)); k.outdated(feed) {
					b.Fatal("it leads to a pass")
				}
			}
		})
	}
}
