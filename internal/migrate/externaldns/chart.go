package externaldns

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/migrate"
)

var errTemplate = errors.New("its values have a template, which only Helm can fill in")

type chartImage struct {
	Repository string
	Tag        any
}

func (i chartImage) or(repository, tag string) string {
	if i.Tag != nil && i.Tag != "" {
		tag = fmt.Sprint(i.Tag)
	}
	return cmp.Or(i.Repository, repository) + ":" + tag
}

// chartValues are those of the chart's version 1.21 that bear on what is published.
type chartValues struct {
	NameOverride, FullnameOverride, NamespaceOverride string
	Image                                             chartImage
	ServiceAccount                                    struct {
		Create      *bool
		Name        string
		Annotations map[string]string
	}
	SecretConfiguration struct {
		Enabled            bool
		MountPath, SubPath string
		Data               map[string]string
	}
	PodLabels, PodAnnotations       map[string]string
	Env                             []corev1.EnvVar
	ExtraContainers, InitContainers []corev1.Container
	ExtraVolumes                    []corev1.Volume
	ExtraVolumeMounts               []corev1.VolumeMount
	ImagePullSecrets                []corev1.LocalObjectReference
	HostAliases                     []corev1.HostAlias
	DNSConfig                       *corev1.PodDNSConfig

	Sources, DomainFilters, ExcludeDomains, ManagedRecordTypes []string
	Policy, Registry, TxtPrefix, TxtSuffix                     string
	LabelFilter, AnnotationFilter, AnnotationPrefix            string
	SourceNamespace, GatewayNamespace                          string
	Namespaced, EnableGatewayListenerSets                      bool
	TxtOwnerID                                                 any
	// Provider is a name or a chartProvider, and ExtraArgs a list or a map.
	Provider, ExtraArgs json.RawMessage

	provider  chartProvider
	extraArgs []string
}

type chartProvider struct {
	Name    string
	Webhook struct {
		Image             chartImage
		Env               []corev1.EnvVar
		Args              []string
		ExtraVolumeMounts []corev1.VolumeMount
		Resources         corev1.ResourceRequirements
		SecurityContext   *corev1.SecurityContext
	}
}

func (v *chartValues) decode(encoded []byte) error {
	err := json.Unmarshal(encoded, v)
	if err == nil && v.Provider != nil && json.Unmarshal(v.Provider, &v.provider.Name) != nil {
		err = json.Unmarshal(v.Provider, &v.provider)
	}
	var byName map[string]any
	if err == nil && v.ExtraArgs != nil && json.Unmarshal(v.ExtraArgs, &byName) != nil {
		err = json.Unmarshal(v.ExtraArgs, &v.extraArgs)
	}
	if wrong, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		return fmt.Errorf("its value %s has another type than the chart takes", cmp.Or(wrong.Field, "extraArgs or provider"))
	} else if err != nil {
		return errors.New("its values are not as the chart takes them") // The parser's words may quote a credential.
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		v.extraArgs = append(v.extraArgs, flagWords(name, byName[name])...)
	}
	templated := slices.Concat(v.extraArgs, []string{v.provider.Name}, slices.Collect(maps.Values(v.ServiceAccount.Annotations)),
		slices.Collect(maps.Values(v.SecretConfiguration.Data)))
	if strings.Contains(strings.Join(templated, " "), "{{") {
		return errTemplate
	}
	return nil
}

// flagWords writes one entry of extraArgs, where that is a map.
func flagWords(name string, value any) (words []string) {
	switch value := value.(type) {
	case nil:
		return []string{"--" + name}
	case bool:
		return []string{map[bool]string{true: "--", false: "--no-"}[value] + name}
	case []any:
		for _, item := range value {
			words = append(words, fmt.Sprintf("--%s=%v", name, item))
		}
		return words
	}
	return []string{fmt.Sprintf("--%s=%v", name, value)}
}

