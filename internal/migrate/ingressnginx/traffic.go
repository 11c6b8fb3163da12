package ingressnginx

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/platform"
)

const (
	defaultReadTimeout = time.Minute
	// uploadTimeout stands in for nginx's having no limit on the time of a whole request.
	uploadTimeout = time.Hour
	longestRead   = 168 * time.Hour
)

// readTraffic moves into fields what the ConfigMap and nginx's defaults do to every request, so that it outlives a change of engine.
func (t *translation) readTraffic(config map[string]string) {
	take := func(keys ...string) {
		for _, key := range keys {
			delete(config, key)
		}
	}
	traffic := nginx.TrafficOf(config, t.spec.Publish.TLSAtLoadBalancer)
	t.readTLS(traffic, config, take)
	t.readHTTP(traffic, config, take)
	if nginx.IsOn(config[nginx.KeyForwardedHeaders]) {
		t.readTrustedProxies(traffic.TrustedProxies)
		take(nginx.KeyForwardedHeaders, nginx.KeyTrustedRanges)
		if len(t.spec.TrustedProxies) == 0 {
			take(nginx.Engine{}.ClientAddressSettings(config)...) // Without a list they would believe everyone.
		}
	}
	if partly := nginx.IsOn(config[nginx.KeyNoHTTPAccessLog]); !partly || !t.engine.NativeNginx {
		t.spec.AccessLog = new(!partly && !nginx.IsOn(config[nginx.KeyNoAccessLog]))
		take(nginx.KeyNoAccessLog, nginx.KeyNoHTTPAccessLog)
	}
	if t.engine.NativeNginx {
		return
	}
	for _, key := range traffic.Others {
		if key != nginx.SSLRedirect && !t.carry(key, config[key]) {
			t.lose("WIDENS ACCESS: %s has nothing in place of the setting %s, which guards every host.", t.engine.Title, key)
			take(key)
		}
	}
}

func (t *translation) readTLS(traffic engine.Traffic, config map[string]string, take func(...string)) {
	if t.spec.Publish.TLSAtLoadBalancer {
		return
	}
	t.spec.TLS.MinVersion = traffic.MinTLS
	if config[nginx.KeyCiphers] == "" { // The default ciphers rule the older versions out.
		t.spec.TLS.MinVersion = max(traffic.MinTLS, v1alpha1.TLS12)
	}
	take(nginx.KeyProtocols)
	if traffic.HSTS != (v1alpha1.IngressHSTS{}) {
		t.spec.TLS.HSTS = &traffic.HSTS
		take(nginx.KeyHSTS, nginx.KeyHSTSMaxAge, nginx.KeyHSTSSubdomains, nginx.KeyHSTSPreload)
	}
}

func (t *translation) readHTTP(traffic engine.Traffic, config map[string]string, take func(...string)) {
	http := &t.spec.HTTP
	if https := t.spec.Publish.Ports.HTTPS; https == nil || *https != 0 {
		http.RedirectToHTTPS = http.RedirectToHTTPS || nginx.IsOn(config[nginx.KeyForceRedirect])
		take(nginx.KeyForceRedirect)
	} else if traffic.RedirectToHTTPS {
		t.toDo("Publish HTTPS and set http.redirectToHTTPS. %s holds for ingress-nginx only.", nginx.KeyForceRedirect)
	}
	if _, valid := nginx.ParseSize(config[nginx.KeyBodySize]); valid || config[nginx.KeyBodySize] == "" {
		http.MaxBodySize = resource.NewQuantity(traffic.MaxBodySize, resource.BinarySI)
		take(nginx.KeyBodySize)
	}
	if len(traffic.HiddenHeaders) > 0 {
		http.HideHeaders = slices.Compact(slices.Sorted(slices.Values(traffic.HiddenHeaders)))
		take(nginx.KeyHideHeaders)
	}
	// nginx's time-out is for each piece of a body, and Traefik's for the whole, so a short one must not become a field.
	seconds, _ := strconv.ParseInt(config[nginx.KeyBodyTimeout], 10, 32) // nginx has its default in place of an invalid one.
	timeout := time.Duration(seconds) * time.Second
	if !t.engine.NativeNginx {
		timeout = max(timeout, uploadTimeout)
	}
	if timeout > defaultReadTimeout {
		http.ReadTimeout = &metav1.Duration{Duration: min(timeout, longestRead)}
		take(nginx.KeyBodyTimeout)
	}
}

func (t *translation) readTrustedProxies(ranges []string) {
	if proxy := t.spec.Publish.ProxyProtocol; proxy != nil {
		ranges = proxy.TrustedRanges
	}
	for _, network := range ranges {
		if _, err := netip.ParsePrefix(network); err == nil {
			t.spec.TrustedProxies = append(t.spec.TrustedProxies, network)
		} else {
			t.toDo("Add the load balancer's networks to trustedProxies. %s has %q, which is not a network and is left out.", nginx.KeyTrustedRanges, network)
		}
	}
	if platform.OpensToAll(t.spec.TrustedProxies) {
		t.toDo("Narrow trustedProxies to the proxies in front. As now, any client can claim any address.")
	} else if len(t.spec.TrustedProxies) > 0 {
		t.toDo("Check that trustedProxies has every proxy that ends TLS. nginx has believed X-Forwarded-Proto from anyone, and now only these count.")
	}
}

// takeRedirectServer reports whether port is that of a server in http-snippet which only redirects to HTTPS, and makes a field of it.
func (t *translation) takeRedirectServer(config map[string]string, port int32) bool {
	found, rest := nginx.CutRedirectServer(config[nginx.KeyHTTPSnippet])
	if found == 0 || found != port {
		return false
	}
	if config[nginx.KeyHTTPSnippet] = rest; strings.TrimSpace(rest) == "" {
		delete(config, nginx.KeyHTTPSnippet)
	}
	t.spec.HTTP.RedirectToHTTPS = true
	return true
}
