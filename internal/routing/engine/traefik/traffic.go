package traefik

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
)

const (
	trafficFile = "traffic.yaml"

	// trafficChain is on both entry points. It is defined even when empty, because old pods read the new file too.
	trafficChain   = "portico-traffic"
	trafficHeaders = "portico-headers"
	trafficBody    = "portico-body-size"
	trafficToHTTPS = "portico-to-https"

	// topPriority is the highest that Traefik allows a router.
	topPriority = math.MaxInt64 - 1000
)

var (
	webEntryPoints = []string{"entrypoints.web", "entrypoints.websecure"}
	tlsVersions    = map[v1alpha1.TLSVersion]string{
		v1alpha1.TLS10: "VersionTLS10", v1alpha1.TLS11: "VersionTLS11", v1alpha1.TLS12: "VersionTLS12", v1alpha1.TLS13: "VersionTLS13",
	}
)

// These types are the part of Traefik's dynamic configuration that the fields tls and http need.
type (
	trafficConfig struct {
		HTTP struct {
			Routers     map[string]redirectRouter    `json:"routers,omitempty"`
			Middlewares map[string]trafficMiddleware `json:"middlewares"`
		} `json:"http"`
		TLS struct {
			Options struct {
				Default struct {
					MinVersion string `json:"minVersion"`
				} `json:"default"`
			} `json:"options"`
		} `json:"tls,omitzero"`
	}
	redirectRouter struct {
		EntryPoints []string `json:"entryPoints"`
		Rule        string   `json:"rule"`
		Priority    int64    `json:"priority"`
		Middlewares []string `json:"middlewares"`
		Service     string   `json:"service"`
	}
	trafficMiddleware struct {
		Chain     chain                `json:"chain,omitzero"`
		Headers   trafficHeaderOptions `json:"headers,omitzero"`
		Buffering struct {
			MaxRequestBodyBytes int64 `json:"maxRequestBodyBytes"`
		} `json:"buffering,omitzero"`
		RedirectScheme struct {
			Scheme    string `json:"scheme"`
			Permanent bool   `json:"permanent"`
		} `json:"redirectScheme,omitzero"`
	}
	trafficHeaderOptions struct {
		Request           map[string]string `json:"customRequestHeaders,omitempty"`
		Response          map[string]string `json:"customResponseHeaders,omitempty"`
		STSSeconds        *int64            `json:"stsSeconds,omitempty"`
		IncludeSubdomains bool              `json:"stsIncludeSubdomains,omitempty"`
		Preload           bool              `json:"stsPreload,omitempty"`
		ForceSTS          bool              `json:"forceSTSHeader,omitempty"`
	}
)

// trafficConfigMap is apart from that of the routes, so that it stays until the last pod that needs it has gone.
func trafficConfigMap(controller *v1alpha1.IngressController) string {
	return controller.WorkloadName() + ".traefik-traffic"
}

// trafficFlags sets the options that the fields stand for, among flags that already hold config.
type trafficFlags struct {
	pod   *engine.Pod
	spec  *v1alpha1.IngressControllerSpec
	flags map[string]string
}

// configKey returns config's spelling of an option.
func (f trafficFlags) configKey(name string) string {
	for key := range f.spec.Config {
		if strings.EqualFold(key, name) {
			return key
		}
	}
	return name
}

func (f trafficFlags) set(field, name, value string) {
	key := f.configKey(name)
	if theirs, found := f.spec.Config[key]; found && theirs != value {
		f.pod.RefuseContradiction(key, field)
	}
	f.flags[key] = value
}

// exclude refuses an option of config, and all below it.
func (f trafficFlags) exclude(field, name string) {
	for _, key := range slices.Sorted(maps.Keys(f.spec.Config)) {
		if strings.HasPrefix(strings.ToLower(key)+".", name+".") && f.spec.Config[key] != "false" {
			f.pod.RefuseContradiction(key, field)
		}
	}
}

