package plan_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/ingress/plan"
)

const onNginx, onTraefik, compatible = "engine: IngressNGINX\n", "engine: Traefik\n", "nginxCompatibility: true\n"

func TestWeakerFieldsWiden(t *testing.T) {
	for _, c := range []struct{ strong, weak, want string }{
		{`tls: {minVersion: "1.3"}`, `tls: {minVersion: "1.2"}`, "accepts TLS 1.2"},
		{`tls: {minVersion: "1.3"}`, "", "accepts TLS 1.2"},
		{"tls: {hsts: {maxAge: 2h}}", "tls: {hsts: {maxAge: 1h}}", "HSTS lasts 1h"},
		{"tls: {hsts: {maxAge: 2h}}", "tls: {hsts: {maxAge: 0s}}", "HSTS ends"},
		{"tls: {hsts: {maxAge: 2h, includeSubdomains: true}}", "tls: {hsts: {maxAge: 2h}}", "subdomains"},
		{"tls: {hsts: {maxAge: 2h, preload: true}}", "tls: {hsts: {maxAge: 2h}}", "preload"},
		{"http: {redirectToHTTPS: true}", "", "no longer redirected"},
		{"http: {redirectToHTTPS: true}\npublish: {tlsAtLoadBalancer: true}", "publish: {tlsAtLoadBalancer: true}", "no longer redirected"},
		{"http: {maxBodySize: 8Mi}", "http: {maxBodySize: 9M}", "bodies over 8Mi"},
		{"http: {maxBodySize: 8Mi}", "http: {maxBodySize: 0}", "bodies over 8Mi"},
		{"http: {maxBodySize: 1Ki}", "", "bodies over 1Ki"},
		{"http: {hideHeaders: [Server, X-Debug]}", "http: {hideHeaders: [server]}", "responses show X-Debug"},
		{"trustedProxies: [10.0.0.0/16]", "trustedProxies: [10.0.0.0/8]", "headers of 10.0.0.0/8"},
		{"", "trustedProxies: [10.0.0.0/8]", "headers of 10.0.0.0/8"},
		{"namespaceSelector: {matchLabels: {team: a, edge: b}}", "namespaceSelector: {matchLabels: {team: a}}", "outside the namespaces with edge=b,team=a"},
		{"namespaceSelector: {matchLabels: {team: a}}", "namespaceSelector: {}", "outside the namespaces with team=a"},
	} {
		for _, engine := range []string{onNginx, onTraefik, compatible} {
			if got := widenings(edited(t, engine+c.strong, engine+c.weak)); !strings.Contains(got, c.want) || strings.Contains(got, "; ") {
				t.Errorf("%sfrom %q to %q: got %q, want only %q", engine, c.strong, c.weak, got, c.want)
			}
			if got := widenings(edited(t, engine+c.weak, engine+c.strong)); got != "" {
				t.Errorf("%sfrom %q to %q: got %q, want nothing", engine, c.weak, c.strong, got)
			}
		}
	}
}

func TestGuardsOfConfigDoNotVanishInSilence(t *testing.T) {
	for config, want := range map[string]string{
		`{force-ssl-redirect: "true"}`: "no longer redirected",
		`{ssl-protocols: TLSv1.3}`:     "accepts TLS 1.2",
		`{ssl-ecdh-curve: secp384r1}`:  "no longer applies ssl-ecdh-curve",
		`{hide-headers: X-Powered-By}`: "responses show X-Powered-By",
		`{add-headers: edge/headers}`:  "no longer applies add-headers",
		`{hsts-max-age: "63072000"}`:   "HSTS",
	} {
		for _, engine := range []string{onNginx, onTraefik} {
			if got := widenings(edited(t, onNginx+"config: "+config, engine)); !strings.Contains(got, want) {
				t.Errorf("from %s to %sgot %q, want %q", config, engine, got, want)
			}
		}
	}
	if got := widenings(edited(t, "config: {entryPoints.web.http.middlewares: bouncer@kubernetescrd}", onTraefik)); !strings.Contains(got, "bouncer") {
		t.Errorf("without a middleware of Traefik's: got %q", got)
	}
}

