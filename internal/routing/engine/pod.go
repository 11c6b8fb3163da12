package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/portico-k8s/portico/api/v1alpha1"
)

// Pod is an engine's share of the workload.
type Pod struct {
	// Container lacks its name, its ports and its resources.
	Container corev1.Container
	// Sidecar, if it has a name, runs beside the engine. It lacks its resources.
	Sidecar corev1.Container `json:",omitzero"`
	// Init, if it has a name, runs before the others. It lacks its resources.
	Init         corev1.Container `json:",omitzero"`
	Volumes      []corev1.Volume
	Sysctls      []corev1.Sysctl
	GraceSeconds int64
	// ConfigMaps holds their data by name.
	ConfigMaps map[string]map[string]string
	Rules      []rbacv1.PolicyRule
	// Refusals say what the engine cannot do. While there is one, the rest must not be used.
	Refusals []string
}

// SidecarName is the name of a Pod's Sidecar.
const SidecarName = "routes"

// Flags reads back what Args wrote for the engine and its sidecar. The names are in lower case.
func (p *Pod) Flags() map[string]string {
	flags := map[string]string{}
	for _, arg := range slices.Concat(p.Container.Args, p.Sidecar.Args) {
		if flag, isFlag := strings.CutPrefix(strings.ReplaceAll(arg, "$$", "$"), "--"); isFlag {
			name, value, _ := strings.Cut(flag, "=")
			flags[strings.ToLower(name)] = value
		}
	}
	return flags
}

// Refuse adds a refusal.
func (p *Pod) Refuse(format string, args ...any) {
	p.Refusals = append(p.Refusals, fmt.Sprintf(format, args...))
}

// OwnControllerName is an IngressClass controller that no other IngressController shares.
// Engines that read nginx's annotations serve every class of their controller, so each is given
// this one, and finds its own class by name.
func OwnControllerName(controller *v1alpha1.IngressController) string {
	return "portico.dev/ingress-" + controller.Name
}

// DrainSeconds returns how long a stopping pod takes new connections.
func DrainSeconds(spec *v1alpha1.IngressControllerSpec) int64 {
	return int64(*cmp.Or(spec.DrainSeconds, new(int32(15))))
}

// Args turns flags into a container's arguments, sorted. It escapes $, because the kubelet expands $(NAME).
func Args(flags map[string]string) []string {
	var args []string
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		args = append(args, strings.ReplaceAll("--"+name+"="+flags[name], "$", "$$"))
	}
	return args
}

// Probe returns an HTTP probe of a path on the metrics port.
func Probe(path string, periodSeconds, successes, failures int32) *corev1.Probe {
	return &corev1.Probe{
		ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromString(Metrics)}},
		PeriodSeconds: periodSeconds, TimeoutSeconds: 2, SuccessThreshold: successes, FailureThreshold: failures,
	}
}

// Restricted meets the restricted Pod Security Standard. The kubelet needs the user by number to see that it is not root:
// Traefik's image has root, and ingress-nginx's a name.
func Restricted(user, group int64) *corev1.SecurityContext {
	return &corev1.SecurityContext{
		RunAsUser: &user, RunAsGroup: &group, RunAsNonRoot: new(true),
		AllowPrivilegeEscalation: new(false),
		ReadOnlyRootFilesystem:   new(true),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		SeccompProfile:           &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
}

// Read is the right to get, list and watch.
func Read(group string, resources ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: resources, Verbs: []string{"get", "list", "watch"}}
}

// Rules are what every engine needs. None writes the status of Ingresses: Portico does.
func Rules() []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		Read("", "configmaps", "namespaces", "nodes", "secrets", "services"),
		Read("discovery.k8s.io", "endpointslices"),
		Read("networking.k8s.io", "ingressclasses", "ingresses"),
	}
}
