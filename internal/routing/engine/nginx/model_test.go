package nginx_test

import (
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/test/fixtures/enginetest"
)

type (
	ingresses = []*networkingv1.Ingress
	settings  = map[string]string
	// answers holds the start of the outcome for each request.
	answers = map[string]string
)

var ingress = enginetest.Ingress

// A name that ends in .go is that of the file below test/e2e in which ingress-nginx 1.15.1 expects the same.
// The others name the function of its source that decides.
func TestTheModelAnswersAsIngressNginx(t *testing.T) {
	const basic, users = "auth-type: basic", "auth-secret: users"
	for name, c := range map[string]struct {
		config, flags settings
		ingresses     ingresses
		want          answers
	}{
		"pathtype_exact.go": {
			ingresses: ingresses{ingress("a/1", "h/exact Exact admin"), ingress("a/2", "h/exact Prefix app"), ingress("a/3", "h/exact Prefix api")},
			want:      answers{"http://h/exact": "unknown, because nginx refuses a location that is given twice"},
		},
		"pathtype_mixed.go": {
			ingresses: ingresses{ingress("a/1", "h/ Exact admin"), ingress("a/2", "h/ Prefix app"), ingress("a/3", "h/foo Exact admin", "h/foo Prefix api")},
			want: answers{
				"http://h/": "served by a/admin", "http://h/bar": "served by a/app", "http://h/foo": "served by a/admin",
				"http://h/foo/bar": "served by a/api", "http://h/foobar": "served by a/app",
			},
		},
		"pathtype_prefix.go": {
			ingresses: ingresses{
				ingress("a/1", "h/aaa Prefix app"), ingress("a/2", "r/id/[0-9]+ Prefix app", "s/id/[0-9]{3}$ Prefix app", "use-regex: true"),
			},
			want: answers{
				"http://h/aaa": "served", "http://h/aaacccc": "refused (404)", "http://h/aaa/cccc": "served", "http://h/aaa/": "served",
				"http://r/id/123a": "served", "http://r/id/aaa": "refused (404)", "http://s/id/123": "served", "http://s/id/9999": "refused (404)",
			},
		},
		"rewrite.go": {
			ingresses: ingresses{
				ingress("a/1", "h/.well-known/acme/challenge Prefix admin"), ingress("a/2", "h/ Prefix app", "rewrite-target: /new/backend"),
				ingress("a/3", "r/foo Prefix app", "w/foo/bar/bar Prefix app"),
				ingress("a/4", "r/foo.+ Prefix api", "w/foo/bar/[a-z]{3} Prefix api", "use-regex: true", "rewrite-target: /new/backend"),
				ingress("a/5", "p/foo/bar/(.+) Prefix app", "use-regex: true", "rewrite-target: /new/backend/$1"),
			},
			want: answers{
				"http://h/.well-known/acme/challenge": "served by a/admin:80 as /.well-known/acme/challenge", "http://r/foo": "served by a/app:80 as /foo",
				"http://r/foo/bar": "served by a/api:80 as /new/backend", "http://w/foo/bar/bar": "served by a/api:80 as /new/backend",
				"http://p/foo/bar/bar": "served by a/app:80 as /new/backend/bar",
			},
		},
		"no_auth_locations.go": {
			config:    settings{"no-auth-locations": "/noauth"},
			ingresses: ingresses{ingress("a/1", "h/ Prefix app", "h/noauth Prefix app", basic, users)},
			want:      answers{"http://h/": "refused (401", "http://h/ password=a/users": "served", "http://h/noauth": "served"},
		},
		"global_external_auth.go": {
			config:    settings{"global-auth-url": "http://auth/"},
			ingresses: ingresses{ingress("a/1", "h/foo Prefix app"), ingress("a/2", "h/bar Prefix app", "enable-global-auth: false")},
			want:      answers{"http://h/foo": "refused (401, by global-auth-url)", "http://h/foo session=http://auth/": "served", "http://h/bar": "served"},
		},
		"satisfy.go": {
			ingresses: ingresses{ingress("a/1", "h/ Prefix app", basic, users, "auth-url: http://auth/", "satisfy: any")},
			want:      answers{"http://h/": "refused (401", "http://h/ password=a/users": "served", "http://h/ session=http://auth/": "served"},
		},
		"ipdenylist.go": {
			ingresses: ingresses{ingress("a/1", "h/ Prefix app", "denylist-source-range: 18.0.0.1, 18.0.0.128/25", "allowlist-source-range: 18.0.0.0/24")},
			want: answers{
				"http://h/ from=18.0.0.1": "refused (403, by denylist", "http://h/ from=18.0.0.2": "served", "http://h/": "refused (403, by allowlist",
			},
		},
		"authtls.go": {
			ingresses: ingresses{
				ingress("a/1", "h/ Prefix app", "tls", "auth-tls-secret: a/ca"), ingress("a/2", "h/api Prefix api"),
				ingress("a/3", "off/ Prefix app", "tls", "auth-tls-secret: a/ca", "auth-tls-verify-client: off"),
				ingress("a/4", "gone/ Prefix app", "auth-tls-secret: a/gone"), ingress("a/5", "gone/api Prefix api"),
			},
			want: answers{
				"https://h/": "refused (400", "https://h/api": "refused (400", "https://h/ certificate=a/ca": "served", "https://off/": "served",
				"http://h/api": "redirected to https://h/api", "http://gone/api": "refused (403",
			},
		},
		"alias.go, fromtowwwredirect.go and approot.go": {
			ingresses: ingresses{
				ingress("a/1", "foo/foo Prefix app", "server-alias: bar", "from-to-www-redirect: true", "app-root: /foo"), ingress("a/2", "foo/bar Prefix api"),
			},
			want: answers{
				"http://bar/foo": "served by a/app", "http://bar/bar": "served by a/api", "http://www.foo/foo": "redirected to http://foo/foo",
				"http://foo/": "redirected to http://foo/foo",
			},
		},
		"with_hosts.go": {
			ingresses: ingresses{ingress("a/1", "h/app Prefix app", "default admin", basic, users)},
			want:      answers{"http://h/": "refused (401", "http://h/ password=a/users": "served by a/admin", "http://other/": "refused (404)"},
		},
		"SetDefaultNGINXPathType": {
			ingresses: ingresses{ingress("a/1", "h/wp-login ImplementationSpecific admin", "h/ Prefix app")},
			want:      answers{"http://h/wp-login/x": "served by a/admin", "http://h/wp-login.php": "served by a/app"},
		},
		"getBackendServers": {
			ingresses: ingresses{
				ingress("a/1", "h.w/ Prefix app"), ingress("b/1", "h.w/ Prefix app", "*.w/long Prefix api", "/longer Prefix admin"),
				ingress("a/2", "h.w/private Prefix admin", basic, "auth-secret: gone"), ingress("a/3", "h.w/theirs Prefix admin", basic, "auth-secret: b/users"),
			},
			want: answers{
				"http://h.w/long": "served by a/app", "http://h.w/longer": "served by a/app", "http://x.w/long": "served by b/api",
				"http://x.w/longer": "refused (404)", "http://x.y.w/longer": "served by b/admin", "http://h.w/private": "refused (503, by auth-secret)",
				"http://h.w/theirs password=b/users": "refused (503", "http://192.0.2.1/healthz": "answered by the engine",
			},
		},
		"createServers": {
			ingresses: ingresses{ingress("a/1", "/ Prefix app"), ingress("a/2", "default admin"), ingress("a/3", "default api")},
			want:      answers{"http://any/": "served by a/admin"},
		},
		"passthrough without its flag": {
			ingresses: ingresses{ingress("a/1", "h/ Prefix app", "ssl-passthrough: true", "allowlist-source-range: 192.0.2.0/24")},
			want:      answers{"https://h/": "refused (403"},
		},
		"passthrough": {
			flags:     settings{"enable-ssl-passthrough": "true"},
			ingresses: ingresses{ingress("a/1", "h/ Prefix app", "ssl-passthrough: true", "allowlist-source-range: 192.0.2.0/24")},
			want:      answers{"https://h/": "passed to a/app", "http://h/": "refused (403"},
		},
		"redirect_to_https": {
			config: settings{"use-forwarded-headers": "true", "proxy-real-ip-cidr": "10.0.0.0/8"},
			ingresses: ingresses{
				ingress("a/1", "h/ Prefix app", "h/.well-known/acme-challenge/t Exact api", "force-ssl-redirect: true", "denylist-source-range: 192.0.2.1"),
			},
			want: answers{
				"http://h/": "redirected to https://h/", "http://h/.well-known/acme-challenge/t": "served", "https://h/ proxy=10.0.0.1": "served",
				"https://h/ proxy=10.0.0.1 from=192.0.2.1": "refused (403", "https://h/ proxy=172.16.0.1 from=192.0.2.1": "served",
			},
		},
	} {
		controller := &v1alpha1.IngressController{}
		model := nginx.Engine{}.Model(controller, nginx.Installed(controller, c.flags, c.config), enginetest.Objects(c.ingresses...))
		for request, want := range c.want {
			if got := model.Answer(enginetest.Request(request)).String(); !strings.HasPrefix(got, want) {
				t.Errorf("%s: %s is %s, want %s", name, request, got, want)
			}
		}
	}
}
