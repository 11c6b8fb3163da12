//go:build integration

package policy_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/policy/plan"
)

// generator draws networks and addresses from a small space, so that they often meet and touch.
type generator struct{ *rand.Rand }

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// some returns up to most items, and seldom none.
func some[T any](g generator, most int, item func() T) (items []T) {
	if g.IntN(10) > 0 {
		for range 1 + g.IntN(most) {
			items = append(items, item())
		}
	}
	return items
}

func (g generator) ip(v6 bool) netip.Addr {
	if v6 {
		return netip.MustParseAddr(fmt.Sprintf("2001:db8::a:%x", g.IntN(64)))
	}
	return netip.AddrFrom4([4]byte{198, 51, 100, byte(g.IntN(64))})
}

// networks returns as many of each family, with this many host bits.
func (g generator) networks(hostBits ...int) (networks []v1alpha1.PolicyNetwork) {
	for _, bits := range hostBits {
		for _, address := range []netip.Addr{g.ip(false), g.ip(true)} {
			networks = append(networks, v1alpha1.PolicyNetwork(netip.PrefixFrom(address, address.BitLen()-bits).Masked().String()))
		}
	}
	return networks
}

func (g generator) ranges() *v1alpha1.AddressRanges {
	return &v1alpha1.AddressRanges{Allow: g.networks(5, 4, 3, 0), Deny: g.networks(2, 0)}
}

// spell writes an address in standard form, or now and then in another that the API server stores.
func (g generator) spell(address netip.Addr) string {
	switch {
	case g.IntN(8) > 0:
		return address.String()
	case address.Is6():
		return pick(g, strings.ToUpper(address.String()), address.StringExpanded())
	default:
		return pick(g, "::ffff:"+address.String(), strings.Replace(address.String(), ".51.", ".051.", 1), fmt.Sprintf("::ffff:c633:64%02x", address.As4()[3]))
	}
}

func (g generator) address() string { return g.spell(g.ip(g.IntN(3) == 0)) }

// text is what a field that nothing validates may hold.
func (g generator) text() string {
	if g.IntN(6) > 0 {
		return g.address()
	}
	return pick(g, "", " "+g.address(), g.address()+"\n", "\u00a0"+g.address(), g.address()+"/32", g.address()+"%eth0",
		g.address()+" "+g.address(), "nas.home.example", `") || true || ("`, "3325256705", "１９８.51.100.1", strings.Repeat("é", 3000))
}

func (g generator) service(section plan.Section) *corev1.Service {
	service := &corev1.Service{Spec: corev1.ServiceSpec{
		Type: corev1.ServiceTypeLoadBalancer, AllocateLoadBalancerNodePorts: new(false), Ports: []corev1.ServicePort{{Port: 80}},
	}}
	switch {
	case section == plan.ExternalIPs:
		service.Spec.ExternalIPs = some(g, 2, g.address)
	case section == plan.LoadBalancerStatus:
		service.Status.LoadBalancer.Ingress = some(g, 2, func() corev1.LoadBalancerIngress {
			return pick(g, corev1.LoadBalancerIngress{IP: g.address()}, corev1.LoadBalancerIngress{IP: g.address(), Hostname: "lb.example"},
				corev1.LoadBalancerIngress{Hostname: pick(g, "lb.example", "a.lb.example", "a.lb.example", "mylb.example", "b.test")})
		})
	case g.IntN(4) == 0:
		service.Spec.LoadBalancerIP = g.text()
	default:
		for range 1 + g.IntN(4)/3 {
			values := some(g, 2, g.text)
			asJSON, _ := json.Marshal(values) // Strings always can be.
			key := pick(g, pick(g, plan.AddressAnnotations...), pick(g, plan.AddressAnnotations...), "example.com/loadBalancerIPs")
			metav1.SetMetaDataAnnotation(&service.ObjectMeta, key, pick(g, strings.Join(values, ","), strings.Join(values, " , ")+",", string(asJSON)))
		}
	}
	return service
}

//nolint:staticcheck // Endpoints are deprecated, but still served.
func (g generator) endpoints() *corev1.Endpoints {
	address := func() corev1.EndpointAddress { return corev1.EndpointAddress{IP: g.address()} }
	return &corev1.Endpoints{Subsets: some(g, 2, func() corev1.EndpointSubset {
		one, more := []corev1.EndpointAddress{address()}, some(g, 2, address)
		subset := pick(g, corev1.EndpointSubset{Addresses: one}, corev1.EndpointSubset{NotReadyAddresses: one},
			corev1.EndpointSubset{Addresses: one, NotReadyAddresses: more})
		subset.Ports = pick(g, nil, []corev1.EndpointPort{{Port: 80}})
		return subset
	})}
}

