package openshift

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/source"
)

const routerKind object.Kind = "IngressController.operator.openshift.io"

// The ingress operator runs each router in one namespace, and gives its Services a label with its name.
const (
	routerNamespace = "openshift-ingress"
	routerLabel     = "ingresscontroller.operator.openshift.io/owning-ingresscontroller"
)

func entryPoint(t source.Topology, answer Answer) *source.EntryPoint {
	ref := object.Ref{Kind: routerKind, Namespace: routerNamespace + "-operator", Name: cmp.Or(answer.Router, "default")}
	if answer.Router == "" { // Any shard may come to admit the Route, so the default one's Services say nothing of it.
		return t.EntryPoint(ref, nil, func(entry *source.EntryPoint) {
			entry.Unseen, entry.BalancersUnseen = t.Absent(routeKind, ""), t.Absent(routeKind, "")
		})
	}
	balancers := slices.DeleteFunc(t.BalancersLabelled(routerLabel, ref.Name), func(one *source.Balancer) bool { return one.Service.Namespace != routerNamespace })
	addresses := []string{answer.Target}
	for _, balancer := range balancers {
		addresses = append(addresses, balancer.Addresses...)
	}
	deployment := object.Ref{Kind: object.Deployment, Namespace: routerNamespace, Name: "router-" + ref.Name}
	workloads := slices.DeleteFunc(slices.Clone(t.Workloads()), func(one *routing.Workload) bool { return one.Ref != deployment })
	return t.EntryPoint(ref, source.Distinct(addresses), func(entry *source.EntryPoint) {
		entry.Software = "OpenShift router"
		entry.Locate(t, balancers, nil)
	}, workloads...)
}

// The annotations of an allow-list. The first, if it is not empty, takes the place of the second.
const allowList, whiteList = "haproxy.router.openshift.io/ip_allowlist", "haproxy.router.openshift.io/ip_whitelist"

// guards reads an allow-list as the router does, which lets everyone in if it cannot use the text.
func guards(t source.Topology, full *fullRoute, router *source.EntryPoint) []source.Guard {
	key, known := whiteList, knowsAllowList(t)
	if full.Annotations[allowList] != "" && (known != routing.No || full.Annotations[whiteList] == "") {
		key = allowList
	}
	text := full.Annotations[key]
	if text == "" {
		return nil
	}
	guard := source.Guard{Kind: source.AllowList, Values: strings.Fields(text), By: key, InForce: routing.Yes}
	switch valid := slices.DeleteFunc(strings.Fields(text), isNoRange); {
	case len(valid) == 0 || text != strings.TrimSpace(text):
		guard.InForce, guard.Reason = routing.No, "the router takes only addresses and networks with spaces between them, and none around"
		guard.Fix = "Write the list as in `192.0.2.7 10.0.0.0/8`"
	case key == allowList && known == routing.No:
		guard.InForce, guard.Reason = routing.No, "OpenShift before 4.18 reads only ip_whitelist"
		guard.Fix = "Put the same list in `" + whiteList + "`"
	case key == allowList && known == routing.Unknown && text != full.Annotations[whiteList]:
		guard.InForce, guard.Reason = routing.Unknown, "OpenShift before 4.18 reads only ip_whitelist, and the cluster's version is not known"
		guard.Unseen = t.Absent(clusterVersions.Name, "")
	case len(valid) < len(guard.Values):
		guard.InForce, guard.Reason = routing.Unknown, "it has an item that is no address or network, for which an older router drops the whole list"
	case len(router.Balancers)+len(router.Workloads) == 0:
		guard.InForce, guard.Reason = routing.Unknown, "only OpenShift's own router reads that annotation, and none was found for it in "+routerNamespace
		guard.Unseen = t.Absent(object.Service, routerNamespace)
	}
	return []source.Guard{guard}
}

func isNoRange(item string) bool {
	address, err := netip.ParseAddr(item)
	_, notPrefix := netip.ParsePrefix(item)
	return (err != nil || address.Zone() != "") && notPrefix != nil
}

var clusterVersions = store.ForeignKind[struct{}, versionStatus]("ClusterVersion", "config.openshift.io", "clusterversions", "v1")

type versionStatus struct {
	// History begins with the newest.
	History []struct {
		State   string `json:"state"`
		Version string `json:"version"`
	} `json:"history"`
}

// knowsAllowList goes by the last update that was completed.
func knowsAllowList(t source.Topology) routing.Support {
	for _, cluster := range source.FullObjects[*store.Foreign[struct{}, versionStatus]](t.All(clusterVersions.Name)) {
		for _, update := range cluster.Status.History {
			switch running, err := version.ParseGeneric(update.Version); {
			case err != nil || update.State != "Completed":
			case running.AtLeast(version.MajorMinor(4, 18)):
				return routing.Yes
			default:
				return routing.No
			}
		}
	}
	return routing.Unknown
}