func TestFieldsCarryNginxsDefaults(t *testing.T) {
	if got := widenings(edited(t, onNginx, onTraefik)); !strings.Contains(got, "HSTS ends") {
		t.Errorf("without fields: got %q", got)
	}
	const fields = "tls: {hsts: {maxAge: 8760h, includeSubdomains: true}}\nhttp: {maxBodySize: 1Mi, redirectToHTTPS: true}"
	if got := widenings(edited(t, onNginx+`config: {force-ssl-redirect: "true"}`, onTraefik+fields)); got != "" {
		t.Errorf("with fields: got %q", got)
	}
	if got := widenings(edited(t, onNginx, onNginx+"publish: {tlsAtLoadBalancer: true}")); !strings.Contains(got, "HSTS ends") {
		t.Errorf("with TLS at the load balancer: got %q", got)
	}
}

func TestHTTPPortWaitsForAPodThatRedirects(t *testing.T) {
	const offloaded = "publish: {tlsAtLoadBalancer: true}\n"
	o := edited(t, offloaded, offloaded+"http: {redirectToHTTPS: true}")
	for _, port := range []string{"http", "tohttps"} {
		o.Pods = append(o.Pods, corev1.Pod{
			Spec:   corev1.PodSpec{Containers: []corev1.Container{{Name: "controller", Ports: []corev1.ContainerPort{{Name: port}}}}},
			Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
		})
		apply(o)
		if ports := o.Service.Spec.Ports; ports[0].TargetPort.StrVal != port || ports[1].TargetPort.StrVal != "http" {
			t.Errorf("with a pod that has the port %s, the Service has %v", port, ports)
		}
	}
	if changes := plan.Decide(o).Changes; len(changes) > 0 {
		t.Errorf("got %d more changes", len(changes))
	}
}

func TestLoadBalancerSendsPROXYHeadersWhileAPodBelievesThem(t *testing.T) {
	const off, on = "publish: {platform: AWS, scope: External}", "publish: {platform: AWS, scope: External, proxyProtocol: {trustedRanges: [10.0.0.0/8]}}"
	pod := func(args ...string) corev1.Pod {
		return corev1.Pod{
			Spec:   corev1.PodSpec{Containers: []corev1.Container{{Name: "controller", Args: args}}},
			Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
		}
	}
	plain, believing := pod(), pod("--entrypoints.web.proxyprotocol.trustedips=10.0.0.0/8")
	o := edited(t, off, on)
	for i, step := range []struct {
		spec  string
		pods  []corev1.Pod
		sends bool
	}{
		{on, []corev1.Pod{plain}, false},
		{on, []corev1.Pod{plain, believing}, true},
		{off, []corev1.Pod{plain, believing}, true},
		{off, []corev1.Pod{plain}, false},
	} {
		o.Controller.Spec, o.Pods = observed(t, step.spec).Controller.Spec, step.pods
		apply(o)
		wantProblem(t, o, "")
		if got := o.Service.Annotations["service.beta.kubernetes.io/aws-load-balancer-proxy-protocol"]; (got != "") != step.sends {
			t.Errorf("step %d: the annotation is %q", i, got)
		}
	}
}

func TestNginxsCheckOfProxiesIsNoSnippetOfTheUsers(t *testing.T) {
	const trusted = `trustedProxies: [10.0.0.0/8, "2001:db8::/32"]`
	wantProblem(t, edited(t, onNginx+trusted, onTraefik+trusted), "")
	wantProblem(t, edited(t, onNginx+trusted+"\nconfig: {http-snippet: 'deny all;'}", onTraefik+trusted), "http-snippet")
}
