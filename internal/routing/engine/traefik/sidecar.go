package traefik

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// SidecarCommand is the command of portico that writes the routes.
const SidecarCommand = "traefik-routes"

const (
	// closedEntryPoint is on loopback and refuses every request.
	closedEntryPoint = "closed"
	routesPath       = "/run/portico"
	// uploadTime stands in for nginx's having no limit on the time of a whole request.
	uploadTime = "3600s"
)

var rangeSettings = []string{"whitelist-source-range", "denylist-source-range", "block-cidrs"}

// splitConfig turns nginx's settings in config into the provider's options, and returns apart those that the sidecar applies.
func splitConfig(pod *engine.Pod, config map[string]string) (options, applied map[string]string) {
	options, applied = map[string]string{}, map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(config)) {
		value := strings.TrimSpace(config[key])
		_, validRanges := traffic.ParseRanges(value)
		_, notNumber := strconv.Atoi(value)
		switch option, isNginx := carried[key]; {
		case !isNginx:
			options[key] = config[key]
		case slices.Contains(rangeSettings, key) && !validRanges:
			pod.Refuse("config: %s must hold addresses and networks, separated by commas", key)
		case notNumber != nil && (strings.HasSuffix(key, "-timeout") || strings.HasSuffix(key, "-tries")):
			pod.Refuse("config: %s must be a whole number", key)
		case option == "":
			applied[key] = value
		case value == "":
		case slices.ContainsFunc(slices.Collect(maps.Keys(config)), func(other string) bool { return strings.EqualFold(other, nginxProvider+"."+option) }):
			pod.Refuse("config: %s and %s.%s are the same option; remove one", key, nginxProvider, option)
		case key == "global-allowed-response-headers" || key == "custom-http-errors":
			options[nginxProvider+"."+option] = strings.Join(object.SplitList(value), ",")
		case key == "allow-cross-namespace-resources":
			options[nginxProvider+"."+option] = strconv.FormatBool(nginx.IsOn(value))
		default:
			options[nginxProvider+"."+option] = value
		}
	}
	return options, applied
}

// addSidecar has Traefik take its routers from the sidecar. flags must hold config and the fields' options by now.
func addSidecar(pod *engine.Pod, flags map[string]string, controller *v1alpha1.IngressController, options engine.Options, applied map[string]string) {
	spec := &controller.Spec
	f := trafficFlags{pod, spec, flags}
	preset := func(name, value string) {
		if _, set := flags[f.configKey(name)]; !set {
			flags[name] = value
		}
	}
	if _, chosen := flags[f.configKey(nginxProvider+".proxyrequestbuffering")]; !chosen {
		// Only the routers of an Ingress that has a limit use the middleware that buffers.
		preset(nginxProvider+".proxyrequestbuffering", "true")
		preset(nginxProvider+".proxybodysize", "0")
	}
	preset(nginxProvider+".strictvalidatepathtype", "false")
	// A changed route answers 503 until both the provider's part and the sidecar's are loaded.
	preset("providers.providersthrottleduration", "200ms")
	for _, entry := range webEntryPoints {
		preset(entry+".transport.respondingtimeouts.readtimeout", uploadTime)
	}

	if redirectsByRoute(spec, true) {
		applied[nginx.KeyForceRedirect] = "true"
	}
	settings := settingsOf(controller, options, applied)
	for _, option := range providerOptions {
		if value := flags[f.configKey(nginxProvider+"."+option)]; value != "" {
			settings.Provider[option] = value
		}
	}
	if applied[nginx.KeyGlobalSignIn] != "" {
		settings.Loopback = loopback + ":" + strconv.Itoa(int(engine.PortsOf(spec).Number(engine.Metrics)))
		f.set(nginx.KeyGlobalSignIn, "entrypoints."+entryPoints[engine.Metrics]+".forwardedheaders.trustedips", loopback)
	}
	if settings.parsesSnippets() {
		flags[f.configKey(nginxProvider+".allowsnippetannotations")] = "true"
	}
	addHolders(pod, settings, controller, nil)
	mountSidecar(pod, flags, settings, options.SidecarImage)
}

// redirectsByRoute reports whether the sidecar's routers see to http.redirectToHTTPS, because ingress-nginx does not redirect
// what goes to its default backend. They would not cover a Gateway's routes.
func redirectsByRoute(spec *v1alpha1.IngressControllerSpec, compatibility bool) bool {
	backend := spec.Config[trafficFlags{spec: spec}.configKey(nginxProvider+".defaultbackendservice")]
	return compatibility && spec.HTTP.RedirectToHTTPS && backend != "" && !spec.GatewayAPI && !engine.RedirectsOnOwnPort(spec)
}