func (g generator) slice() *discoveryv1.EndpointSlice {
	family := pick(g, discoveryv1.AddressTypeIPv4, discoveryv1.AddressTypeIPv6, discoveryv1.AddressTypeFQDN)
	address := func() string {
		switch family {
		case discoveryv1.AddressTypeIPv4:
			return g.spell(g.ip(false))
		case discoveryv1.AddressTypeIPv6:
			return g.ip(true).String()
		default:
			return pick(g, "db.example", "db.example.", "10.example", "a.b0x1", g.ip(false).String(), g.ip(false).String(),
				pick(g, g.ip(false).String()+".", "198.051.100.1", "198.51.25601", "0xc6.0x336401", "169.254.0.9"))
		}
	}
	return &discoveryv1.EndpointSlice{
		AddressType: family, Ports: pick(g, nil, []discoveryv1.EndpointPort{{Port: new(int32(80))}}),
		Endpoints: some(g, 2, func() discoveryv1.Endpoint {
			return discoveryv1.Endpoint{Addresses: pick(g, []string{address()}, []string{address(), address()})}
		}),
	}
}

// pod uses the Secret "both" throughout, but for one place.
func (g generator) pod() *corev1.Pod {
	spec := corev1.PodSpec{
		ServiceAccountName: pick(g, "", "default", "builder", "bare"),
		Containers:         []corev1.Container{{Name: "app", Image: "app"}, {Name: "side", Image: "app"}},
		InitContainers:     []corev1.Container{{Name: "init", Image: "app"}},
	}
	for i := range 1 + g.IntN(2) {
		secret := corev1.LocalObjectReference{Name: "both"}
		if i == 0 {
			secret.Name = pick(g, "both", "mountable", "pullable", "unlisted")
		}
		container := pick(g, &spec.Containers[0], &spec.Containers[1], &spec.InitContainers[0])
		switch g.IntN(6) {
		case 0:
			spec.ImagePullSecrets = append(spec.ImagePullSecrets, secret)
		case 1:
			container.Env = append(container.Env, corev1.EnvVar{Name: "PLAIN", Value: "unlisted"},
				corev1.EnvVar{Name: "KEY", ValueFrom: &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: secret, Key: "key"}}})
		case 2:
			container.EnvFrom = append(container.EnvFrom, pick(g,
				corev1.EnvFromSource{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: secret}},
				corev1.EnvFromSource{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: secret}}))
		default:
			spec.Volumes = append(spec.Volumes, corev1.Volume{Name: fmt.Sprint("volume-", i), VolumeSource: g.volume(secret)})
		}
	}
	return &corev1.Pod{Spec: spec}
}

func (g generator) volume(secret corev1.LocalObjectReference) corev1.VolumeSource {
	return pick(g, []corev1.VolumeSource{
		{EmptyDir: &corev1.EmptyDirVolumeSource{}},
		{Secret: &corev1.SecretVolumeSource{SecretName: secret.Name}},
		{Projected: &corev1.ProjectedVolumeSource{}},
		{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
			{ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: secret}}, {Secret: &corev1.SecretProjection{LocalObjectReference: secret}},
		}}},
		{AzureFile: &corev1.AzureFileVolumeSource{SecretName: secret.Name, ShareName: "share"}},
		{CSI: &corev1.CSIVolumeSource{Driver: "example.com", NodePublishSecretRef: &secret}},
		{CephFS: &corev1.CephFSVolumeSource{Monitors: []string{"ceph.example"}, SecretRef: &secret}},
		{Cinder: &corev1.CinderVolumeSource{VolumeID: "id", SecretRef: &secret}},
		{FlexVolume: &corev1.FlexVolumeSource{Driver: "example.com/driver", SecretRef: &secret}},
		{ISCSI: &corev1.ISCSIVolumeSource{TargetPortal: "san.example", IQN: "iqn.2001-04.com.example:disk", SecretRef: &secret}},
		{RBD: &corev1.RBDVolumeSource{CephMonitors: []string{"ceph.example"}, RBDImage: "disk", SecretRef: &secret}},
		{ScaleIO: &corev1.ScaleIOVolumeSource{Gateway: "san.example", System: "system", VolumeName: "disk", SecretRef: &secret}},
		{StorageOS: &corev1.StorageOSVolumeSource{VolumeName: "disk", SecretRef: &secret}},
	}...)
}