func (v *chartValues) arguments(namespace string) (words []string) {
	add := func(name string, texts ...string) {
		for _, text := range texts {
			if text != "" {
				words = append(words, "--"+name+"="+text)
			}
		}
	}
	add("provider", cmp.Or(v.provider.Name, "aws"))
	add("source", v.Sources...)
	add("policy", v.Policy)
	add("registry", v.Registry)
	if v.TxtOwnerID != nil {
		add("txt-owner-id", fmt.Sprint(v.TxtOwnerID))
	}
	add("txt-prefix", v.TxtPrefix)
	add("txt-suffix", v.TxtSuffix)
	if v.Namespaced {
		add("namespace", cmp.Or(v.SourceNamespace, namespace, "$(RELEASE_NAMESPACE)")) // The last is unknown, and so fails.
	}
	add("gateway-namespace", v.GatewayNamespace)
	if v.EnableGatewayListenerSets {
		words = append(words, "--gateway-listener-sets")
	}
	add("domain-filter", v.DomainFilters...)
	add("exclude-domains", v.ExcludeDomains...)
	add("label-filter", v.LabelFilter)
	add("annotation-filter", v.AnnotationFilter)
	add("annotation-prefix", v.AnnotationPrefix)
	add("managed-record-types", v.ManagedRecordTypes...)
	return append(words, v.extraArgs...)
}

func (v *chartValues) deployment(chart manifest.Chart) (made appsv1.Deployment) {
	made.Name, made.Namespace = chart.Release, cmp.Or(v.NamespaceOverride, chart.Namespace)
	if name := cmp.Or(v.NameOverride, programName); !strings.Contains(made.Name, name) {
		made.Name += "-" + name
	}
	made.Name = cmp.Or(v.FullnameOverride, made.Name)
	controller := corev1.Container{
		Name: programName, Image: v.Image.or(programName, appVersion(chart.Version)), Args: v.arguments(made.Namespace),
		Env: v.Env, VolumeMounts: v.ExtraVolumeMounts,
	}
	pod := corev1.PodSpec{
		ServiceAccountName: cmp.Or(v.ServiceAccount.Name, made.Name), InitContainers: v.InitContainers, Volumes: v.ExtraVolumes,
		ImagePullSecrets: v.ImagePullSecrets, HostAliases: v.HostAliases, DNSConfig: v.DNSConfig,
	}
	if !ptr.Deref(v.ServiceAccount.Create, true) {
		pod.ServiceAccountName = v.ServiceAccount.Name
	}
	if secret := v.SecretConfiguration; secret.Enabled {
		controller.VolumeMounts = append(controller.VolumeMounts, corev1.VolumeMount{Name: "secrets", MountPath: secret.MountPath, SubPath: secret.SubPath})
		source := corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: made.Name}}
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: "secrets", VolumeSource: source})
	}
	pod.Containers = append(slices.Clip(v.ExtraContainers), controller)
	if webhook := v.provider.Webhook; v.provider.Name == "webhook" && webhook.Image.Repository != "" {
		pod.Containers = append(pod.Containers, corev1.Container{
			Name: "webhook", Image: webhook.Image.or("", "latest"), Env: webhook.Env, Args: webhook.Args,
			VolumeMounts: webhook.ExtraVolumeMounts, Resources: webhook.Resources, SecurityContext: webhook.SecurityContext,
		})
	}
	made.Spec.Template.Labels, made.Spec.Template.Annotations, made.Spec.Template.Spec = v.PodLabels, v.PodAnnotations, pod
	return made
}

func (v *chartValues) addStores(made appsv1.Deployment, stores map[migrate.Store]map[string]string) {
	if ptr.Deref(v.ServiceAccount.Create, true) {
		stores[migrate.ServiceAccount(made.Namespace, made.Spec.Template.Spec.ServiceAccountName)] = v.ServiceAccount.Annotations
	}
	if v.SecretConfiguration.Enabled {
		stores[migrate.Secret(made.Namespace, made.Name)] = v.SecretConfiguration.Data
	}
}

// appVersion returns the release of external-dns that a version of the chart runs, as near as the defaults tell them apart.
func appVersion(chartVersion string) string {
	release, err := version.ParseGeneric(chartVersion)
	switch {
	case err != nil:
		return "latest"
	case release.AtLeast(version.MajorMinor(1, 14)):
		return fmt.Sprintf("v0.%d.0", release.Minor())
	case release.AtLeast(version.MustParseGeneric("1.13.1")):
		return "v0.13.6"
	}
	return "v0.13.4"
}
