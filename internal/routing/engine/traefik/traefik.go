// Package traefik is the engine Traefik 3.
package traefik

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
)

const (
	defaultImage    = "docker.io/library/traefik:v3.7.9"
	classController = "traefik.io/ingress-controller"

	gatewayGroup = "gateway.networking.k8s.io"
	// finishSeconds is how long requests in flight may take once draining has ended.
	finishSeconds = 45
)

// gatewayKinds must all be installed, or Traefik serves no Gateway and only logs why.
var gatewayKinds = []schema.GroupVersionKind{
	{Group: gatewayGroup, Version: "v1", Kind: "GatewayClass"},
	{Group: gatewayGroup, Version: "v1", Kind: "Gateway"},
	{Group: gatewayGroup, Version: "v1", Kind: "HTTPRoute"},
	{Group: gatewayGroup, Version: "v1", Kind: "GRPCRoute"},
	{Group: gatewayGroup, Version: "v1", Kind: "TLSRoute"},
	{Group: gatewayGroup, Version: "v1", Kind: "BackendTLSPolicy"},
	{Group: gatewayGroup, Version: "v1beta1", Kind: "ReferenceGrant"},
}

// Engine implements engine.Engine.
type Engine struct{}

func (Engine) Traits() engine.Traits {
	return engine.Traits{
		Name: v1alpha1.EngineTraefik, Title: "Traefik", App: "traefik", VersionArgs: []string{"version"},
		ClassController: classController, AccessAnnotations: accessAnnotations, ProxyProtocolArg: proxyOption,
		GatewayController: "traefik.io/gateway-controller", GatewayKinds: gatewayKinds,
		PoolsCertificates: true, SpecificIsPrefix: true,
		StrictPrefixOption: "strictPrefixMatching", ExternalNameOption: "allowExternalNameServices",
	}
}

func (Engine) Recognizes(controller string) bool { return controller == classController }

func (Engine) HonoursNginx(name string) bool { return honoured.Has(name) }

func (Engine) ConfigMaps(controller *v1alpha1.IngressController) []string {
	return []string{filesConfigMap(controller), trafficConfigMap(controller), holdersConfigMap(controller)}
}

func (Engine) Pod(controller *v1alpha1.IngressController, options engine.Options) engine.Pod {
	spec := &controller.Spec
	pod := engine.Pod{
		GraceSeconds: engine.DrainSeconds(spec) + finishSeconds + 5,
		Rules:        engine.Rules(),
		// Traefik buffers large bodies in files.
		Volumes: []corev1.Volume{{Name: "tmp", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}},
		Container: corev1.Container{
			Image:        cmp.Or(spec.Image, defaultImage),
			VolumeMounts: []corev1.VolumeMount{{Name: "tmp", MountPath: "/tmp"}},
			// /ping answers before the routes are loaded, so one success is not enough.
			ReadinessProbe:  engine.Probe("/ping", 2, 3, 3),
			LivenessProbe:   engine.Probe("/ping", 10, 1, 6),
			SecurityContext: engine.Restricted(65532, 65532),
		},
	}
	if spec.GatewayAPI {
		pod.Rules = append(pod.Rules, gatewayRules()...)
	}
	if nginx.IsImage(spec.Image) {
		pod.Refuse("image %s is ingress-nginx's, and the engine is Traefik: remove it", spec.Image)
	}
	if spec.ServeWithoutClass && !options.NginxAnnotations {
		pod.Refuse("serveWithoutClass needs nginxCompatibility, or Traefik would serve other classes too: use defaultClass instead")
	}
	allowLowPorts(&pod, spec)

	flags := ownFlags(controller, options)
	if mountFiles(&pod, controller) {
		flags["providers.file.directory"] = filesPath
	}
	config, carried := spec.Config, map[string]string(nil)
	if options.NginxAnnotations {
		config, carried = splitConfig(&pod, config)
	}
	addConfig(&pod, flags, config)
	addTraffic(&pod, flags, controller, options.NginxAnnotations)
	if options.NginxAnnotations {
		addSidecar(&pod, flags, controller, options, carried)
	} else if options.NeedsSidecar || spec.NginxCompatibility != nil { // Only that field leads from nginx's annotations to Traefik's.
		addClosingSidecar(&pod, flags, controller, options)
	}
	pod.Container.Args = engine.Args(flags)
	return pod
}

// allowLowPorts lets Traefik listen on the published ports themselves, which a Gateway's listeners must name.
func allowLowPorts(pod *engine.Pod, spec *v1alpha1.IngressControllerSpec) {
	switch {
	case !slices.ContainsFunc(engine.PortsOf(spec), func(port engine.Port) bool { return port.Number < 1024 }):
	case spec.Publish.Type != v1alpha1.PublishHostNetwork:
		pod.Sysctls = []corev1.Sysctl{{Name: "net.ipv4.ip_unprivileged_port_start", Value: "0"}}
	default:
		// A pod on the host network cannot set that sysctl. Only root keeps the capability, because the binary has no file capabilities.
		security := pod.Container.SecurityContext
		security.RunAsUser, security.RunAsNonRoot = new(int64(0)), new(false)
		security.Capabilities.Add = []corev1.Capability{"NET_BIND_SERVICE"}
	}
}

func gatewayRules() []rbacv1.PolicyRule {
	resources := []string{"backendtlspolicies", "gatewayclasses", "gateways", "grpcroutes", "httproutes", "tlsroutes"}
	write := rbacv1.PolicyRule{APIGroups: []string{gatewayGroup}, Verbs: []string{"update"}}
	for _, resource := range resources {
		write.Resources = append(write.Resources, resource+"/status")
	}
	return []rbacv1.PolicyRule{engine.Read(gatewayGroup, append(resources, "referencegrants")...), write}
}
