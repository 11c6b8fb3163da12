package doctor_test

import (
	"fmt"
	"strings"
)

const (
	guardIgnored = "GuardIgnored Ingress/docs/wiki: "
	ignored      = "SettingIgnored Ingress/docs/wiki: "
	rejected     = "SettingRejected Ingress/docs/wiki: "
	older        = "registry.example/ingress-nginx/controller:v1.8.4"
	snippetsOn   = "allow-snippet-annotations: 'true', annotations-risk-level: Critical"
	certificate  = "{secretName: wiki, hosts: [wiki.home.example, "
)

// rival is a newer Ingress for the same host.
func rival(annotations, path, pathType string) string {
	return fmt.Sprintf(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: rival, namespace: docs, annotations: {%s}},
  spec: {ingressClassName: main, rules: [{host: wiki.home.example,
    http: {paths: [{path: %q, pathType: %s, backend: {service: {name: wiki, port: {number: 80}}}}]}}]}}`, annotations, path, pathType)
}

var nginxCases = []installedCase{
	{with{}, ""},
	{with{"ANNOTATIONS": "N/whitelist-source-range: '10.0.0.0/8, 192.0.2.7'"}, ""},
	{with{"ANNOTATIONS": "ingress.kubernetes.io/whitelist-source-range: 10.0.0.0/8"}, guardIgnored + "the controller does not read the annotation ingress."},
	{with{"ANNOTATIONS": "ingress.kubernetes.io/whitelist-source-range: 10.0.0.0/8, N/allowlist-source-range: 10.0.0.0/8"}, ""},
	{with{"ANNOTATIONS": "ingress.kubernetes.io/auth-url: 'http://a.example'", "FLAGS": "--annotations-prefix=ingress.kubernetes.io"}, ""},
	{with{"ANNOTATIONS": "N/auth-url: 'http://a.example'", "FLAGS": "--annotations-prefix=ingress.kubernetes.io"}, guardIgnored},
	{with{"ANNOTATIONS": "nginx.ingress.k8s.io/auth-url: 'http://a.example'"}, guardIgnored},
	{with{"ANNOTATIONS": "N/whitelist-source-ranges: 10.0.0.0/8"}, guardIgnored},
	{with{"ANNOTATIONS": "N/blacklist-source-range: 10.0.0.0/8"}, guardIgnored},
	{with{"ANNOTATIONS": "N/allowlist-source-range: 10.0.0.0/8", "IMAGE": older}, guardIgnored + "ingress-nginx reads allowlist-source-range only from"},
	{with{"ANNOTATIONS": "N/auth-secret: users"}, guardIgnored + "auth-secret has no effect without auth-type"},
	{with{"ANNOTATIONS": "N/auth-tls-verify-client: 'on'"}, guardIgnored + "auth-tls-verify-client has no effect without auth-tls-secret"},
	{with{"ANNOTATIONS": "N/auth-tls-verify-client: 'off'"}, ""},
	{with{"ANNOTATIONS": "T/router.middlewares: docs-sso@kubernetescrd"}, guardIgnored},
	{with{"ANNOTATIONS": "T/router.middlewares: docs-redirect@kubernetescrd, T/router.entrypoints: web"}, ""},
	{with{"ANNOTATIONS": "alb.ingress.kubernetes.io/inbound-cidrs: 10.0.0.0/8"}, guardIgnored},
	{with{"ANNOTATIONS": "ingress.kubernetes.io/ssl-redirect: 'false'"}, ignored},
	{with{"ANNOTATIONS": "ingress.kubernetes.io/ssl-redirect: 'false', N/ssl-redirect: 'false', ingress.kubernetes.io/backends: any"}, ""},
	{with{"ANNOTATIONS": "N/client-max-body-size: 8m"}, ignored},
	{with{"ANNOTATIONS": "N/enable-influxdb: 'true'"}, ignored + "ingress-nginx has no annotation"},
	{with{"ANNOTATIONS": "N/enable-influxdb: 'true'", "IMAGE": older}, ""},
	{with{"ANNOTATIONS": "N/proxy-read-timeout: 60s"}, ignored + "proxy-read-timeout has no effect"},
	{with{"ANNOTATIONS": "N/proxy-body-size: 8Mi"}, ignored},
	{with{"ANNOTATIONS": "N/canary-weight: '5'"}, ignored + "canary-weight has no effect without canary"},
	{with{"ANNOTATIONS": "N/ssl-passthrough: 'true'"}, ignored + "ssl-passthrough has no effect"},
	{with{"ANNOTATIONS": "N/ssl-passthrough: 'true'", "FLAGS": "--enable-ssl-passthrough"}, ""},
	{with{"ANNOTATIONS": "N/ssl-passthrough: 'true', N/auth-url: 'http://a.example'", "FLAGS": "--enable-ssl-passthrough"}, guardIgnored + "auth-url does not"},
	{with{"ANNOTATIONS": "N/whitelist-source-range: 10.0.0.0/33"}, rejected + "every path answers 503"},
	{with{"ANNOTATIONS": "N/whitelist-source-range: '10.0.0.0/8,'"}, rejected + "every path answers 503"},
	{with{"ANNOTATIONS": "N/denylist-source-range: '10.0.0.0/8 192.0.2.0/24'"}, rejected + "every path answers 503"},
	{with{"ANNOTATIONS": "N/permanent-redirect: 'https://a.example$request_uri'"}, rejected + "ingress-nginx drops the Ingress"},
	{with{"ANNOTATIONS": "N/permanent-redirect: 'https://a.example$request_uri'", "IMAGE": older}, ""},
	{with{"ANNOTATIONS": "N/auth-type: basic, N/auth-secret: users"}, ""},
	{with{"ANNOTATIONS": "N/auth-type: basic, N/auth-secret: net/users"}, rejected + "every request is refused, because auth-secret"},
	{with{"ANNOTATIONS": "N/auth-type: basic, N/auth-secret: net/users", "IMAGE": older}, ""},
	{with{"ANNOTATIONS": "N/auth-tls-secret: ca"}, rejected + "every request is refused, because auth-tls-secret"},
	{with{"ANNOTATIONS": "N/server-snippet: 'deny all;'", "SETTINGS": snippetsOn}, ""},
	{with{"ANNOTATIONS": "N/server-snippet: 'deny all;'", "IMAGE": older}, ""},
	{with{"ANNOTATIONS": "N/server-snippet: 'deny all;'", "IMAGE": "registry.example/ingress-nginx/controller:latest"}, ""},
	{with{"ANNOTATIONS": "N/server-snippet: 'deny all;'", "SETTINGS": "allow-snippet-annotations: 'true'"}, rejected + "ingress-nginx drops the Ingress"},
	{with{"ANNOTATIONS": "N/server-snippet: 'deny all;'", "SETTINGS": "annotations-risk-level: Critical"}, guardIgnored + "ingress-nginx leaves"},
	{with{"ANNOTATIONS": "N/server-snippet: 'gzip off;'", "SETTINGS": "annotations-risk-level: Critical"}, ignored + "ingress-nginx leaves"},
	{with{"ANNOTATIONS": "N/auth-url: 'http://a.example'", "SETTINGS": "annotations-risk-level: Medium"}, "the risk of auth-url is High"},
	{with{"ANNOTATIONS": "N/upstream-vhost: root", "SETTINGS": "annotation-value-word-blocklist: 'lua,root'"}, `upstream-vhost has "root"`},
	{with{"PATH": "/(a", "ANNOTATIONS": "N/use-regex: 'true'"}, rejected + "nginx refuses its whole configuration, because /(a is no regular"},
	{with{"PATH": "/(?!a)", "ANNOTATIONS": "N/use-regex: 'true'"}, ""},
	{with{"PATH": "/a(.*)", "ANNOTATIONS": "N/use-regex: 'true'", "FLAGS": "'--validating-webhook=:8444'"}, rejected + "ingress-nginx's webhook refuses"},
	{with{"PATH": "/etc/passwd"}, rejected + "ingress-nginx drops the Ingress for a path"},
	{with{"SETTINGS": "allowlist-source-range: 10.0.0.0/8"}, "GuardIgnored ConfigMap/net/front: ingress-nginx has no setting allowlist-source-range"},
	{with{"SETTINGS": "use_proxy_protocol: 'true'"}, "SettingIgnored ConfigMap/net/front"},
	{with{"SETTINGS": "block-cidrs: 10.0.0.0/33"}, "SettingRejected ConfigMap/net/front"},
	{with{"SETTINGS": "ssl-redirect: 'true', proxy-buffer-size: 8k, forwarded-host-header: X, enable-brotli: 'true', global-auth-method: GET"}, ""},

	{with{"TLS": certificate + "www.home.example]}"}, "TLSHostWithoutRule Ingress/docs/wiki: spec.tls lists www.home.example"},
	{with{"TLS": certificate + "www.home.example]}", "ANNOTATIONS": "N/server-alias: www.home.example"}, ""},
	{with{"TLS": certificate + "www.home.example]}", "FLAGS": "--default-ssl-certificate=docs/wiki"}, ""},
	{with{"TLS": certificate + "www.wiki.home.example]}", "ANNOTATIONS": "N/from-to-www-redirect: 'true'"}, ""},
	{with{"TLS": certificate + "home.example, '*.home.example']}"}, ""},

	{with{"MORE": rival("", "/", "Prefix")}, "RuleShadowed Ingress/docs/rival: wiki.home.example/ is also a rule of the Ingress docs/wiki"},
	{with{"MORE": rival("", "/", "Exact")}, ""},
	{with{"MORE": rival("N/canary: 'true'", "/", "Prefix")}, ""},
	{with{"MORE": rival("N/canary: 'true'", "/new", "Prefix")}, "RuleShadowed Ingress/docs/rival: no other Ingress has"},
	{with{"PATH": "/a", "MORE": rival("", "/a/", "Prefix")}, "SettingRejected Ingress/docs/rival: nginx refuses its whole configuration"},
	{with{"PATH": "/*", "TYPE": "ImplementationSpecific"}, "RuleShadowed Ingress/docs/wiki: wiki.home.example/* is matched as plain text"},
	{with{"PATH": "/api", "MORE": rival("N/use-regex: 'true'", "/(.*)", "Prefix")}, "RuleShadowed Ingress/docs/wiki: wiki.home.example/api gets no request"},
	{with{"PATH": "/longer", "MORE": rival("N/use-regex: 'true'", "/(.*)", "Prefix")}, ""},
	{with{"PATH": "/api", "MORE": rival("N/use-regex: 'true'", "/[a-z]+$", "Prefix")}, ""},
}

const byHeader = `{apiVersion: traefik.io/v1alpha1, kind: Middleware, metadata: {name: lan, namespace: docs},
  spec: {ipAllowList: {sourceRange: [10.0.0.0/8], ipStrategy: {depth: 1}}}}`

var traefikCases = []installedCase{
	{with{}.onTraefik(), ""},
	{with{"ANNOTATIONS": "T/router.middlewares: docs-gone@kubernetescrd, T/router.entrypoints: web"}.onTraefik(), "RuleDropped Ingress/docs/wiki"},
	{with{"ANNOTATIONS": "T/router.middlewares: docs-lan@kubernetescrd, T/router.entrypoints: web", "MORE": byHeader}.onTraefik(), "GuardRefusesAll Ingress"},
	{with{"ANNOTATIONS": "N/whitelist-source-range: 10.0.0.0/8"}.onTraefik(), guardIgnored},
	{with{"ANNOTATIONS": "T/whitelist-source-range: 10.0.0.0/8"}.onTraefik(), guardIgnored},
	{with{"ANNOTATIONS": "T/routers.middlewares: docs-sso@kubernetescrd"}.onTraefik(), guardIgnored},
	{with{"ANNOTATIONS": "N/auth-type: basic, N/ssl-redirect: 'true', T/router.middlewares: sso@docker"}.onTraefik(), ""},
	{with{"ANNOTATIONS": "T/router.entryPoints: 'websecure,other', T/router.tls.domains.0.main: home.example, T/router.tls: 'true'"}.onTraefik(), ""},
	{with{"ANNOTATIONS": "T/router.middleware: docs-sso@kubernetescrd"}.onTraefik(), rejected + "Traefik has no option router.middleware"},
	{with{"ANNOTATIONS": "T/router.middlewares: sso"}.onTraefik(), rejected + "Traefik drops the Ingress, because the middleware sso names no provider"},
	{with{"ANNOTATIONS": "T/router.middlewares: docs/sso@kubernetescrd"}.onTraefik(), "no middleware can have the name"},
	{with{"ANNOTATIONS": "T/router.middlewares: docs-sso@kubernetes"}.onTraefik(), "no middleware can have the name"},
	{with{"ANNOTATIONS": "T/router.middlewares: sso@file"}.onTraefik(), "the provider of sso@file is off"},
	{with{"ANNOTATIONS": "T/router.entrypoints: https"}.onTraefik(), rejected + "Traefik drops the Ingress, because it has no entry point https"},
	{with{"ANNOTATIONS": "T/router.priority: high"}.onTraefik(), rejected},
	{with{"ANNOTATIONS": "T/router.tls.certresolver: acme"}.onTraefik(), ignored + "Traefik has no certificate resolver acme"},
	{with{"ANNOTATIONS": "T/router.tls.certresolver: acme", "FLAGS": "--certificatesResolvers.acme.acme.storage=a"}.onTraefik(), ""},
	{with{"ANNOTATIONS": "T/service.sticky.cookie: 'true'"}.onTraefik(), ignored + "Traefik reads service.sticky.cookie only on a Service"},
	{with{"PATH": "/(?!a)", "TYPE": "ImplementationSpecific", "ANNOTATIONS": "T/router.pathmatcher: PathRegexp"}.onTraefik(), rejected},
	{with{"PATH": "/a(.*)", "TYPE": "ImplementationSpecific", "ANNOTATIONS": "T/router.pathmatcher: PathRegexp"}.onTraefik(), ""},
	{with{"PATH": "/a(.*)"}.onTraefik(), "RuleShadowed Ingress/docs/wiki: wiki.home.example/a(.*) is matched as plain text"},
	{with{"TLS": certificate + "www.home.example]}"}.onTraefik(), ""},

	{with{"MORE": rival("", "/", "Prefix")}.onTraefik(), "RuleShadowed Ingress/docs/rival: wiki.home.example/ is also a rule"},
	{with{"MORE": rival("T/router.entrypoints: web", "/", "Prefix")}.onTraefik(), ""},
	{with{"MORE": rival("", "/api", "Prefix")}.onTraefik(), ""},
	{with{"MORE": rival("", "/api", "Exact")}.onTraefik(), "RuleShadowed Ingress/docs/rival: wiki.home.example/api gets no request"},
	{with{"MORE": rival("", "/api/health", "Exact")}.onTraefik(), ""},
	{with{"MORE": rival("", "/api", "Prefix"), "ANNOTATIONS": "T/router.priority: '900'"}.onTraefik(), "RuleShadowed Ingress/docs/rival"},
}

// httpRoutes has a Gateway and two routes for one host.
func httpRoutes(annotations, section, matches string) string {
	const route = `{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: %s, namespace: docs, annotations: {%s}},
  spec: {parentRefs: [{name: main, sectionName: %s}], hostnames: [api.home.example], rules: [{matches: [%s], backendRefs: [{name: wiki, port: 80}]}]}}
