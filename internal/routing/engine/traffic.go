package engine

import (
	"fmt"
	"net/textproto"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/platform"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// Traffic is what guards every request to an engine, whether a field, config or the engine's default asks for it.
type Traffic struct {
	MinTLS v1alpha1.TLSVersion
	// HSTS is zero if none is sent.
	HSTS            v1alpha1.IngressHSTS
	RedirectToHTTPS bool
	// MaxBodySize is in bytes, and 0 is no limit.
	MaxBodySize    int64
	HiddenHeaders  []string
	TrustedProxies []string
	// BuffersResponses says that a response is sent only once it is complete.
	BuffersResponses bool
	// Others names the settings that guard, and for which there is no field.
	Others []string
	// AllowList and Accepted are a sidecar's: the ranges for Ingresses that name none, and the guards that it lets go. Without one both are nil.
	AllowList, Accepted []string
}

// Loosened describes each guard that after ends or weakens.
func (t Traffic) Loosened(after Traffic) (widens []string) {
	note := func(weaker bool, format string, args ...any) {
		if weaker {
			widens = append(widens, fmt.Sprintf(format, args...))
		}
	}
	note(after.MinTLS < t.MinTLS, "accepts TLS %s, where the oldest was %s (tls.minVersion)", after.MinTLS, t.MinTLS)
	if was, now := t.HSTS, after.HSTS; was.MaxAge.Duration > 0 {
		sent := now.MaxAge.Duration > 0
		note(!sent, "HSTS ends (tls.hsts)")
		note(sent && now.MaxAge.Duration < was.MaxAge.Duration, "HSTS lasts %s, where it was %s (tls.hsts)", now.MaxAge.Duration, was.MaxAge.Duration)
		note(sent && was.IncludeSubdomains && !now.IncludeSubdomains, "HSTS no longer covers subdomains (tls.hsts)")
		note(sent && was.Preload && !now.Preload, "HSTS loses preload (tls.hsts)")
	}
	note(t.RedirectToHTTPS && !after.RedirectToHTTPS, "plain HTTP is no longer redirected for every host (http.redirectToHTTPS)")
	note(t.MaxBodySize > 0 && (after.MaxBodySize == 0 || after.MaxBodySize > t.MaxBodySize),
		"accepts request bodies over %s (http.maxBodySize)", resource.NewQuantity(t.MaxBodySize, resource.BinarySI))
	shown := missing(t.HiddenHeaders, after.HiddenHeaders)
	note(len(shown) > 0, "responses show %s (http.hideHeaders)", strings.Join(shown, ", "))
	trusted := after.TrustedProxies
	if len(t.TrustedProxies) > 0 {
		trusted = platform.NewlyAllowed(t.TrustedProxies, trusted)
	}
	note(len(trusted) > 0, "believes the X-Forwarded-* headers of %s (trustedProxies)", strings.Join(trusted, ", "))
	dropped := missing(t.Others, after.Others)
	note(len(dropped) > 0, "no longer applies %s", strings.Join(dropped, ", "))
	note(len(t.AllowList) > 0 && len(platform.NewlyAllowed(t.AllowList, after.AllowList)) > 0, "whitelist-source-range lets in more")
	accepted := missing(after.Accepted, t.Accepted)
	note(t.Accepted != nil && len(accepted) > 0, "serves without %s", strings.Join(accepted, ", "))
	return widens
}

func missing(before, after []string) []string {
	return slices.DeleteFunc(slices.Clone(before), func(name string) bool {
		return slices.ContainsFunc(after, func(other string) bool { return strings.EqualFold(name, other) })
	})
}

// RefuseTraffic refuses what no engine can do.
func (p *Pod) RefuseTraffic(spec *v1alpha1.IngressControllerSpec) {
	if spec.TLS.MinVersion != "" && spec.Publish.TLSAtLoadBalancer {
		p.Refuse("tls.minVersion would have no effect with publish.tlsAtLoadBalancer: remove it, and set the version on the load balancer")
	}
	if https := spec.Publish.Ports.HTTPS; spec.HTTP.RedirectToHTTPS && https != nil && *https == 0 {
		p.Refuse("http.redirectToHTTPS would lead nowhere, because publish.ports.https is 0: remove one")
	}
}

// RefuseContradiction refuses a key of config that says something else than a field.
func (p *Pod) RefuseContradiction(key, field string) {
	p.Refuse("config: %s contradicts %s; remove one", key, field)
}

// Headers returns what happens to the headers of the response to a request.
func (t Traffic) Headers(request traffic.Request) traffic.Headers {
	headers := traffic.Headers{HSTS: t.HSTS.MaxAge.Duration > 0 && (request.EndsTLS() || request.Offloaded)}
	for _, name := range t.HiddenHeaders {
		headers.Hidden = append(headers.Hidden, textproto.CanonicalMIMEHeaderKey(name))
	}
	return headers
}
