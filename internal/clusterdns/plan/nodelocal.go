package plan

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/podinfo"
	"github.com/portico-k8s/portico/internal/reconcile/condition"
)

// NodeLocal is what was read of NodeLocal DNSCache. Pods ask that in place of CoreDNS, and as it is shipped,
// it forwards only the cluster's own names and reverse names there.
type NodeLocal struct {
	Caches []NodeCache
	// Err says why there may be more to know.
	Err error
}

// NodeCache is one DaemonSet of NodeLocal DNSCache, with those of the ConfigMaps that it mounts that exist.
type NodeCache struct {
	DaemonSet  *appsv1.DaemonSet
	ConfigMaps []corev1.ConfigMap
}

// CacheContainer returns the container that runs node-cache, or nil. A DaemonSet that is known to fit no node runs nothing.
func CacheContainer(set *appsv1.DaemonSet) *corev1.Container {
	if status := set.Status; status.ObservedGeneration > 0 && status.DesiredNumberScheduled+status.NumberMisscheduled == 0 {
		return nil
	}
	for i, container := range set.Spec.Template.Spec.Containers {
		if repository, _ := podinfo.SplitImage(container.Image); strings.HasSuffix(repository, "dns-node-cache") || podinfo.Flag(&container, "localip") != "" {
			return &set.Spec.Template.Spec.Containers[i]
		}
	}
	return nil
}

// Problem says why pods do not get the zones of a ClusterDNS, or why that is not known. It is nil if nothing keeps them from it.
// fromFiles says that CoreDNS may have Services and addresses that are not known.
func (n NodeLocal) Problem(owner *v1alpha1.ClusterDNS, coreDNS *Installation, fromFiles bool) *v1alpha1.Problem {
	if len(n.Caches) == 0 && n.Err == nil || owner.DeletionTimestamp != nil {
		return nil
	}
	zones := append(zonesOf(owner), corefile.OwnZones(owner.Spec.Corefile, coreDNS.Context())...)
	if len(zones) == 0 {
		return nil
	}
	usual := slices.Contains(UsualPlaces(), types.NamespacedName{Namespace: owner.Spec.ConfigMap.Namespace, Name: owner.Spec.ConfigMap.Name})
	unknown := n.Err
	for _, found := range n.Caches {
		cache, err := found.read(coreDNS, fromFiles && usual)
		switch {
		case err != nil:
			unknown = cmp.Or(unknown, fmt.Errorf("the Corefile of DaemonSet %s/%s: %w", found.DaemonSet.Namespace, found.DaemonSet.Name, err))
		case cache.UpstreamToCoreDNS() == "" && !usual:
			// It stands before another CoreDNS.
		default:
			if problem := found.bypass(cache, zones, coreDNS); problem != nil {
				return problem
			}
		}
	}
	if apierrors.IsForbidden(unknown) {
		unknown = fmt.Errorf("%w; grant that", unknown)
	}
	if unknown != nil {
		return problemf(ReasonNodeLocalUnknown, "it is not known whether NodeLocal DNSCache keeps the zones from pods: %v", unknown)
	}
	return nil
}

func (n NodeCache) bypass(cache *corefile.Cache, zones []corefile.Zone, coreDNS *Installation) *v1alpha1.Problem {
	var names []string
	cause := ""
	for _, zone := range zones {
		for _, found := range cache.Bypasses(zone) {
			if !slices.Contains(names, found.Zone) {
				names, cause = append(names, found.Zone), cmp.Or(cause, found.Cause)
			}
		}
	}
	if len(names) == 0 {
		return nil
	}
	upstream := cmp.Or(cache.UpstreamToCoreDNS(), cmp.Or(n.addressesOf(coreDNS)...), corefile.ClusterDNSPlaceholder)
	head := fmt.Sprintf("pods ask NodeLocal DNSCache, which does not pass the zone %q on to CoreDNS: %s.", names[0], cause)
	message := head + n.advice(cache, names, upstream)
	// A block that is cut short would break the cache.
	for len(names) > 1 && condition.Clip(message) != message {
		names = names[:min(len(names)-1, maxZones)]
		message = head + " More zones need the same, and show once these are mended." + n.advice(cache, names, upstream)
	}
	return &v1alpha1.Problem{Reason: ReasonNodeLocalBypass, Message: message}
}

