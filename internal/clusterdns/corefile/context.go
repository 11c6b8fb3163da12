package corefile

import (
	"cmp"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/internal/kube/podinfo"
)

// CustomConfigMap is the one whose keys k3s and AKS import.
const CustomConfigMap = "coredns-custom"

const (
	resolvConf = "/etc/resolv.conf"

	// customFolder is where k3s and AKS mount CustomConfigMap.
	customFolder = "/etc/coredns/custom"
)

// Context is what is known of where a Corefile runs. With the zero value, only the file itself is judged.
type Context struct {
	// Version is that of the pods' image.
	Version Version
	// Path is where the pod has the Corefile. The default is /etc/coredns/Corefile.
	Path string
	// Files holds the text of the pod's files by absolute path, for imports.
	Files map[string]string
	// Mounts says for each mounted folder whether all that it holds is in Files.
	Mounts map[string]bool
	// Env holds the container's variables whose value is known.
	Env map[string]string
	// Services are the addresses at which the DNS Service takes queries.
	Services []netip.AddrPort
	// Targets says to which port of the pods each address and port of a Service leads. The default is DNSPort.
	Targets map[netip.AddrPort]uint16
	// Pods are the addresses of the replicas.
	Pods []netip.Addr
	// Port serves the zones that name none. The default is 53.
	Port uint16
	// Serves are the ports of the pods to which the DNS Service sends queries. The first is the cluster's.
	Serves []uint16
	// Health and Ready are the ports that the kubelet probes at /health and /ready.
	Health, Ready []uint16
	// ResolvesThroughService is set when the pods' own /etc/resolv.conf names the DNS Service.
	ResolvesThroughService bool
	// Previous is the Corefile in force, which shows what is relied on.
	Previous string

	// lenient has the braces read as CoreDNS reads them, wherever they are.
	lenient bool
}

// DNSPort returns the port on which the pods answer the cluster.
func (c Context) DNSPort() uint16 {
	if len(c.Serves) > 0 {
		return c.Serves[0]
	}
	return c.defaultPort()
}

func (c Context) defaultPort() uint16 { return cmp.Or(c.Port, schemePorts[plainDNS]) }

func (c Context) path() string { return cmp.Or(c.Path, "/etc/coredns/Corefile") }

func (c Context) withoutFiles() Context {
	c.Files, c.Mounts = nil, nil
	return c
}

func (c Context) knowsAllOf(folder string) bool {
	for ; ; folder = path.Dir(folder) {
		if known, mounted := c.Mounts[folder]; mounted || folder == path.Dir(folder) {
			return known
		}
	}
}

// ContextOf derives a Context, all but Previous, from CoreDNS's pod, the Services that select it, the addresses of
// its replicas and the ConfigMaps that it mounts. Any may be nil. A ConfigMap that is not given is unknown, but for
// coredns-custom, which platforms mount whether or not it exists.
func ContextOf(pod *corev1.PodSpec, services []corev1.Service, pods []netip.Addr, configMaps []corev1.ConfigMap) Context {
	c := Context{Pods: pods, Targets: map[netip.AddrPort]uint16{}, Files: map[string]string{}, Mounts: map[string]bool{}, Env: map[string]string{}}
	var container corev1.Container
	if pod != nil && len(pod.Containers) > 0 {
		container = pod.Containers[max(0, slices.IndexFunc(pod.Containers, func(c corev1.Container) bool {
			return c.Name == "coredns" || podinfo.Flag(&c, "conf") != ""
		}))]
		c.readContainer(container)
		c.readResolver(pod)
		for _, mount := range container.VolumeMounts {
			if i := slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name }); i >= 0 {
				c.readMount(mount, pod.Volumes[i], configMaps)
			}
		}
	} else if i := slices.IndexFunc(configMaps, func(m corev1.ConfigMap) bool { return m.Name == CustomConfigMap }); i >= 0 {
		c.addCustom(configMaps[i].Data)
	}
	// Another Service may offer the same pods to the outside, on another port.
	for _, first := range []bool{true, false} {
		for _, service := range services {
			if isClusterDNS(service) == first {
				c.readService(service, container)
			}
		}
	}
	return c
}

// isClusterDNS knows the Service by its usual name, or by the label that it has on RKE2.
func isClusterDNS(service corev1.Service) bool {
	return service.Name == "kube-dns" || service.Labels["kubernetes.io/cluster-service"] == "true"
}

