package routing_test

import (
	"fmt"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

func ingress(name, class string, pairs ...string) networkingv1.Ingress {
	made := networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, Annotations: map[string]string{}}}
	if class != "" {
		made.Spec.IngressClassName = &class
	}
	for i := 0; i < len(pairs); i += 2 {
		made.Annotations[pairs[i]] = pairs[i+1]
	}
	return made
}

func TestIgnoredBy(t *testing.T) {
	for _, c := range []struct {
		name, value                     string
		compatibility, ignored, control bool
	}{
		{"whitelist-source-range", "10.0.0.0/8", true, false, false},
		{"whitelist-source-range", "10.0.0.0/8", false, true, true},
		{"denylist-source-range", "10.0.0.0/8", true, false, false},
		{"server-snippet", " ", true, true, false},
		{"enable-modsecurity", "true", true, true, true},
		{"enable-modsecurity", "false", true, true, false},
		{"server-snippet", "deny all;", true, true, true},
		{"rewrite-target", "/", false, true, false},
		{"mirror-target", "http://copy", true, true, false},
		{"never-heard-of", "x", true, true, false},
	} {
		subject := ingress("a", "nginx", routing.NginxPrefix+c.name, c.value, "example.com/note", "x")
		got := routing.IgnoredBy(v1alpha1.IngressServing{Engine: v1alpha1.EngineTraefik, NginxAnnotations: c.compatibility}, &subject)
		if (len(got) == 1) != c.ignored || len(got) > 1 || (c.ignored && got[0].AccessControl != c.control) {
			t.Errorf("%+v: got %#v", c, got)
		}
	}
}

func TestLostAccessControls(t *testing.T) {
	const deny, depth, legacy = routing.NginxPrefix + "server-snippet", routing.NginxPrefix + "auth-tls-verify-depth", "kubernetes.io/ingress.class"
	ingresses := []networkingv1.Ingress{
		ingress("named", "nginx", deny, "deny all;", depth, "2"),
		ingress("legacy", "", legacy, "nginx", deny, "deny all;"),
		ingress("classless", "", deny, "deny all;"),
		ingress("other", "internal", legacy, "nginx", deny, "deny all;"),
	}
	const named = "shop/legacy (server-snippet) shop/named (server-snippet)]"
	for want, edit := range map[string]func(*v1alpha1.IngressServing){
		"[" + named: func(*v1alpha1.IngressServing) {},
		"[shop/classless (server-snippet) " + named: func(s *v1alpha1.IngressServing) { s.WithoutClass = true },
		"[]": func(s *v1alpha1.IngressServing) { s.WatchNamespace = "blog" },
	} {
		serving := v1alpha1.IngressServing{Engine: v1alpha1.EngineTraefik, ClassName: "nginx", NginxAnnotations: true}
		edit(&serving)
		if got := fmt.Sprint(routing.LostAccessControls(serving, ingresses, traffic.Accepted{Causes: []string{depth}})); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
