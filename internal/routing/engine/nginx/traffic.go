package nginx

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/platform"
)

// The keys of the ConfigMap for which there is a field.
const (
	KeyProtocols        = "ssl-protocols"
	KeyHSTS             = "hsts"
	KeyHSTSMaxAge       = "hsts-max-age"
	KeyHSTSSubdomains   = "hsts-include-subdomains"
	KeyHSTSPreload      = "hsts-preload"
	KeyForceRedirect    = "force-ssl-redirect"
	KeyBodySize         = "proxy-body-size"
	KeyBodyTimeout      = "client-body-timeout"
	KeyHideHeaders      = "hide-headers"
	KeyForwardedHeaders = "use-forwarded-headers"
	KeyTrustedRanges    = "proxy-real-ip-cidr"
	KeyNoAccessLog      = "disable-access-log"
	KeyNoHTTPAccessLog  = "disable-http-access-log"
)

// Other keys that the fields depend on.
const (
	KeyCiphers     = "ssl-ciphers"
	KeyHTTPSnippet = "http-snippet"
)

// KeyRejectHandshake has the default server refuse TLS.
const KeyRejectHandshake = "ssl-reject-handshake"

// SSLRedirect names the redirect of hosts that have a certificate, in engine.Traffic's Others.
const SSLRedirect = "ssl-redirect"

var (
	protocols = map[v1alpha1.TLSVersion]string{v1alpha1.TLS10: "TLSv1", v1alpha1.TLS11: "TLSv1.1", v1alpha1.TLS12: "TLSv1.2", v1alpha1.TLS13: "TLSv1.3"}
	versions  = slices.Sorted(maps.Keys(protocols))

	// otherGuards harden every host, each with the value, if any, that asks for nothing.
	otherGuards = map[string]string{
		KeyRejectHandshake: "false", KeyCiphers: "", "ssl-ecdh-curve": "auto", "add-headers": "", "proxy-set-headers": "",
		"limit-rate": "0", "annotation-value-word-blocklist": "", "main-snippet": "",
	}

	size = regexp.MustCompile(`^(?i)([0-9]{1,12})([kmg]?)$`)
	// redirectServer is what upstream's manifest for TLS at an NLB puts into http-snippet, and what Portico does.
	redirectServer = regexp.MustCompile(`(?m)^\s*server\s*\{\s*listen\s+([0-9]{1,5})( proxy_protocol)?;(?:\s*listen \[::\]:[0-9a-z_ ]+;)?` +
		`\s*return\s+30[1278]\s+https://\$host\$request_uri;\s*\}\s*`)
)

// addTraffic adds the settings that the fields stand for to data, which holds config.
func addTraffic(pod *engine.Pod, spec *v1alpha1.IngressControllerSpec, data map[string]string) {
	pod.RefuseTraffic(spec)
	set := func(field, key, value string) {
		if theirs, found := spec.Config[key]; found && theirs != value {
			pod.RefuseContradiction(key, field)
		}
		data[key] = value
	}
	addTLS(pod, spec, set)
	addHTTP(pod, spec, data, set)
	if len(spec.TrustedProxies) > 0 {
		if proxy := spec.Publish.ProxyProtocol; proxy != nil && !sets.New(proxy.TrustedRanges...).Equal(sets.New(spec.TrustedProxies...)) {
			pod.Refuse("trustedProxies: ingress-nginx has one list for it and for publish.proxyProtocol.trustedRanges; make them the same")
		}
		set("trustedProxies", KeyForwardedHeaders, "true")
		set("trustedProxies", KeyTrustedRanges, strings.Join(spec.TrustedProxies, ","))
		if platform.Limits(spec.TrustedProxies) {
			data[KeyHTTPSnippet] = trustOnly(spec.TrustedProxies) + data[KeyHTTPSnippet]
		}
	}
	if logs := spec.AccessLog; logs != nil {
		set("accessLog", KeyNoAccessLog, strconv.FormatBool(!*logs))
		if *logs && IsOn(spec.Config[KeyNoHTTPAccessLog]) {
			pod.RefuseContradiction(KeyNoHTTPAccessLog, "accessLog")
		}
	}
}

func addTLS(pod *engine.Pod, spec *v1alpha1.IngressControllerSpec, set func(field, key, value string)) {
	if oldest := spec.TLS.MinVersion; oldest != "" {
		if oldest < v1alpha1.TLS12 && spec.Config[KeyCiphers] == "" {
			pod.Refuse("tls.minVersion: ingress-nginx's default ciphers need TLS 1.2; raise it, or set %s in config", KeyCiphers)
		}
		var names []string
		for _, version := range versions[max(0, slices.Index(versions, oldest)):] {
			names = append(names, protocols[version])
		}
		set("tls.minVersion", KeyProtocols, strings.Join(names, " "))
	}
	if hsts := spec.TLS.HSTS; hsts != nil {
		if spec.Publish.TLSAtLoadBalancer {
			pod.Refuse("tls.hsts: ingress-nginx sends it only where it ends TLS itself; remove it or publish.tlsAtLoadBalancer, or use Traefik")
		}
		set("tls.hsts", KeyHSTS, "true")
		set("tls.hsts", KeyHSTSMaxAge, seconds(hsts.MaxAge.Duration))
		set("tls.hsts", KeyHSTSSubdomains, strconv.FormatBool(hsts.IncludeSubdomains))
		set("tls.hsts", KeyHSTSPreload, strconv.FormatBool(hsts.Preload))
	}
}