func (c *Context) readContainer(container corev1.Container) {
	c.Version = versionOf(container.Image)
	if conf := podinfo.Flag(&container, "conf"); path.IsAbs(conf) {
		c.Path = conf
	} else if conf != "" {
		c.Path = path.Join("/", container.WorkingDir, conf)
	}
	if port, err := strconv.ParseUint(cmp.Or(podinfo.Flag(&container, "dns.port"), podinfo.Flag(&container, "p")), 10, 16); err == nil {
		c.Port = uint16(port)
	}
	for _, v := range container.Env {
		switch from := v.ValueFrom; {
		case from == nil && !strings.Contains(v.Value, "$("):
			c.Env[v.Name] = v.Value
		case from != nil && from.FieldRef != nil && from.FieldRef.FieldPath == "status.podIP" && len(c.Pods) > 0:
			c.Env[v.Name] = c.Pods[0].String()
		}
	}
	for _, probe := range []*corev1.Probe{container.LivenessProbe, container.ReadinessProbe, container.StartupProbe} {
		if probe == nil || probe.HTTPGet == nil || probe.HTTPGet.Host != "" {
			continue
		}
		switch port := uint16(podinfo.PortNumber(probe.HTTPGet.Port, container)); probe.HTTPGet.Path {
		case "/health":
			c.Health = withPort(c.Health, port)
		case "/ready":
			c.Ready = withPort(c.Ready, port)
		}
	}
}

func (c *Context) readResolver(pod *corev1.PodSpec) {
	switch cmp.Or(pod.DNSPolicy, corev1.DNSClusterFirst) {
	case corev1.DNSClusterFirst:
		c.ResolvesThroughService = !pod.HostNetwork
	case corev1.DNSClusterFirstWithHostNet:
		c.ResolvesThroughService = true
	case corev1.DNSNone:
		c.Files[resolvConf] = "nameserver " + strings.Join(ptr.Deref(pod.DNSConfig, corev1.PodDNSConfig{}).Nameservers, "\nnameserver ")
	}
}

func (c *Context) addCustom(keys map[string]string) {
	for key, text := range keys {
		c.Files[path.Join(customFolder, key)] = text
	}
}

func (c *Context) readMount(mount corev1.VolumeMount, volume corev1.Volume, configMaps []corev1.ConfigMap) {
	sources := ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources
	if from := volume.ConfigMap; from != nil {
		sources = []corev1.VolumeProjection{{ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: from.LocalObjectReference, Items: from.Items}}}
	}
	known := len(sources) > 0
	for _, source := range sources {
		from := ptr.Deref(source.ConfigMap, corev1.ConfigMapProjection{})
		if i := slices.IndexFunc(configMaps, func(m corev1.ConfigMap) bool { return m.Name == from.Name }); i >= 0 {
			c.readKeys(mount, from.Items, configMaps[i])
		} else if from.Name != CustomConfigMap {
			known = false
		}
	}
	c.Mounts[path.Clean(mount.MountPath)] = known
}

func (c *Context) readKeys(mount corev1.VolumeMount, items []corev1.KeyToPath, configMap corev1.ConfigMap) {
	add := func(key, text string) {
		var names []string
		for _, item := range items {
			if item.Key == key {
				names = append(names, item.Path)
			}
		}
		if len(items) == 0 {
			names = []string{key}
		}
		for _, name := range names {
			if rest, found := strings.CutPrefix(name, mount.SubPath); found && (mount.SubPath == "" || rest == "" || rest[0] == '/') {
				c.Files[path.Join(mount.MountPath, rest)] = text
			}
		}
	}
	for key, text := range configMap.Data {
		add(key, text)
	}
	for key, data := range configMap.BinaryData {
		add(key, string(data))
	}
}

func (c *Context) readService(service corev1.Service, container corev1.Container) {
	addresses := slices.Concat([]string{service.Spec.ClusterIP}, service.Spec.ClusterIPs, service.Spec.ExternalIPs)
	for _, ingress := range service.Status.LoadBalancer.Ingress {
		addresses = append(addresses, ingress.IP)
	}
	for _, port := range service.Spec.Ports {
		target, isDNS := uint16(podinfo.PortNumber(podinfo.Target(port), container)), port.Port == 53 || port.Name == "dns" || port.Name == "dns-tcp"
		if isDNS {
			c.Serves = withPort(c.Serves, target)
		}
		for _, text := range addresses {
			address, err := netip.ParseAddr(text)
			if err != nil {
				continue
			}
			to := netip.AddrPortFrom(address, uint16(port.Port))
			c.Targets[to] = target
			if isDNS && !slices.Contains(c.Services, to) {
				c.Services = append(c.Services, to)
			}
		}
	}
}

func withPort(ports []uint16, port uint16) []uint16 {
	if port == 0 || slices.Contains(ports, port) {
		return ports
	}
	return append(ports, port)
}
