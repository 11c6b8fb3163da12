// Package nginx is the engine ingress-nginx, the community's retired controller. Portico runs it without its admission webhook.
package nginx

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/engine"
)

// DefaultController and DefaultClass are the spec.controller and the name of its IngressClass, unless flags change them.
const (
	DefaultController = "k8s.io/ingress-nginx"
	DefaultClass      = "nginx"
)

// Image is the last release.
const Image = "registry.k8s.io/ingress-nginx/controller:v1.15.1@sha256:594ceea76b01c592858f803f9ff4d2cb40542cae2060410b2c95f75907d659e1"

var (
	flagName = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)
	// reservedFlags are the starts of flags that would undo Portico's, or that need objects which it does not make.
	reservedFlags = []string{
		"publish-", "update-status", "report-node-", "election-", "validating-webhook", "watch-", "annotations-prefix",
		"default-ssl-certificate", "health-check-path", "healthz-",
	}
	// innerPorts are those that the controller uses within the pod.
	innerPorts = []int32{8181, 10245, 10246, 10247}
)

// IsImage reports whether an image is a release of ingress-nginx, in any registry.
func IsImage(image string) bool { return strings.Contains(image, "ingress-nginx/controller") }

// Engine implements engine.Engine and engine.Settings.
type Engine struct{}

func (Engine) Traits() engine.Traits {
	return engine.Traits{
		Name: v1alpha1.EngineIngressNGINX, Title: "ingress-nginx", App: "ingress-nginx", Successor: v1alpha1.EngineTraefik,
		NativeNginx: true, HostFirst: true, SpecificIsPrefix: true,
		VersionArgs: []string{"/nginx-ingress-controller", "--version"},
	}
}

// Recognizes also takes values such as k8s.io/ingress-nginx-internal, which is how a second release is told apart.
func (Engine) Recognizes(controller string) bool {
	return strings.Contains(controller, "ingress-nginx")
}

func (Engine) HonoursNginx(string) bool { return true }

// ConfigKeyFor has no use: config and nginxFlags take them as they are.
func (Engine) ConfigKeyFor(string) string { return "" }

func (Engine) ConfigMaps(controller *v1alpha1.IngressController) []string {
	settings, tcp, udp := configMaps(controller)
	return []string{settings, tcp, udp}
}

// configMaps returns the names of the ConfigMaps for settings, TCP ports and UDP ports.
// An IngressController's name has no dot, so they cannot be another's.
func configMaps(controller *v1alpha1.IngressController) (settings, tcp, udp string) {
	name := controller.WorkloadName()
	return name, name + ".tcp", name + ".udp"
}

func (Engine) Pod(controller *v1alpha1.IngressController, options engine.Options) engine.Pod {
	spec := &controller.Spec
	settings, tcp, udp := configMaps(controller)
	pod := engine.Pod{
		GraceSeconds: engine.DrainSeconds(spec) + 300,
		Rules: append(engine.Rules(), engine.Read("", "pods"),
			rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"events"}, Verbs: []string{"create", "patch"}}),
	}
	pod.ConfigMaps = map[string]map[string]string{
		settings: config(&pod, spec),
		tcp:      streams(spec.TCP, spec.Publish.ProxyProtocol != nil),
		udp:      streams(spec.UDP, false),
	}
	security := engine.Restricted(101, 82)
	security.ReadOnlyRootFilesystem = new(false) // It writes nginx.conf.
	security.Capabilities.Add = []corev1.Capability{"NET_BIND_SERVICE"}
	pod.Container = corev1.Container{
		Image: cmp.Or(spec.Image, Image),
		Args:  append([]string{"/nginx-ingress-controller"}, engine.Args(flags(&pod, controller, options))...),
		Env: []corev1.EnvVar{
			fromField("POD_NAME", "metadata.name"),
			fromField("POD_NAMESPACE", "metadata.namespace"),
			{Name: "LD_PRELOAD", Value: "/usr/local/lib/libmimalloc.so"},
		},
		Lifecycle:       &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"/wait-shutdown"}}}},
		ReadinessProbe:  engine.Probe("/healthz", 5, 1, 3),
		LivenessProbe:   engine.Probe("/healthz", 10, 1, 6),
		SecurityContext: security,
	}
	if options.AnyUser {
		mountWritablePaths(&pod)
	}
	for _, port := range engine.PortsOf(spec) {
		if slices.Contains(innerPorts, port.Number) {
			pod.Refuse("ingress-nginx uses port %d itself: choose another", port.Number)
		}
	}
	return pod
}

