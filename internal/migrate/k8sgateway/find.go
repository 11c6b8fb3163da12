package k8sgateway

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/podinfo"
	"github.com/portico-k8s/portico/internal/migrate"
)

const chartName = "k8s-gateway"

// installation is k8s_gateway as it runs, or as its chart would run it.
type installation struct {
	kind, namespace, name string
	// err is why the fields below are not known.
	err error

	// version is the image's tag.
	version  string
	corefile string
	context  corefile.Context
	// usesClusterDNS is true if its /etc/resolv.conf names the cluster's DNS Service.
	usesClusterDNS bool
	// service is nil if none leads to it.
	service *corev1.Service
	// otherServices bring it queries from outside too.
	otherServices []*corev1.Service
}

func (i *installation) qualified() string { return migrate.Qualified(i.namespace, i.name) }
func (i *installation) String() string    { return i.kind + " " + i.qualified() }

// find takes a chart only if the files lack what it makes.
func find(from Source) (found []*installation) {
	for i := range from.Deployments {
		if one := ofDeployment(&from.Deployments[i], from); one != nil {
			found = append(found, one)
		}
	}
	if files := from.Store.Files(); files != nil {
		for _, unread := range files.Unread {
			for _, chart := range unread.Charts {
				if isOwnChart(chart) && !unread.Elsewhere {
					found = append(found, ofChart(chart))
				}
			}
		}
	}
	slices.SortStableFunc(found, func(a, b *installation) int { return cmp.Compare(a.qualified(), b.qualified()) })
	return found
}

func isK8sGateway(container corev1.Container) bool {
	repository, _ := podinfo.SplitImage(container.Image)
	return strings.ReplaceAll(repository, "_", "-") == chartName
}

func ofDeployment(deployment *appsv1.Deployment, from Source) *installation {
	pod := deployment.Spec.Template.Spec
	at := slices.IndexFunc(pod.Containers, isK8sGateway)
	if at < 0 {
		return nil
	}
	pod.Containers = pod.Containers[at : at+1]
	one := &installation{kind: "Deployment", namespace: deployment.Namespace, name: deployment.Name}
	_, one.version = podinfo.SplitImage(pod.Containers[0].Image)
	one.usesClusterDNS = pod.DNSPolicy == corev1.DNSClusterFirstWithHostNet ||
		(!pod.HostNetwork && cmp.Or(pod.DNSPolicy, corev1.DNSClusterFirst) == corev1.DNSClusterFirst)
	one.service, one.otherServices = servicesOf(deployment, from.Services)

	var (
		configMaps []corev1.ConfigMap
		unread     []error
	)
	for _, volume := range pod.Volumes {
		if volume.ConfigMap == nil {
			continue
		}
		ref := migrate.ConfigMap(deployment.Namespace, volume.ConfigMap.Name)
		if data, err := from.read(ref); err != nil {
			unread = append(unread, fmt.Errorf("%s: %w", ref, err))
		} else {
			configMaps = append(configMaps, corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: ref.Name}, Data: data})
		}
	}
	one.context = corefile.ContextOf(&pod, nil, nil, configMaps)
	var mounted bool
	if one.corefile, mounted = one.context.Files[cmp.Or(one.context.Path, "/etc/coredns/Corefile")]; !mounted {
		one.err = fmt.Errorf("its Corefile cannot be read: %w", cmp.Or(errors.Join(unread...), errors.New("no ConfigMap that it mounts has it")))
	}
	return one
}

// read refuses a ConfigMap that has a fault, such as a second definition, which may be the one with an access control.
func (s Source) read(ref migrate.Store) (map[string]string, error) {
	for _, err := range s.Faults {
		fault, is := errors.AsType[*manifest.Error](err)
		if is && fault.Object.Kind == ref.Kind && fault.Object.Name == ref.Name && (fault.Object.Namespace == ref.Namespace || ref.Namespace == "") {
			return nil, err
		}
	}
	return s.Lookup(ref)
}

// servicesOf returns the Service that brings UDP queries to a Deployment, of several an exposed one, and the others that are exposed.
func servicesOf(deployment *appsv1.Deployment, services []corev1.Service) (best *corev1.Service, others []*corev1.Service) {
	for i := range services {
		service := &services[i]
		if (service.Namespace != deployment.Namespace && deployment.Namespace != "") || !podinfo.SelectedBy(service, deployment.Spec.Template.Labels) {
			continue
		}
		switch {
		case slices.ContainsFunc(service.Spec.Ports, isUDP) && (best == nil || (isExposed(service) && !isExposed(best))):
			best = service
		case isExposed(service):
			others = append(others, service)
		}
	}
	return best, others
}

func isExposed(service *corev1.Service) bool {
	return service.Spec.Type == corev1.ServiceTypeLoadBalancer || len(service.Spec.ExternalIPs) > 0
}

func isUDP(port corev1.ServicePort) bool { return port.Protocol == corev1.ProtocolUDP }
