package k8sgateway

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/migrate"
	"github.com/portico-k8s/portico/internal/routing"
)

// objects are what both programs answer from. A manifest has no status, so each load balancer in files gets a stand-in address:
// which of them a name points at can then be compared.
type objects struct {
	*store.Store

	// standIns holds each stand-in address by what it stands for.
	standIns map[string]string
	last     netip.Addr
}

func newObjects(from *store.Store) *objects {
	o := &objects{Store: from, standIns: map[string]string{}, last: netip.MustParseAddr("100::")} // Nothing is routed there (RFC 6666).
	if files := from.Files(); files != nil {
		set := files.Set
		set.Objects = slices.DeleteFunc(slices.Clone(set.Objects), func(one manifest.Object) bool { return one.GVK.Kind == "Secret" }) // They may be encrypted.
		completed := store.NewFiles(set)
		completed.Complete = o.complete
		o.Store = store.OfFiles(completed, "")
	}
	return o
}

func (o *objects) complete(full client.Object) error {
	const ofLoadBalancer, ofGateway = `{"status":{"loadBalancer":{"ingress":[{"ip":%q}]}}}`, `{"status":{"addresses":[{"value":%q}]}}`
	name := migrate.Qualified(full.GetNamespace(), full.GetName())
	set := func(status, of string) error {
		if o.standIns[of] == "" {
			o.last = o.last.Next()
			o.standIns[of] = o.last.String()
		}
		return json.Unmarshal(fmt.Appendf(nil, status, o.standIns[of]), full)
	}
	switch typed := full.(type) {
	case *corev1.Service:
		if typed.Spec.Type == corev1.ServiceTypeLoadBalancer && len(typed.Status.LoadBalancer.Ingress) == 0 {
			return set(ofLoadBalancer, "the address of Service "+name)
		}
	case *networkingv1.Ingress:
		if len(typed.Status.LoadBalancer.Ingress) == 0 {
			return set(ofLoadBalancer, fmt.Sprintf("the address of the ingress class %q", routing.ClassName(typed)))
		}
	default:
		if gvk := full.GetObjectKind().GroupVersionKind(); gvk.Kind == "Gateway" && gvk.Group == "gateway.networking.k8s.io" && !hasAddresses(full) {
			return set(ofGateway, "the address of Gateway "+name)
		}
	}
	return nil
}

func hasAddresses(gateway client.Object) bool {
	var written struct {
		Status struct{ Addresses []struct{} }
	}
	encoded, err := json.Marshal(gateway)
	return err == nil && json.Unmarshal(encoded, &written) == nil && len(written.Status.Addresses) > 0
}

// describe puts what a stand-in address stands for in its place.
func (o *objects) describe(value string) string {
	for of, address := range o.standIns {
		if address == value {
			return of
		}
	}
	return value
}

// unread says what the files ask for and do not hold. k8s_gateway's own chart makes nothing that matters.
func (o *objects) unread() []string {
	files := o.Files()
	if files == nil {
		return nil
	}
	unread := slices.DeleteFunc(slices.Clone(files.Unread), func(one *manifest.Unread) bool {
		return one.Elsewhere || (len(one.Charts) == 1 && isOwnChart(one.Charts[0]))
	})
	for _, one := range files.Objects {
		if unknown := one.Unknown(); unknown != nil && (one.GVK.Kind == "Gateway" || slices.Contains(allResources, one.GVK.Kind)) {
			unread = append(unread, unknown)
		}
	}
	if len(unread) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("the files leave %d charts, objects or folders unread, such as %s (%s); import from the cluster to compare their names too",
		len(unread), unread[0].What, unread[0].Cause)}
}
