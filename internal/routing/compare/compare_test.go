package compare_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/compare"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/engine/traefik"
	"github.com/portico-k8s/portico/test/fixtures/enginetest"
)

type (
	ingresses = []*networkingv1.Ingress
	settings  = map[string]string
	spec      = v1alpha1.IngressControllerSpec
)

var ingress = enginetest.Ingress

const office, basic, users = "whitelist-source-range: 192.0.2.0/24", "auth-type: basic", "auth-secret: users"

// move is one from ingress-nginx to a Traefik with the fields that the import fills in from nginx's defaults.
type move struct {
	config, flags settings
	edit          func(*spec)
	ownMode       bool
	ingresses     ingresses
}

func (m move) differences(t testing.TB) []compare.Difference {
	t.Helper()
	controller := &v1alpha1.IngressController{ObjectMeta: metav1.ObjectMeta{Name: enginetest.Class}}
	controller.Spec.TLS.HSTS = &v1alpha1.IngressHSTS{MaxAge: metav1.Duration{Duration: time.Hour}}
	controller.Spec.HTTP.MaxBodySize = new(resource.MustParse("1Mi"))
	if m.edit != nil {
		m.edit(&controller.Spec)
	}
	pod := traefik.Engine{}.Pod(controller, engine.Options{NginxAnnotations: !m.ownMode})
	before := compare.Side{Engine: nginx.Engine{}, Controller: controller, Pod: nginx.Installed(controller, m.flags, m.config)}
	differences, judged := compare.Engines(before, compare.Side{Engine: traefik.Engine{}, Controller: controller, Pod: pod}, enginetest.Objects(m.ingresses...))
	if !judged || len(pod.Refusals) > 0 {
		t.Fatalf("judged is %t, and the refusals are %q", judged, pod.Refusals)
	}
	return differences
}

func keeping(config settings) func(*spec) { return func(s *spec) { s.Config = config } }

