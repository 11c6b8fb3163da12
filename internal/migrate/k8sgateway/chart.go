package k8sgateway

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/portico-k8s/portico/internal/kube/manifest"
)

// chartValues are those of k8s_gateway's chart that bear on answers or on the Service.
type chartValues struct {
	NameOverride, FullnameOverride string
	Image                          struct{ Tag string }
	Domain, Scheme, Secondary      string
	TTL                            intstr.IntOrString
	WatchedResources               []string
	Filters                        struct{ IngressClasses, GatewayClasses, ServiceLabelSelectors []string }
	Fallthrough                    struct {
		Enabled bool
		Zones   []string
	}
	DNSChallenge     struct{ Enabled bool }
	ExtraZonePlugins []chartPlugin
	ZoneFiles        []struct{}
	CustomLabels     map[string]string
	Service          struct {
		DNSService

		Port intstr.IntOrString
	}
}

type chartPlugin struct {
	Name        string
	Parameters  intstr.IntOrString
	ConfigBlock string
}

// releaseBefore returns, for a chart older than this version, an image tag with the features that its own has.
var releaseBefore = [][2]string{{"3.0.0", "0.4.0"}, {"3.1.3", "1.1.0"}, {"3.2.2", "1.4.0"}}

// imageOf returns nothing for a current chart.
func imageOf(chart manifest.Chart) string {
	if strings.Contains(chart.Supply, "ori-edge") { // The first maintainer's repository has no later one.
		return releaseBefore[0][1]
	}
	if own, err := version.ParseGeneric(chart.Version); err == nil {
		for _, release := range releaseBefore {
			if own.LessThan(version.MustParseGeneric(release[0])) {
				return release[1]
			}
		}
	}
	return ""
}

func isOwnChart(chart manifest.Chart) bool { return chart.Name == chartName }

func ofChart(chart manifest.Chart) *installation {
	one := &installation{kind: "Helm release", namespace: chart.Namespace, name: chart.Release, usesClusterDNS: true}
	if chart.Unknown != nil {
		one.err = fmt.Errorf("%w; import from the cluster, or render it and give that with -f", chart.Unknown)
		return one
	}
	image := imageOf(chart)
	values, err := withDefaults(chart.Values, image)
	if one.err = err; err == nil {
		one.version, one.corefile, one.service = cmp.Or(values.Image.Tag, image), values.corefile(), values.service(chart)
	}
	return one
}

func withDefaults(given map[string]any, image string) (values chartValues, err error) {
	values.TTL, values.Service.Type, values.Service.Port = intstr.FromInt32(300), corev1.ServiceTypeLoadBalancer, intstr.FromInt32(53)
	encoded, err := json.Marshal(given)
	if err == nil {
		err = json.Unmarshal(encoded, &values)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return values, fmt.Errorf("its value %s cannot be a %s", mismatch.Field, mismatch.Value)
	}
	if _, set := given["watchedResources"]; !set && image != releaseBefore[0][1] {
		values.WatchedResources = defaultResources
	}
	if _, set := given["extraZonePlugins"]; !set { // The chart's others change no answer.
		values.ExtraZonePlugins = []chartPlugin{{Name: "forward", Parameters: intstr.FromString(". " + resolvConf)}}
	}
	if err == nil && values.Domain == "" {
		err = errors.New("its values have no domain")
	}
	return values, err
}

// corefile has the settings of the one that the chart makes. Like the chart, it splits a value at spaces. It is only ever parsed.
func (v chartValues) corefile() string {
	var text strings.Builder
	line := func(name string, args ...string) {
		if joined := strings.Join(args, " "); joined != "" {
			fmt.Fprintln(&text, name, joined)
		}
	}
	line(v.Scheme+".:1053", "{")
	line(pluginName, v.Domain, "{")
	line("ttl", v.TTL.String())
	line("secondary", v.Secondary)
	line("resources", v.WatchedResources...)
	line("ingressClasses", v.Filters.IngressClasses...)
	line("gatewayClasses", v.Filters.GatewayClasses...)
	for _, selector := range v.Filters.ServiceLabelSelectors {
		line("serviceLabelSelectors", fmt.Sprintf("%q", selector))
	}
	if v.Fallthrough.Enabled {
		fmt.Fprintln(&text, "fallthrough", strings.Join(v.Fallthrough.Zones, " "))
	}
	fmt.Fprintln(&text, "}")
	plugins := slices.Clone(v.ExtraZonePlugins)
	if v.DNSChallenge.Enabled {
		plugins = append(plugins, chartPlugin{Name: "template"})
	}
	if len(v.ZoneFiles) > 0 {
		plugins = append(plugins, chartPlugin{Name: "file"})
	}
	for _, plugin := range plugins {
		fmt.Fprintf(&text, "%s %s {\n%s\n}\n", plugin.Name, plugin.Parameters.StrVal, plugin.ConfigBlock)
	}
	return text.String() + "}\n"
}

func (v chartValues) service(chart manifest.Chart) *corev1.Service {
	name, given := cmp.Or(v.NameOverride, chartName), v.Service
	if strings.Contains(chart.Release, name) {
		name = chart.Release
	} else {
		name = chart.Release + "-" + name
	}
	service := &corev1.Service{Spec: corev1.ServiceSpec{
		Type: given.Type, ExternalTrafficPolicy: given.ExternalTrafficPolicy, ExternalIPs: given.ExternalIPs,
		IPFamilies: given.IPFamilies, IPFamilyPolicy: given.IPFamilyPolicy,
		Ports: []corev1.ServicePort{{Protocol: corev1.ProtocolUDP, Port: int32(given.Port.IntValue())}},
	}}
	service.Name, service.Namespace, service.Annotations = cmp.Or(v.FullnameOverride, name), chart.Namespace, given.Annotations
	service.Labels = labels.Merge(given.Labels, v.CustomLabels)
	service.Spec.LoadBalancerIP, service.Spec.LoadBalancerClass, service.Spec.ClusterIP = given.LoadBalancerIP, given.LoadBalancerClass, given.ClusterIP
	return service
}
