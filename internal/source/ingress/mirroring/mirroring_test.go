package mirroring_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/ingress/mirroring"
)

func TestMirror(t *testing.T) {
	selector, err := mirroring.NewSelector(&v1alpha1.Router{Spec: v1alpha1.RouterSpec{HAProxy: &v1alpha1.RouterHAProxy{
		TrustedNamespaces: []string{"infra"},
		Ingresses: &v1alpha1.HAProxyIngresses{
			Frontends: []v1alpha1.HAProxyName{"lan"}, AllowedFrontends: []v1alpha1.HAProxyName{"wan"}, Backend: "traefik",
			Select: &v1alpha1.IngressSelection{IngressClasses: []string{"public"}, HostRegex: `\.example$`},
		},
	}}})
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		namespace, class   string
		annotations        source.Pairs
		frontends, refusal string
	}{
		{"shop", "public", nil, "lan", ""},
		{"shop", "private", nil, "", ""},
		{"shop", "public", source.Pairs{mirroring.EnabledAnnotation, "0"}, "", ""},
		{"shop", "public", source.Pairs{mirroring.FrontendAnnotation, "wan, lan,wan"}, "lan wan", ""},
		{"shop", "public", source.Pairs{mirroring.FrontendAnnotation, "admin"}, "", `may not use the frontend "admin"`},
		{"shop", "public", source.Pairs{mirroring.BackendAnnotation, "admin"}, "", `may not use the backend "admin"`},
		{"shop", "public", source.Pairs{mirroring.TemplateAnnotation, "{}"}, "", "trustedNamespaces"},
		{"infra", "public", source.Pairs{mirroring.FrontendAnnotation, "admin"}, "admin", ""},
	} {
		meta := &source.Meta{Ref: object.Ref{Kind: object.Ingress, Namespace: test.namespace, Name: "app"}, Annotations: test.annotations}
		got := selector.Mirror(meta, test.class, []string{"App.example", "app.example", "app.test"}, nil)
		if strings.Join(got.Frontends, " ") != test.frontends || (got.Refusal == "") != (test.refusal == "") ||
			!strings.Contains(got.Refusal, test.refusal) || (got.Asks() && !slices.Equal(got.Hosts, []string{"app.example"})) {
			t.Errorf("%+v gives %+v", test, got)
		}
	}
}