func TestWhatIsCarriedMakesNoDifference(t *testing.T) {
	global := settings{
		"global-auth-url": "http://auth/", "whitelist-source-range": "10.0.0.0/8", "denylist-source-range": "10.1.0.0/16",
		"global-allowed-response-headers": "X-Added", "no-auth-locations": "/open", "ssl-redirect": "false",
	}
	signIn := settings{"global-auth-url": "http://auth/", "global-auth-signin": "https://$host/start?rd=$request_uri", "global-auth-response-headers": "X-User"}
	onEachHost := settings{
		"global-auth-url": "$scheme://$host/oauth2/auth", "global-auth-signin": "$scheme://$host/oauth2/start", "global-auth-response-headers": "X-User",
	}
	rejects := settings{"ssl-reject-handshake": "true"}
	for name, m := range map[string]move{
		"a sign-in on each host": {config: onEachHost, edit: keeping(onEachHost), ingresses: ingresses{
			ingress("a/1", "h/ Prefix app", "i/ Prefix api", "server-alias: j"), ingress("a/2", "h/oauth2 Prefix admin", "enable-global-auth: false"),
		}},
		"no handshake for other hosts": {
			config: rejects, edit: keeping(rejects), ingresses: ingresses{ingress("a/1", "h/a Prefix app", "*.w/ Prefix api", "/any Prefix admin")},
		},
		"a redirect beside the default backend": {
			flags: settings{"default-backend-service": "a/admin"}, config: settings{"force-ssl-redirect": "true"},
			edit: func(s *spec) {
				s.HTTP.RedirectToHTTPS, s.Config = true, settings{"providers.kubernetesingressnginx.defaultBackendService": "a/admin"}
			},
			ingresses: ingresses{ingress("a/1", "h/app Prefix app")},
		},
		"a server name that no backend has": {
			ingresses: ingresses{ingress("a/1", "h/ Prefix app", "backend-protocol: HTTPS", "proxy-ssl-secret: a/ca", "proxy-ssl-server-name: on")},
		},
		"an exact path beside an open one": {ingresses: ingresses{
			ingress("a/open", "h/ Prefix app", "h/api Prefix app"),
			ingress("a/admin", "h/admin Exact app", "h/api/metrics Exact app", "h/wp-login ImplementationSpecific app", "h/slash/ Prefix app", office),
		}},
		"a client certificate on a shared host": {ingresses: ingresses{
			ingress("a/first", "h/ Prefix app", "tls", "auth-tls-secret: a/ca"),
			ingress("a/same", "h/api Prefix api", "tls", "auth-tls-secret: a/ca"), ingress("a/solver", "h/.well-known/acme-challenge/t Exact admin"),
		}},
		"a password on a default backend": {ingresses: ingresses{
			ingress("a/1", "h/app Prefix app", "default admin", basic, users),
			ingress("a/2", "default api", basic, users),
		}},
		"a missing Secret": {ingresses: ingresses{
			ingress("a/1", "h/ Prefix app"), ingress("a/2", "h/private Prefix app", basic, "auth-secret: gone"),
			ingress("a/3", "m/ Prefix app", "auth-tls-secret: a/gone"), ingress("a/4", "m/open Prefix app"),
		}},
		"longer paths for other hosts": {ingresses: ingresses{
			ingress("a/1", "pay.w/ Prefix app", "id.w/login Prefix app", basic, users),
			ingress("b/1", "*.w/api Prefix app", "/checkout Prefix api"),
		}},
		"a later claim": {ingresses: ingresses{ingress("b/owner", "h/ Prefix app", "h/api Prefix api"), ingress("a/late", "h/ Prefix app", "h/api Prefix api")}},
		"rewrites": {ingresses: ingresses{
			ingress("a/1", "h/app(/|$)(.*) Prefix app", "use-regex: true", "rewrite-target: /$2"),
			ingress("a/2", "h/old Prefix api", "rewrite-target: /", office), ingress("a/3", "h/v[0-9]+/[^/]+ ImplementationSpecific api", "use-regex: true"),
		}},
		"redirects": {ingresses: ingresses{
			ingress("a/1", "h/ Prefix app", "tls", "app-root: /app", "from-to-www-redirect: true", "server-alias: other"),
			ingress("a/2", "r/ Prefix app", "permanent-redirect: https://h$request_uri"), ingress("a/3", "s/go/(.*) Prefix app", "rewrite-target: https://h/$1"),
		}},
		"lists and logins": {ingresses: ingresses{
			ingress("a/1", "h/ Prefix app", "denylist-source-range: 192.0.2.7,2001:db8::/32"),
			ingress("a/2", "h/any Prefix app", office, basic, users, "satisfy: any"),
			ingress("a/3", "h/sso Prefix app", "auth-url: http://auth/", "auth-signin: http://in/"),
			ingress("a/4", "h/big Prefix app", "proxy-body-size: 1k"),
		}},
		"the ConfigMap's guards": {config: global, edit: keeping(global), ingresses: ingresses{
			ingress("a/1", "h/ Prefix app", "h/open Prefix api", "tls", "custom-headers: a/headers"),
			ingress("a/2", "h/own Prefix app", office, "enable-global-auth: false"),
		}},
		"a sign-in for all": {config: signIn, edit: keeping(signIn), ingresses: ingresses{
			ingress("a/1", "h/ Prefix app", "tls"), ingress("a/2", "h/start Prefix api", "enable-global-auth: false"),
			ingress("a/3", "*.w/ Prefix app", "auth-signin: http://unread/"), ingress("a/4", "h/own Prefix app", "auth-url: http://own/"),
		}},
		"the default backend": {
			flags: settings{"default-backend-service": "a/admin"}, config: settings{"block-cidrs": "192.0.2.0/24"},
			edit:      keeping(settings{"providers.kubernetesingressnginx.defaultbackendservice": "a/admin", "block-cidrs": "192.0.2.0/24"}),
			ingresses: ingresses{ingress("a/1", "h/app Prefix app")},
		},
		"a proxy that ends TLS": {
			config:    settings{"use-forwarded-headers": "true", "proxy-real-ip-cidr": "10.0.0.0/8"},
			edit:      func(s *spec) { s.TrustedProxies = []string{"10.0.0.0/8"} },
			ingresses: ingresses{ingress("a/1", "h/ Prefix app", "force-ssl-redirect: true", office, "from-to-www-redirect: true")},
		},
		"the fields": {
			config: settings{"force-ssl-redirect": "true", "ssl-protocols": "TLSv1.3", "hide-headers": "x-powered-by"},
			edit: func(s *spec) {
				s.HTTP.RedirectToHTTPS, s.TLS.MinVersion, s.HTTP.HideHeaders = true, v1alpha1.TLS13, []string{"X-Powered-By"}
			},
			ingresses: ingresses{ingress("a/1", "h/ Prefix app", "app-root: /app")},
		},
		"passthrough": {
			flags:     settings{"enable-ssl-passthrough": "true"},
			ingresses: ingresses{ingress("a/1", "h/ Prefix app", "ssl-passthrough: true", "force-ssl-redirect: true")},
		},
	} {
		for _, difference := range m.differences(t) {
			t.Errorf("%s: %s: %s", name, difference.Key, difference)
		}
	}
}