// addTraffic gives the pod what tls, http, trustedProxies and accessLog ask for. Without them it changes nothing.
func addTraffic(pod *engine.Pod, flags map[string]string, controller *v1alpha1.IngressController, compatibility bool) {
	spec := &controller.Spec
	pod.RefuseTraffic(spec)
	f := trafficFlags{pod, spec, flags}
	for _, entry := range webEntryPoints {
		if timeout := spec.HTTP.ReadTimeout; timeout != nil {
			f.set("http.readTimeout", entry+".transport.respondingtimeouts.readtimeout", fmt.Sprintf("%ds", timeout.Duration/time.Second))
		}
		if len(spec.TrustedProxies) > 0 {
			f.set("trustedProxies", entry+".forwardedheaders.trustedips", strings.Join(spec.TrustedProxies, ","))
			f.exclude("trustedProxies", entry+".forwardedheaders.insecure")
		}
	}
	if logs := spec.AccessLog; logs != nil && *logs {
		f.set("accessLog", "accesslog", "true")
	} else if logs != nil {
		f.exclude("accessLog", "accesslog")
	}
	if spec.TLS.MinVersion != "" {
		f.exclude("tls.minVersion", "entrypoints.websecure.http.tls.options")
	}
	if spec.HTTP.RedirectToHTTPS {
		f.exclude("http.redirectToHTTPS", "entrypoints.web.http.redirections")
	}
	if spec.HTTP.MaxBodySize != nil && compatibility {
		f.limitNginxBodies(spec.HTTP.MaxBodySize.Value())
	}
	if config, needed := trafficConfigOf(spec, compatibility); needed {
		f.mount(controller, config)
	}
}

// limitNginxBodies leaves the limit to the provider, so that an Ingress's proxy-body-size overrides it as under nginx.
func (f trafficFlags) limitNginxBodies(bytes int64) {
	f.set("http.maxBodySize", nginxProvider+".proxybodysize", fmt.Sprint(bytes))
	if bytes == 0 {
		return
	}
	f.set("http.maxBodySize", nginxProvider+".proxyrequestbuffering", "true")
	if f.spec.GatewayAPI {
		f.pod.Refuse("http.maxBodySize: with nginxCompatibility it would not hold for Gateways; remove it, or serve them with another IngressController")
	}
}

func (f trafficFlags) mount(controller *v1alpha1.IngressController, config trafficConfig) {
	text, _ := json.MarshalIndent(config, "", "  ") // Strings and numbers always encode.
	// The digest in the path replaces the pods, so a change is in force once the IngressController is Ready.
	item := corev1.KeyToPath{Key: trafficFile, Path: fmt.Sprintf("%.4x-%s", sha256.Sum256(text), trafficFile)}
	name := trafficConfigMap(controller)
	if f.pod.ConfigMaps == nil {
		f.pod.ConfigMaps = map[string]map[string]string{}
	}
	f.pod.ConfigMaps[name] = map[string]string{trafficFile: string(text) + "\n"}
	project(f.pod, corev1.VolumeProjection{ConfigMap: &corev1.ConfigMapProjection{
		LocalObjectReference: corev1.LocalObjectReference{Name: name}, Items: []corev1.KeyToPath{item},
	}})
	f.flags["providers.file.directory"] = filesPath
	f.prependMiddleware(trafficChain)
}

// prependMiddleware gives every router of the web's entry points one from a file.
func (f trafficFlags) prependMiddleware(name string) {
	for _, entry := range webEntryPoints {
		key := f.configKey(entry + ".http.middlewares")
		f.flags[key] = strings.TrimSuffix(name+"@file,"+f.flags[key], ",")
	}
}

func trafficConfigOf(spec *v1alpha1.IngressControllerSpec, compatibility bool) (config trafficConfig, needed bool) {
	var chain, headers, body, redirect trafficMiddleware
	middlewares := map[string]trafficMiddleware{}
	chain.Chain.Middlewares = []string{}
	if headers.Headers = headersOf(spec); spec.TLS.HSTS != nil || len(headers.Headers.Request)+len(headers.Headers.Response) > 0 {
		middlewares[trafficHeaders] = headers
		chain.Chain.Middlewares = append(chain.Chain.Middlewares, trafficHeaders)
	}
	if limit := spec.HTTP.MaxBodySize; limit != nil && limit.Value() > 0 && !compatibility {
		body.Buffering.MaxRequestBodyBytes = limit.Value()
		middlewares[trafficBody] = body
		chain.Chain.Middlewares = append(chain.Chain.Middlewares, trafficBody)
	}
	if spec.HTTP.RedirectToHTTPS && !redirectsByRoute(spec, compatibility) {
		redirect.RedirectScheme.Scheme, redirect.RedirectScheme.Permanent = "https", true
		middlewares[trafficToHTTPS] = redirect
		config.HTTP.Routers = map[string]redirectRouter{trafficToHTTPS: redirectRouterOf(spec, compatibility)}
	}
	config.TLS.Options.Default.MinVersion = tlsVersions[spec.TLS.MinVersion]
	needed = len(middlewares) > 0 || spec.TLS.MinVersion != ""
	middlewares[trafficChain] = chain
	config.HTTP.Middlewares = middlewares
	return config, needed
}