func addHTTP(pod *engine.Pod, spec *v1alpha1.IngressControllerSpec, data map[string]string, set func(field, key, value string)) {
	switch {
	case engine.RedirectsOnOwnPort(spec):
		data[KeyHTTPSnippet] = redirectSnippet(spec) + data[KeyHTTPSnippet]
		if value, found := spec.Config[KeyForceRedirect]; found && !IsOn(value) {
			pod.RefuseContradiction(KeyForceRedirect, "http.redirectToHTTPS")
		}
	case spec.HTTP.RedirectToHTTPS:
		set("http.redirectToHTTPS", KeyForceRedirect, "true")
	}
	if limit := spec.HTTP.MaxBodySize; limit != nil {
		set("http.maxBodySize", KeyBodySize, formatSize(limit.Value()))
	}
	if timeout := spec.HTTP.ReadTimeout; timeout != nil {
		set("http.readTimeout", KeyBodyTimeout, seconds(timeout.Duration))
	}
	if len(spec.HTTP.HideHeaders) > 0 {
		set("http.hideHeaders", KeyHideHeaders, strings.Join(spec.HTTP.HideHeaders, ","))
	}
}

func redirectSnippet(spec *v1alpha1.IngressControllerSpec) string {
	listen := fmt.Sprint(engine.PortsOf(spec).Number(engine.Redirect))
	if spec.Publish.ProxyProtocol != nil {
		listen += " proxy_protocol"
	}
	// nginx does not start if it is told to listen on a family that the node lacks.
	if cmp.Or(spec.Publish.IPFamilyPolicy, corev1.IPFamilyPolicySingleStack) != corev1.IPFamilyPolicySingleStack {
		listen += ";\n  listen [::]:" + listen
	}
	return "server {\n  listen " + listen + ";\n  return 308 https://$host$request_uri;\n}\n"
}

// CutRedirectServer finds a server in http-snippet that only redirects to HTTPS. It returns its port, or 0, and the rest of the snippet.
func CutRedirectServer(snippet string) (port int32, rest string) {
	at := redirectServer.FindStringSubmatchIndex(snippet)
	if at == nil {
		return 0, snippet
	}
	number, _ := strconv.ParseInt(snippet[at[2]:at[3]], 10, 32) // It is at most five digits.
	return int32(number), snippet[:at[0]] + snippet[at[1]:]
}

func seconds(duration time.Duration) string { return fmt.Sprint(int64(duration / time.Second)) }

func formatSize(bytes int64) string {
	if bytes > 0 && bytes%(1<<20) == 0 {
		return fmt.Sprintf("%dm", bytes>>20)
	}
	return fmt.Sprint(bytes)
}

// ParseSize reads a size such as 8m, in bytes.
func ParseSize(text string) (bytes int64, valid bool) {
	parts := size.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return 0, false
	}
	number, _ := strconv.ParseInt(parts[1], 10, 64) // It is at most twelve digits.
	shift := map[string]int{"k": 10, "m": 20, "g": 30}[strings.ToLower(parts[2])]
	if number > math.MaxInt64>>shift { // nginx refuses it too.
		return 0, false
	}
	return number << shift, true
}

func (e Engine) Traffic(controller *v1alpha1.IngressController, pod engine.Pod) engine.Traffic {
	return TrafficOf(pod.ConfigMaps[e.SettingsConfigMap(controller)], controller.Spec.Publish.TLSAtLoadBalancer)
}

// TrafficOf reads the ConfigMap as ingress-nginx does, with its defaults.
func TrafficOf(data map[string]string, tlsAtLoadBalancer bool) engine.Traffic {
	redirectPort, _ := CutRedirectServer(data[KeyHTTPSnippet])
	traffic := engine.Traffic{
		MinTLS: v1alpha1.TLS12, RedirectToHTTPS: IsOn(data[KeyForceRedirect]) || (tlsAtLoadBalancer && redirectPort != 0),
		HiddenHeaders: object.SplitList(data[KeyHideHeaders]),
	}
	traffic.MaxBodySize, _ = ParseSize(cmp.Or(data[KeyBodySize], "1m")) // nginx does not start with an invalid one.
	listed := strings.Fields(data[KeyProtocols])
	if at := slices.IndexFunc(versions, func(v v1alpha1.TLSVersion) bool { return slices.Contains(listed, protocols[v]) }); at >= 0 && !tlsAtLoadBalancer {
		traffic.MinTLS = versions[at]
	}
	age, err := strconv.ParseUint(cmp.Or(strings.TrimSpace(data[KeyHSTSMaxAge]), "31536000"), 10, 32)
	if err == nil && !isOff(data[KeyHSTS]) && !tlsAtLoadBalancer {
		traffic.HSTS = v1alpha1.IngressHSTS{IncludeSubdomains: !isOff(data[KeyHSTSSubdomains]), Preload: IsOn(data[KeyHSTSPreload])}
		traffic.HSTS.MaxAge.Duration = time.Duration(age) * time.Second
	}
	if len(Engine{}.ClientAddressSettings(data)) > 0 {
		traffic.TrustedProxies = Networks(cmp.Or(data[KeyTrustedRanges], "0.0.0.0/0"))
	}
	traffic.Others = slices.DeleteFunc(slices.Sorted(maps.Keys(data)), func(key string) bool { return !restricts(otherGuards, key, data[key]) })
	if !isOff(data[SSLRedirect]) {
		traffic.Others = append(traffic.Others, SSLRedirect)
	}
	return traffic
}

// isOff reads a switch that is on by default, and stays so for a value that ingress-nginx cannot parse.
func isOff(value string) bool {
	on, err := strconv.ParseBool(value)
	return err == nil && !on
}