func TestEveryOtherDifferenceHasAnExampleAndAKey(t *testing.T) {
	site := ingresses{ingress("a/site", "h/ Prefix app")}
	byHost := settings{"global-auth-url": "https://$host/auth", "global-auth-signin": "http://in/"}
	withoutItsSetting := func(key, value string) move {
		return move{config: settings{"global-auth-url": "http://auth/", key: value}, edit: keeping(settings{"global-auth-url": "http://auth/"}), ingresses: site}
	}
	for _, c := range []struct {
		move
		key, example string
	}{
		{
			move{config: settings{"whitelist-source-range": "10.0.0.0/8"}, ingresses: site},
			"a/site:opens:whitelist-source-range",
			"https://h/ from 203.0.113.9 was refused (403, by whitelist-source-range), and would be served by a/app:80 as /",
		},
		{move{config: settings{"global-auth-url": "http://auth/"}, ingresses: site}, "a/site:opens:global-auth-url", "was refused (401"},
		{withoutItsSetting("global-auth-signin", "http://in/"), "a/site:breaks:global-auth-signin", "was redirected to http://in/, and would be refused"},
		{withoutItsSetting("global-auth-response-headers", "X-User"), "a/site:opens:global-auth-response-headers", "with that service's x-user, and"},
		{
			move{config: byHost, edit: keeping(byHost), ingresses: ingresses{ingress("a/1", "*.w/ Prefix app")}},
			"a/1:breaks:global-auth-signin", "would be refused (401",
		},
		{move{config: settings{"force-ssl-redirect": "true"}, ingresses: site}, "a/site:opens:force-ssl-redirect", "http://h/ from 203.0.113.9 was redirected"},
		{move{config: settings{"ssl-protocols": "TLSv1.3"}, ingresses: site}, "a/site:opens:ssl-protocols", "with TLS 1.2 was refused (in the handshake"},
		{move{config: settings{"ssl-reject-handshake": "true"}, ingresses: site}, "default-backend:opens:ssl-reject-handshake", "would be refused (404)"},
		{move{config: settings{"hide-headers": "X-Powered-By"}, ingresses: site}, "a/site:opens:hide-headers", "without X-Powered-By"},
		{move{config: settings{"whitelist-source-range": "10.0.0.0/8"}}, "config:whitelist-source-range", "comes later"},
		{move{config: settings{"plugins": "bouncer"}, ingresses: site}, "config:plugins", "cannot be judged"},
		{move{edit: func(s *spec) { s.TLS.HSTS = nil }, ingresses: site}, "a/site:opens:hsts", "was answered with HSTS"},
		{move{edit: func(s *spec) { s.HTTP.MaxBodySize = nil }, ingresses: site}, "a/site:opens:proxy-body-size", "1048577 bytes was refused (413"},
		{
			move{edit: func(s *spec) { s.HTTP.ReadTimeout = &metav1.Duration{Duration: time.Minute} }, ingresses: site},
			"a/site:breaks:client-body-timeout", "an upload of 10 minutes was served",
		},
		{move{flags: settings{"default-backend-service": "a/admin"}, ingresses: site}, "default-backend:breaks:default-backend-service", "was served by a/admin"},
		{
			move{config: settings{"use-forwarded-headers": "true"}, ingresses: ingresses{ingress("a/1", "h/ Prefix app", "force-ssl-redirect: true")}},
			"a/1:breaks:use-forwarded-headers", "through a proxy at 198.18.0.9 was served by a/app:80 as /, and would be redirected",
		},
		{
			move{config: settings{"global-allowed-response-headers": "X-Added"}, ingresses: ingresses{ingress("a/1", "h/ Prefix app", "custom-headers: a/headers")}},
			"a/1:breaks:custom-headers", "would be refused (503, by custom-headers)",
		},
		{move{ingresses: ingresses{ingress("a/1", "h/ Prefix app", "ssl-passthrough: true", "tls", office)}}, "a/1:changes:ssl-passthrough", "with its TLS"},
		{move{ingresses: ingresses{ingress("a/1", "h/ Prefix app", "configuration-snippet: deny all;")}}, "a/1:configuration-snippet", "any directive"},
		{
			move{ingresses: ingresses{ingress("a/1", "h/ Prefix app", "backend-protocol: HTTPS", "proxy-ssl-server-name: on")}},
			"a/1:proxy-ssl-server-name", `the server name "on"`,
		},
		{move{ingresses: ingresses{ingress("a/1", "h/(?!x) Prefix app", "use-regex: true")}}, "a/1:use-regex", "only PCRE can read"},
		{move{ingresses: ingresses{ingress("a/1", "h/api Prefix app"), ingress("b/1", "h/api Exact app")}}, "b/1:changes:backend", "would be served by a/app"},
		{move{ingresses: ingresses{ingress("a-b/c", "h/ Prefix app"), ingress("a/b-c", "i/ Prefix app")}}, "a/b-c:breaks:name-collision", "refused (503"},
	} {
		got := c.differences(t)
		if len(got) != 1 || got[0].Key != c.key || got[0].Accepted || !strings.Contains(got[0].String(), c.example) {
			t.Errorf("want only %s with %q, got %s", c.key, c.example, describe(got))
			continue
		}
		edit := c.edit
		c.edit = func(s *spec) {
			if s.AcceptDifferences = []string{c.key}; edit != nil {
				edit(s)
			}
		}
		if got := c.differences(t); len(compare.Groups(got, false)) > 0 {
			t.Errorf("after accepting %s: %s", c.key, describe(got))
		}
	}
}