func headersOf(spec *v1alpha1.IngressControllerSpec) trafficHeaderOptions {
	headers := trafficHeaderOptions{Response: map[string]string{}}
	for _, name := range spec.HTTP.HideHeaders {
		headers.Response[name] = ""
	}
	if hsts := spec.TLS.HSTS; hsts != nil {
		headers.STSSeconds, headers.IncludeSubdomains, headers.Preload = new(int64(hsts.MaxAge.Seconds())), hsts.IncludeSubdomains, hsts.Preload
		headers.ForceSTS = spec.Publish.TLSAtLoadBalancer // Browsers ignore it on plain HTTP.
	}
	if engine.RedirectsOnOwnPort(spec) {
		// Only the HTTPS port leads here, and a load balancer that passes TCP on cannot say so.
		headers.Request = map[string]string{"X-Forwarded-Proto": "https"}
	}
	return headers
}

// redirectRouterOf does not use the entry point's own redirection, which answers 418 when a trusted proxy has ended TLS.
func redirectRouterOf(spec *v1alpha1.IngressControllerSpec, compatibility bool) redirectRouter {
	router := redirectRouter{
		EntryPoints: []string{engine.Redirect}, Rule: "PathPrefix(`/`)", Priority: topPriority, Middlewares: []string{trafficToHTTPS}, Service: "noop@internal",
	}
	if engine.RedirectsOnOwnPort(spec) {
		return router
	}
	// Traefik has replaced the header by then, unless it came from a trusted proxy.
	router.EntryPoints = []string{entryPoints[engine.HTTP]}
	router.Rule = "!HeaderRegexp(`X-Forwarded-Proto`, `(?i)^(https|wss)$`) && !PathPrefix(`/.well-known/acme-challenge/`)"
	if compatibility {
		// Load balancers that were set up for ingress-nginx probe this path by address.
		router.Rule += " && !(Path(`/healthz`) && HostRegexp(`^[0-9.]+$|:`))"
	}
	return router
}

func (Engine) Traffic(controller *v1alpha1.IngressController, pod engine.Pod) engine.Traffic {
	flags := pod.Flags()
	var config trafficConfig
	if strings.Contains(flags["entrypoints.web.http.middlewares"], trafficChain) {
		_ = json.Unmarshal([]byte(pod.ConfigMaps[trafficConfigMap(controller)][trafficFile]), &config) // What cannot be read guards nothing.
	}
	traffic := config.traffic()
	traffic.RedirectToHTTPS = traffic.RedirectToHTTPS || flags["entrypoints.web.http.redirections.entrypoint.to"] != ""
	if flags[nginxProvider] != "" {
		addSidecarTraffic(&traffic, flags)
	}
	if nginx.IsOn(flags[nginxProvider+".proxyrequestbuffering"]) {
		traffic.MaxBodySize = 1 << 20
		if bytes, err := strconv.ParseInt(flags[nginxProvider+".proxybodysize"], 10, 64); err == nil {
			traffic.MaxBodySize = bytes
		}
	}
	for _, entry := range webEntryPoints {
		traffic.TrustedProxies = append(traffic.TrustedProxies, nginx.Networks(flags[entry+".forwardedheaders.trustedips"])...)
		if nginx.IsOn(flags[entry+".forwardedheaders.insecure"]) {
			traffic.TrustedProxies = append(traffic.TrustedProxies, "0.0.0.0/0", "::/0")
		}
		for _, option := range []string{entry + ".http.middlewares", entry + ".http.tls.options"} {
			for name := range strings.SplitSeq(flags[option], ",") {
				if name != "" && !strings.HasPrefix(name, "portico-") {
					traffic.Others = append(traffic.Others, name+" of "+option)
				}
			}
		}
	}
	traffic.TrustedProxies = slices.Compact(slices.Sorted(slices.Values(traffic.TrustedProxies)))
	return traffic
}

func (c trafficConfig) traffic() engine.Traffic {
	headers := c.HTTP.Middlewares[trafficHeaders].Headers
	traffic := engine.Traffic{
		MinTLS: v1alpha1.TLS12, RedirectToHTTPS: len(c.HTTP.Routers) > 0, HiddenHeaders: slices.Sorted(maps.Keys(headers.Response)),
		MaxBodySize: c.HTTP.Middlewares[trafficBody].Buffering.MaxRequestBodyBytes,
	}
	traffic.BuffersResponses = traffic.MaxBodySize > 0 // A file cannot switch that off.
	for version, name := range tlsVersions {
		if name == c.TLS.Options.Default.MinVersion {
			traffic.MinTLS = version
		}
	}
	if headers.STSSeconds != nil {
		traffic.HSTS = v1alpha1.IngressHSTS{IncludeSubdomains: headers.IncludeSubdomains, Preload: headers.Preload}
		traffic.HSTS.MaxAge.Duration = time.Duration(*headers.STSSeconds) * time.Second
	}
	return traffic
}
