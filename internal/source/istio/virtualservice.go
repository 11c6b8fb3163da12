package istio

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
)

// binding is the part of a VirtualService's spec that says where it counts.
type binding struct {
	Hosts    []string `json:"hosts"`
	Gateways []string `json:"gateways"`
	ExportTo []string `json:"exportTo"`
}

// VirtualService holds rules for some hosts.
type VirtualService struct {
	source.Meta
	// Hosts leaves out *, for which AnyHost stands, and the short names and addresses that only the mesh knows.
	Hosts   []string
	AnyHost bool
	// Gateways leaves out the mesh.
	Gateways []object.Ref
	// ExportTo is empty for all namespaces.
	ExportTo []string
}

func reduce(meta *metav1.ObjectMeta, spec binding) *VirtualService {
	kept := &VirtualService{Meta: source.MetaOf(virtualService, meta), AnyHost: slices.Contains(spec.Hosts, "*")}
	for _, host := range spec.Hosts {
		if _, err := netip.ParseAddr(host); err != nil && strings.Contains(host, ".") {
			kept.Hosts = append(kept.Hosts, host)
		}
	}
	seen := map[object.Ref]bool{}
	for _, written := range spec.Gateways {
		if ref := gatewayRef(written, meta.Namespace); written != "mesh" && !seen[ref] {
			kept.Gateways, seen[ref] = append(kept.Gateways, ref), true
		}
	}
	for _, namespace := range spec.ExportTo {
		if namespace == "." {
			namespace = meta.Namespace
		}
		kept.ExportTo = append(kept.ExportTo, namespace)
	}
	if slices.Contains(kept.ExportTo, "*") {
		kept.ExportTo = nil
	}
	return kept
}

// gatewayRef reads NAME, NAMESPACE/NAME, or the older NAME.NAMESPACE.svc.cluster.local.
func gatewayRef(written, home string) object.Ref {
	namespace, name, qualified := strings.Cut(written, "/")
	if !qualified {
		name, namespace, _ = strings.Cut(written, ".")
	}
	namespace, _, _ = strings.Cut(namespace, ".") // The namespace . is the VirtualService's own.
	return object.Ref{Kind: object.IstioGateway, Namespace: source.Intern(cmp.Or(namespace, home)), Name: source.Intern(name)}
}

// maxPairs bounds the work for one VirtualService, since Istio limits neither its hosts nor a Gateway's.
const maxPairs = 1_000_000

// claim asks for what its hosts have in common with its Gateways' servers. Each name points at the Gateways that serve it.
func (v *VirtualService) claim(c source.Claimer) {
	hosts := sync.OnceValue(func() []string { return source.RouteHosts(c, &v.Meta, v.Hosts, v.AnyHost) })
	served, pairs := source.NewServedNames(len(v.Gateways)), 0
	for i, ref := range v.Gateways {
		gateway, selected := source.SelectedGateway(c, ref).(*Gateway)
		if !selected || !v.isExported(c, gateway) {
			continue
		}
		serves := false
		for _, server := range gateway.Servers {
			if pairs += max(1, len(server.Hosts)) * max(1, len(hosts())); pairs > maxPairs {
				c.SkipPart(fmt.Errorf("its hosts, times those of its Gateways, are over %d; split it", maxPairs))
				return
			}
			for _, shared := range server.common(v.Ref.Namespace, hosts()) {
				served.Add(shared.name, i)
				serves = true
			}
		}
		if serves {
			served.Targets[i] = gateway.targets(c, v.Annotations)
		}
	}
	served.Point(c)
}

// isExported reports whether a Gateway's pods may see the VirtualService. If it is not known where those are, the Gateway stands for them.
// Failing that, the names stay as they are: neither a Service that is gone for a while nor another's may take them away.
func (v *VirtualService) isExported(c source.Claimer, gateway *Gateway) bool {
	if len(v.ExportTo) == 0 {
		return true
	}
	home, err := gateway.home(gateway.frontIn(c))
	if err == nil {
		return slices.Contains(v.ExportTo, home)
	}
	if !slices.Contains(v.ExportTo, gateway.Ref.Namespace) {
		c.LacksTarget(fmt.Errorf("it is not known whether exportTo has the namespace of the pods of %s: %w; mend that, or add %s to exportTo",
			gateway.Ref, err, gateway.Ref.Namespace))
	}
	return true
}
