package ingressnginx_test

import (
	"strings"
	"testing"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/migrate/ingressnginx"
	"github.com/portico-k8s/portico/internal/routing"
)

const deny = routing.NginxPrefix + "configuration-snippet"

var traefik = ingressnginx.Options{Engine: v1alpha1.EngineTraefik}

func TestRefused(t *testing.T) {
	for _, test := range []struct {
		name    string
		edits   []edit
		options ingressnginx.Options
		unread  string
		says    string
		// accept, when set, lets the import go on.
		accept string
	}{
		{
			name: "annotations", options: traefik, says: "(Ingress shop/admin, shop/bare, shop/old)",
			accept: "shop/admin:configuration-snippet,shop/bare:configuration-snippet,shop/old:configuration-snippet",
			edits: []edit{
				flag("--watch-ingress-without-class"), ingress("theirs", "ingressClassName: other", deny+": x"),
				ingress("admin", "ingressClassName: nginx", deny+": x"), ingress("old", "", "kubernetes.io/ingress.class: nginx, "+deny+": x"),
				ingress("bare", "", deny+": x"),
			},
		},
		{
			name: "a setting for every Ingress", options: traefik, edits: []edit{plain, setting("block-user-agents: curl")}, says: "client's User-Agent",
			accept: "config:block-user-agents",
		},
		{
			name: "allow-lists behind a proxy", options: traefik, says: "through a proxy", accept: "shop/admin:breaks:use-forwarded-headers",
			edits: []edit{
				setting(`enable-real-ip: "true"`),
				ingress("admin", "ingressClassName: nginx", routing.NginxPrefix+"whitelist-source-range: 10.0.0.0/8"),
			},
		},
		{
			name: "unread Secrets", options: traefik, unread: "Secret", says: "cannot be compared: reading the Secret users",
			edits: []edit{ingress("admin", "ingressClassName: nginx", routing.NginxPrefix+"auth-type: basic, "+routing.NginxPrefix+"auth-secret: users")},
		},
		{name: "no Ingress in the files", options: traefik, says: "unknown", accept: "no-ingresses"},
		{name: "unread Ingresses", options: traefik, unread: "IngressList", says: "access controls are unknown: forbidden"},
		{name: "unread settings", unread: "ConfigMap", says: "Could not read ConfigMap edge/edge-controller"},
		{name: "no scheme", edits: []edit{annotated("service.beta.kubernetes.io/aws-load-balancer-type: external")}, says: "does not say which scope"},
		{name: "a misspelt scope", edits: []edit{annotated(`service.beta.kubernetes.io/azure-load-balancer-internal: "True"`)}, says: `exactly "true"`},
		{name: "unread Services", unread: "ServiceList", says: "forbidden"},
		{name: "unread classes", unread: "IngressClassList", says: "forbidden"},
		{name: "unread policies", unread: "NetworkPolicyList", says: "forbidden", accept: "network-policies"},
		{name: "settings not in the files", edits: []edit{flag("--configmap=edge/other")}, says: "edge/other is not in the files"},
		{name: "no Service", edits: []edit{noService}, says: "allow-list are unknown"},
		{name: "no class", edits: []edit{{"apiVersion: networking.k8s.io/v1", "apiVersion: example.com/v1"}}, says: "no IngressClass", accept: "no-class"},
		{name: "another's class", edits: []edit{flag("--controller-class=example.com/inner")}, says: "another controller's"},
		{
			name: "taken over", edits: []edit{{"name: nginx\n  labels: {", "name: nginx\n  labels: {portico.dev/ingress-controller: main, "}},
			says: "main has already",
		},
		{name: "a namespace selector", edits: []edit{flag("--watch-namespace-selector=tier>2")}, says: "tier>2", accept: "watch-namespace-selector"},
		{name: "a prefix", edits: []edit{flag("--annotations-prefix=example.com")}, says: "example.com/", accept: "annotations-prefix"},
		{name: "a restriction", options: traefik, edits: []edit{plain, flag("--disable-catch-all")}, says: "keeps out", accept: "disable-catch-all"},
		{
			name: "Ingresses gained", says: "shop/hidden", accept: "ingress-class",
			edits: []edit{flag("--ingress-class=other"), ingress("hidden", "", "kubernetes.io/ingress.class: nginx")},
		},
		{name: "a bouncer", edits: []edit{inPod("initContainers: [{name: bouncer}]")}, says: "bouncer", accept: "containers"},
		{
			name: "a template", options: traefik, says: "nginx.conf", accept: "custom-template",
			edits: []edit{plain, inContainer("volumeMounts: [{name: t, mountPath: /etc/nginx/template}]")},
		},
		{
			name: "a NetworkPolicy", says: "NetworkPolicy office", accept: "network-policies",
			edits: []edit{object("networking.k8s.io/v1", "NetworkPolicy", "namespace: edge, name: office",
				"spec: {podSelector: {matchLabels: {app.kubernetes.io/instance: edge}}}")},
		},
		{name: "a host port", edits: []edit{
			noService,
			{"containerPort: 80}", "containerPort: 80, hostPort: 80}"},
			{"containerPort: 443}", "containerPort: 443, hostPort: 443}"},
		}, says: "HostNetwork", accept: "host-port"},
		{name: "a port that leads elsewhere", edits: []edit{{"targetPort: http}", "targetPort: 2443}"}}, says: "80/TCP leads to 2443"},
		{name: "half a PROXY protocol", edits: []edit{{"ssh:2222", "ssh:2222:PROXY"}}, says: "disagree"},
		{name: "an unknown variable", edits: []edit{flag("--watch-namespace=$(TEAM)")}, says: "$(TEAM)"},
		{name: "a script", edits: []edit{{"- /nginx-ingress-controller", "- ./start"}}, says: "cannot be read"},
		{name: "an invalid range", edits: []edit{{"198.51.100.0/24", "office"}}, says: "allowedSourceRanges"},
		{name: "the wrong platform", options: ingressnginx.Options{Platform: v1alpha1.PlatformAWSNLB}, says: "made again"},
		{
			name: "a certificate elsewhere", options: traefik, edits: []edit{plain, flag("--default-ssl-certificate=certs/all")},
			says: "must be in the namespace edge",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			reader := refusing{readerOf(release(t, test.edits...)), test.unread}
			result := importAll(t, reader, test.options)[0]
			if result.Controller != nil {
				t.Fatalf("it was imported, without %q", result.NotCarried)
			}
			wantNote(t, result.Failures, test.says)
			if test.accept == "" {
				return
			}
			wantNote(t, result.Failures, "--accept "+test.accept)
			test.options.Accept = strings.Split(test.accept, ",")
			result = importAll(t, reader, test.options)[0]
			wantNote(t, result.NotCarried, test.says)
			if strings.Contains(test.accept, ":") {
				wantFields(t, result, `acceptDifferences: ["`+strings.ReplaceAll(test.accept, ",", `", "`)+`"]`)
			}
		})
	}
}

func TestAnAnnotationOrASettingIsAcceptedForEveryIngress(t *testing.T) {
	text := release(t, ingress("admin", "ingressClassName: nginx", deny+": x"), setting("block-user-agents: curl"))
	options := ingressnginx.Options{Engine: v1alpha1.EngineTraefik, Accept: []string{deny, "block-user-agents", "other/app:server-snippet", "containers"}}
	wantFields(t, importAll(t, readerOf(text), options)[0], "acceptIgnoredAnnotations: [block-user-agents, "+deny+"], acceptDifferences: null")
}

func TestCredentialsAreNotCopied(t *testing.T) {
	text := release(t, flag("--maxmind-license-key=hunter2"), edit{"          env:\n", "          env:\n            - {name: TOKEN, value: hunter2}\n"})
	result := importAll(t, readerOf(text), ingressnginx.Options{Accept: []string{"maxmind-license-key"}})[0]
	wantNote(t, result.NotCarried, "TOKEN")
	if all := asJSON(t, result) + asJSON(t, result.Controller); strings.Contains(all, "hunter2") {
		t.Errorf("a credential is in %s", all)
	}
}