func flags(pod *engine.Pod, controller *v1alpha1.IngressController, options engine.Options) map[string]string {
	spec := &controller.Spec
	ports := engine.PortsOf(spec)
	settings, tcp, udp := configMaps(controller)
	own := map[string]string{
		"controller-class":        engine.OwnControllerName(controller),
		"ingress-class":           controller.ClassName(),
		"ingress-class-by-name":   "true",
		"configmap":               spec.Namespace + "/" + settings,
		"tcp-services-configmap":  spec.Namespace + "/" + tcp,
		"udp-services-configmap":  spec.Namespace + "/" + udp,
		"http-port":               fmt.Sprint(ports.Number(engine.HTTP)),
		"https-port":              fmt.Sprint(ports.Number(engine.HTTPS)),
		"healthz-port":            fmt.Sprint(ports.Number(engine.Metrics)),
		"enable-metrics":          "true",
		"shutdown-grace-period":   fmt.Sprint(engine.DrainSeconds(spec)),
		"update-status":           "false",
		"disable-leader-election": "true",
	}
	if spec.ServeWithoutClass {
		own["watch-ingress-without-class"] = "true"
	}
	if spec.WatchNamespace != "" {
		own["watch-namespace"] = spec.WatchNamespace
	}
	if selector := options.NamespaceSelector(spec); selector != "" {
		own["watch-namespace-selector"] = selector
	}
	if certificate := spec.DefaultCertificate; certificate != nil {
		own["default-ssl-certificate"] = spec.CertificateNamespace() + "/" + certificate.Name
	}
	for _, name := range slices.Sorted(maps.Keys(spec.NginxFlags)) {
		switch {
		case !flagName.MatchString(name):
			pod.Refuse("nginxFlags: %q is not a flag's name; write it without dashes in front, as in enable-ssl-passthrough", name)
		case own[name] != "" || slices.ContainsFunc(reservedFlags, func(start string) bool { return strings.HasPrefix(name, start) }):
			pod.Refuse("nginxFlags: Portico decides %s itself; remove it", name)
		default:
			own[name] = cmp.Or(spec.NginxFlags[name], "true")
		}
	}
	return own
}

func (Engine) LimitNamespaces(pod *engine.Pod, namespaces []string) {
	engine.SetArg(&pod.Container, "watch-namespace-selector", engine.SelectorOf(namespaces))
}

func config(pod *engine.Pod, spec *v1alpha1.IngressControllerSpec) map[string]string {
	data := map[string]string{}
	if proxy := spec.Publish.ProxyProtocol; proxy != nil {
		data["use-proxy-protocol"] = "true"
		data["proxy-real-ip-cidr"] = strings.Join(proxy.TrustedRanges, ",")
	}
	for _, key := range slices.Sorted(maps.Keys(spec.Config)) {
		switch {
		case len(validation.IsConfigMapKey(key)) > 0:
			pod.Refuse("config: %q cannot be the key of a ConfigMap; use a name such as proxy-body-size", key)
		case key == "use-proxy-protocol" || data[key] != "":
			pod.Refuse("config: Portico sets %s itself; remove it, and use publish.proxyProtocol", key)
		default:
			data[key] = spec.Config[key]
		}
	}
	addTraffic(pod, spec, data)
	return data
}

// streams gives each port as namespace/name:port:decode:encode.
func streams(ports []v1alpha1.StreamPort, decode bool) map[string]string {
	proxy := map[bool]string{true: "PROXY"}
	data := map[string]string{}
	for _, port := range ports {
		value := fmt.Sprintf("%s/%s:%d:%s:%s", port.Service.Namespace, port.Service.Name, port.Service.Port, proxy[decode], proxy[port.SendProxyProtocol])
		data[strconv.Itoa(int(port.Port))] = strings.TrimRight(value, ":")
	}
	return data
}

func fromField(name, path string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: path}}}
}