func TestGoingBackToNginxNamesThePathThatAnOlderIngressWouldTake(t *testing.T) {
	controller := &v1alpha1.IngressController{ObjectMeta: metav1.ObjectMeta{Name: enginetest.Class}}
	objects := enginetest.Objects(ingress("b/older", "h/ Prefix app"), ingress("a/holder", "h/ Prefix api"))
	for holder, want := range map[string]bool{"a": true, "b": false, "gone": false} {
		pod := traefik.Engine{}.Pod(controller, engine.Options{NginxAnnotations: true})
		pod.ConfigMaps[controller.WorkloadName()+traefik.HoldersSuffix] = traefik.HoldersData(settings{"h/": holder})
		got, _ := compare.Engines(compare.Side{Engine: traefik.Engine{}, Controller: controller, Pod: pod},
			compare.Side{Engine: nginx.Engine{}, Controller: controller, Pod: nginx.Installed(controller, nil, nil)}, objects)
		if strings.Contains(describe(got), ":changes:backend") != want {
			t.Errorf("held by %s: got %s", holder, describe(got))
		}
	}
}

func describe(differences []compare.Difference) (text string) {
	for _, one := range differences {
		text += fmt.Sprintf("\n%s (accepted: %t): %s", one.Key, one.Accepted, one)
	}
	return text
}

func openKeys(differences []compare.Difference) (keys []string) {
	for _, group := range compare.Groups(differences, false) {
		keys = append(keys, group.Keys()...)
	}
	return keys
}

func TestAKeyAcceptsOneDifferenceOnOneIngress(t *testing.T) {
	m := move{
		ownMode: true, ingresses: ingresses{ingress("a/1", "h/ Prefix app", office, basic, users), ingress("a/2", "i/ Prefix app", office)},
		edit: func(s *spec) {
			s.AcceptDifferences = []string{"a/1:opens:whitelist-source-range", "default-backend:breaks:health-check-path"}
			s.HTTP.ReadTimeout = &metav1.Duration{Duration: time.Hour}
		},
	}
	want := []string{"a/1:opens:auth-type", "a/2:opens:whitelist-source-range", "config:response-buffering"}
	if got := openKeys(m.differences(t)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnAnnotationOrASettingCanStillBeAcceptedForAll(t *testing.T) {
	m := move{
		config: settings{"block-cidrs": "192.0.2.7", "use-forwarded-headers": "true", "server-snippet": "deny all;"},
		flags:  settings{"disable-catch-all": "true"},
		ingresses: ingresses{
			ingress("a/1", "h/ Prefix app", office, basic, users, "satisfy: any"), ingress("a/2", "i/ Prefix app", "server-snippet: deny all;"),
			ingress("a/3", "j/ Prefix app", "default api"),
		},
		edit: func(s *spec) {
			s.AcceptIgnoredAnnotations = []string{
				nginx.Prefix + "satisfy", nginx.Prefix + "server-snippet", "block-cidrs", "use-forwarded-headers", "server-snippet", "disable-catch-all",
			}
		},
	}
	if got := m.differences(t); len(openKeys(got)) > 0 || len(got) < 6 {
		t.Errorf("want each difference to be reported as accepted, got %s", describe(got))
	}
}

func BenchmarkEngines(b *testing.B) {
	var m move
	for i := range 1000 {
		host := fmt.Sprint("host", i)
		m.ingresses = append(m.ingresses, ingress("a/"+host, host+"/ Prefix app", "tls"),
			ingress("a/admin-"+host, host+"/admin Prefix admin", office, basic, users))
	}
	for b.Loop() {
		m.differences(b)
	}
}