// advice says how to have the cache forward zones to an upstream.
func (n NodeCache) advice(cache *corefile.Cache, zones []string, upstream string) (text string) {
	stubs, _, _ := n.settings()
	var twice []string
	for _, domain := range slices.Sorted(maps.Keys(stubs)) {
		if zone := dnsname.Fold(strings.TrimSuffix(domain, ".")); slices.Contains(zones, zone) {
			twice = append(twice, zone)
		}
	}
	if len(twice) > 0 {
		text = fmt.Sprintf(" First take %s out of stubDomains, since the cache does not start with a zone twice.", strings.Join(twice, " and "))
	}
	if !cache.Reloads() {
		text += " The cache has no reload, so restart its pods afterwards."
	}
	_, configMap, _ := n.corefile()
	return text + fmt.Sprintf(" Add this to the Corefile in ConfigMap %s/%s, or to what generates that, in place of any block for these zones:\n%s",
		n.DaemonSet.Namespace, configMap, cache.Block(zones, upstream))
}

// context is that of node-cache's container alone.
func (n NodeCache) context(configMaps ...corev1.ConfigMap) corefile.Context {
	pod := n.DaemonSet.Spec.Template.Spec
	pod.Containers = []corev1.Container{*CacheContainer(n.DaemonSet)}
	return corefile.ContextOf(&pod, nil, nil, configMaps)
}

// corefile returns the template from which node-cache makes its file, or else the file itself, as early releases mount it.
func (n NodeCache) corefile() (text, configMap string, found bool) {
	container := CacheContainer(n.DaemonSet)
	for _, file := range []string{cmp.Or(podinfo.Flag(container, "basecorefile"), "/etc/coredns/Corefile.base"), podinfo.Flag(container, "conf")} {
		for _, candidate := range n.ConfigMaps {
			if text, found = n.context(candidate).Files[file]; found {
				return text, candidate.Name, true
			}
		}
	}
	return "", "", false
}

// settings returns what node-cache takes from the ConfigMap kube-dns.
func (n NodeCache) settings() (stubs map[string][]string, upstreams []string, err error) {
	folder, files := cmp.Or(podinfo.Flag(CacheContainer(n.DaemonSet), "kubednscm"), "/etc/kube-dns"), n.context(n.ConfigMaps...).Files
	for key, into := range map[string]any{"stubDomains": &stubs, "upstreamNameservers": &upstreams} {
		if value := files[path.Join(folder, key)]; value != "" && json.Unmarshal([]byte(value), into) != nil {
			return nil, nil, errors.New("stubDomains or upstreamNameservers is not valid JSON of its kind")
		}
	}
	return stubs, upstreams, nil
}

// read puts the file together as node-cache does.
// With assume, it takes for granted that the cluster's own names reach CoreDNS.
func (n NodeCache) read(coreDNS *Installation, assume bool) (*corefile.Cache, error) {
	text, _, found := n.corefile()
	if !found {
		return nil, errors.New("no ConfigMap that it mounts was found to hold one")
	}
	stubs, upstreams, err := n.settings()
	if err != nil {
		return nil, err
	}
	for _, domain := range slices.Sorted(maps.Keys(stubs)) {
		text += fmt.Sprintf("\n%s {\nbind %s\nforward . %s\n}\n", domain, corefile.LocalPlaceholder, strings.Join(stubs[domain], " "))
	}
	values := map[string][]string{corefile.LocalPlaceholder: n.localAddresses(), corefile.ServerPlaceholder: nil}
	if len(upstreams) > 0 {
		values[corefile.UpstreamsPlaceholder] = upstreams
	}
	toCoreDNS := n.addressesOf(coreDNS)
	if assume || slices.ContainsFunc(coreDNS.Services, func(service corev1.Service) bool {
		return service.Namespace == n.DaemonSet.Namespace && service.Name == cmp.Or(podinfo.Flag(CacheContainer(n.DaemonSet), "upstreamsvc"), "kube-dns")
	}) {
		toCoreDNS = append(toCoreDNS, corefile.ClusterDNSPlaceholder)
	}
	cache, err := corefile.ReadCache(text, n.context(n.ConfigMaps...), values, toCoreDNS)
	if err == nil && assume {
		cache.AssumeCoreDNS(cmp.Or(corefile.ClusterDomain(coreDNS.Corefile(), coreDNS.Context()), "cluster.local")+".", "in-addr.arpa.")
	}
	return cache, err
}

func (n NodeCache) localAddresses() []string {
	return strings.Split(podinfo.Flag(CacheContainer(n.DaemonSet), "localip"), ",")
}

// addressesOf returns those of CoreDNS's Services, but for one that the cache has taken over, and at which it would ask itself.
func (n NodeCache) addressesOf(coreDNS *Installation) (addresses []string) {
	for _, address := range coreDNS.Context().Services {
		if !slices.Contains(n.localAddresses(), address.Addr().String()) {
			addresses = append(addresses, address.String())
		}
	}
	return addresses
}