---
`
	return fmt.Sprintf(route+route, "first", "", "a", "{}", "second", annotations, section, matches) +
		`{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: main, namespace: docs},
  spec: {gatewayClassName: any, listeners: [{name: a, protocol: HTTP, port: 80}, {name: b, protocol: HTTP, port: 8080}]}}`
}

// afterPrefix gives the first of the two routes a prefix.
func afterPrefix(prefix, matches string) string {
	return strings.Replace(httpRoutes("", "a", matches), "[{}]", "[{path: {value: "+prefix+"}}]", 1)
}

var routeCases = []installedCase{
	{with{"MORE": httpRoutes("", "a", "{path: {value: /}}")}, "RuleShadowed HTTPRoute/docs/second: api.home.example/ gets no request"},
	{with{"MORE": httpRoutes("", "b", "{path: {value: /}}")}, ""},
	{with{"MORE": httpRoutes("", "a", "{path: {value: /v2}}, {method: GET}, {path: {type: Exact, value: /}}")}, ""},
	{with{"MORE": afterPrefix("/a/", "{path: {value: /a}}")}, "RuleShadowed HTTPRoute/docs/second: api.home.example/a gets no request"},
	{with{"MORE": afterPrefix("/a", "{path: {value: /a/}}")}, "RuleShadowed HTTPRoute/docs/first: api.home.example/a gets no request"},
	{with{"MORE": afterPrefix("/a/", "{path: {value: /ab}}, {path: {value: /a/b}}, {path: {type: Exact, value: /a}}")}, ""},
	{with{"MORE": httpRoutes("N/auth-type: basic", "b", "{}")}, "GuardIgnored HTTPRoute/docs/second"},
}
