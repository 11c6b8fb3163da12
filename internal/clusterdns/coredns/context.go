package coredns

import (
	"net/netip"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
)

// Context returns what the checks need to know of the installation as it is, all but the previous file.
func (i *Installation) Context() corefile.Context {
	var addresses []netip.Addr
	for _, pod := range i.Replicas {
		for _, ip := range pod.Status.PodIPs {
			if address, err := netip.ParseAddr(ip.IP); err == nil {
				addresses = append(addresses, address)
			}
		}
	}
	var configMaps []corev1.ConfigMap
	for _, configMap := range []*corev1.ConfigMap{i.ConfigMap, i.Custom} {
		if configMap != nil {
			configMaps = append(configMaps, *configMap)
		}
	}
	return corefile.ContextOf(i.Pod(), i.Services, addresses, configMaps)
}