// addClosingSidecar leaves the routers to Traefik's own provider. Each needs a middleware from the sidecar's file, so none serves before
// that is loaded: on the host network, requests come before the pod is ready.
func addClosingSidecar(pod *engine.Pod, flags map[string]string, controller *v1alpha1.IngressController, options engine.Options) {
	trafficFlags{pod, &controller.Spec, flags}.prependMiddleware(loadedMiddleware)
	settings := settingsOf(controller, options, nil)
	addHolders(pod, settings, controller, options.Holders)
	mountSidecar(pod, flags, settings, options.SidecarImage)
}

func settingsOf(controller *v1alpha1.IngressController, options engine.Options, applied map[string]string) *Settings {
	spec := &controller.Spec
	// The other keys only let a switch go ahead, and must not replace the pods.
	accepted := traffic.AcceptedBy(spec)
	accepted.Causes = slices.DeleteFunc(slices.Clone(accepted.Causes), func(cause string) bool { return !strings.HasPrefix(cause, nginx.Prefix) })
	accepted.Keys = slices.DeleteFunc(slices.Clone(accepted.Keys), func(key string) bool {
		return !strings.Contains(key, "/") || (strings.Count(key, ":") != 1 && (options.NginxAnnotations || !strings.Contains(key, ":opens:")))
	})
	return &Settings{
		Serving: v1alpha1.IngressServing{
			ClassName: controller.ClassName(), WithoutClass: spec.ServeWithoutClass, WatchNamespace: spec.WatchNamespace, Namespaces: options.Namespaces,
		},
		OnlyCloses: !options.NginxAnnotations, Nginx: applied, Provider: map[string]string{},
		TrustedProxies: spec.TrustedProxies, MinTLS: spec.TLS.MinVersion, Accepted: accepted,
	}
}

func mountSidecar(pod *engine.Pod, traefikFlags map[string]string, settings *Settings, image string) {
	text, _ := json.Marshal(settings) // Strings and booleans always encode.
	flags := map[string]string{"settings": string(text), "directory": routesPath}
	traefikFlags["providers.file.directory"] = routesPath
	// The routes hold hashes of passwords, so they stay off the node's disk.
	memory := corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}}
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: "routes", VolumeSource: memory})
	mounts := []corev1.VolumeMount{{Name: "routes", MountPath: routesPath}}
	// Traefik reads only one folder.
	if at := slices.IndexFunc(pod.Container.VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.MountPath == filesPath }); at >= 0 {
		mounts, flags["copy-from"] = append(mounts, pod.Container.VolumeMounts[at]), filesPath
	}
	pod.Container.VolumeMounts = append(pod.Container.VolumeMounts, corev1.VolumeMount{Name: "routes", MountPath: routesPath, ReadOnly: true})
	pod.Container.StartupProbe = engine.Probe(loadedPath, 2, 1, 150)
	pod.Rules = append(pod.Rules, rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"events"}, Verbs: []string{"create", "patch"}})
	pod.Sidecar = corev1.Container{
		Name: engine.SidecarName, Image: image, Args: append([]string{SidecarCommand}, engine.Args(flags)...),
		VolumeMounts: mounts, SecurityContext: engine.Restricted(65532, 65532),
	}
}

// addSidecarTraffic adds what the sidecar guards for every Ingress. The pods of an older release have none.
func addSidecarTraffic(all *engine.Traffic, flags map[string]string) {
	settings, err := ParseSettings(flags["settings"])
	if err != nil {
		all.Others = append(all.Others, nginx.SSLRedirect)
		return
	}
	config := settings.nginxConfig()
	all.Others = append(all.Others, nginx.Engine{}.AccessSettings(config)...)
	for _, key := range []string{nginx.SSLRedirect, nginx.KeyRejectHandshake} {
		if nginx.IsOn(config.Get(key)) {
			all.Others = append(all.Others, key)
		}
	}
	all.RedirectToHTTPS = all.RedirectToHTTPS || nginx.IsOn(config[nginx.KeyForceRedirect])
	all.AllowList = nginx.Networks(config["whitelist-source-range"])
	all.Accepted = append([]string{}, slices.Concat(settings.Accepted.Causes, settings.Accepted.Keys)...)
}
