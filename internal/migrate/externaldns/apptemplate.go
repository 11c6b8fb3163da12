package externaldns

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/internal/kube/manifest"
)

// appTemplate is bjw-s's chart for any program. Its values are nearly a pod's spec.
const appTemplate = "app-template"

var (
	releaseName     = regexp.MustCompile(`\{\{-? *\.Release\.Name *-?\}\}`)
	errAppTemplated = errors.New("its values use more of app-template than one controller with plain containers")
)

type appValues struct {
	Controllers map[string]struct {
		Enabled                    *bool
		Containers, InitContainers map[string]appContainer
		ServiceAccount             struct{ Name string }
		Pod                        json.RawMessage
		DefaultContainerOptions    map[string]any
	}
	DefaultPodOptions   appPod
	Global, Persistence map[string]any
}

type appPod struct {
	Labels, Annotations map[string]string
	ImagePullSecrets    []corev1.LocalObjectReference
	HostAliases         []corev1.HostAlias
	DNSConfig           *corev1.PodDNSConfig
	HostNetwork         bool
}

type appContainer struct {
	corev1.Container

	Enabled *bool           `json:"enabled"`
	Image   chartImage      `json:"image"`
	Env     json.RawMessage `json:"env"`
}

// appDeployment fails for all that it does not know, rather than miss a flag.
func appDeployment(chart manifest.Chart, encoded []byte) (made appsv1.Deployment, _ error) {
	var values appValues
	encoded = releaseName.ReplaceAllLiteral(encoded, []byte(chart.Release))
	if json.Unmarshal(encoded, &values) != nil || len(values.Controllers) != 1 || len(values.Global)+len(values.Persistence) > 0 {
		return made, errAppTemplated
	}
	controller := slices.Collect(maps.Values(values.Controllers))[0]
	options := values.DefaultPodOptions
	if controller.Pod != nil && json.Unmarshal(controller.Pod, &options) != nil {
		return made, errAppTemplated
	}
	containers, plain := appContainers(controller.Containers)
	first, plainToo := appContainers(controller.InitContainers)
	if !plain || !plainToo || !ptr.Deref(controller.Enabled, true) || len(controller.DefaultContainerOptions) > 0 {
		return made, errAppTemplated
	}
	made.Name, made.Namespace = chart.Release, chart.Namespace
	made.Spec.Template.Labels, made.Spec.Template.Annotations = options.Labels, options.Annotations
	made.Spec.Template.Spec = corev1.PodSpec{
		Containers: containers, InitContainers: first, ServiceAccountName: cmp.Or(controller.ServiceAccount.Name, chart.Release),
		ImagePullSecrets: options.ImagePullSecrets, HostAliases: options.HostAliases, DNSConfig: options.DNSConfig, HostNetwork: options.HostNetwork,
	}
	if written, _ := json.Marshal(made.Spec.Template.Spec); strings.Contains(string(written), "{{") {
		return made, errTemplate
	}
	return made, nil
}

func appContainers(byName map[string]appContainer) (containers []corev1.Container, plain bool) {
	isUnnamed := func(from corev1.EnvFromSource) bool {
		return (from.SecretRef == nil || from.SecretRef.Name == "") && (from.ConfigMapRef == nil || from.ConfigMapRef.Name == "")
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		written := byName[name]
		if !ptr.Deref(written.Enabled, true) {
			continue
		}
		container := written.Container
		container.Name, container.Image = name, written.Image.or("", "latest")
		if container.Env, plain = appVariables(written.Env); !plain || slices.ContainsFunc(container.EnvFrom, isUnnamed) {
			return nil, false
		}
		containers = append(containers, container)
	}
	return containers, true
}

// appVariables takes a pod's list, or a map from each name to a scalar or to the rest of a list's entry.
func appVariables(written json.RawMessage) (env []corev1.EnvVar, plain bool) {
	var byName map[string]json.RawMessage
	if written != nil && json.Unmarshal(written, &byName) != nil {
		err := json.Unmarshal(written, &env)
		return env, err == nil && !slices.ContainsFunc(env, func(variable corev1.EnvVar) bool { return variable.Name == "" })
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		variable, value := corev1.EnvVar{Name: name}, byName[name]
		switch {
		case value[0] == '{':
			if json.Unmarshal(value, &variable) != nil || (variable.Value == "" && variable.ValueFrom == nil) {
				return nil, false
			}
		case json.Unmarshal(value, &variable.Value) != nil:
			variable.Value = string(value)
		}
		env = append(env, variable)
	}
	return env, true
}
