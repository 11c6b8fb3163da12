//go:build integration

package ingress

import (
	"fmt"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/test/fixtures/enginetest"
	"github.com/portico-k8s/portico/test/fixtures/harness"
)

// holdReview demands that the review calls a rule rejected or shadowed exactly where the real Traefik does not serve it.
func holdReview(s *sandbox) {
	const router = "traefik.ingress.kubernetes.io/router."
	s.putBackends()
	running := s.open(s.name, spec{
		NginxCompatibility: new(false), Config: map[string]string{"log.level": "FATAL", "providers.providersThrottleDuration": "100ms"},
		AcceptIgnoredAnnotations: []string{routing.NginxPrefix + "allowlist-source-range"}, // replaceIngresses needs it.
	}).runTraefik()
	running.admitGuards()
	// Each has a rule that is meant to take /api, its annotation, and a rival's rule and annotation.
	cases := [][4]string{
		{"/api Prefix"},
		{"/api Prefix", router + "middleware: red-sso@kubernetescrd"},
		{"/api Prefix", router + "middlewares: sso"},
		{"/api Prefix", router + "middlewares: red-sso@kubernetescrd"},
		{"/api Prefix", "traefik.ingress.kubernetes.io/routers.middlewares: sso"},
		{"/api Prefix", router + "entrypoints: https"},
		{"/api Prefix", router + "entryPoints: https, websecure"},
		{"/api Prefix", router + "priority: high"},
		{"/api Prefix", router + "priority: 0x10"},
		{"/api Prefix", router + "tls.certresolver: none"},
		{"/api Prefix", router + "pathmatcher: Glob"},
		{"/api ImplementationSpecific", router + "pathmatcher: Glob"},
		{"/a(?!x) ImplementationSpecific", router + "pathmatcher: PathRegexp"},
		{"/a.* ImplementationSpecific", router + "pathmatcher: PathRegexp"},
		{"/a.* ImplementationSpecific"},
		{"/api Prefix", "", "/ Prefix"},
		{"/api Prefix", "", "/ Prefix", router + "priority: 900"},
		{"/api Exact", "", "/ Prefix"},
		{"/api Exact", "", "/api Prefix"},
		{"/api Exact", router + "priority: 900", "/api Prefix"},
	}
	var ingresses []*networkingv1.Ingress
	add := func(name, rule, annotation string) {
		lines := slices.DeleteFunc([]string{rule, annotation}, func(line string) bool { return line == "" })
		ingresses = append(ingresses, enginetest.Ingress(name, lines...))
	}
	for i, one := range cases {
		add(fmt.Sprint("red/case", i), fmt.Sprintf("case%d.example%s api", i, one[0]), one[1])
		if one[2] != "" {
			add(fmt.Sprint("red/rival", i), fmt.Sprintf("case%d.example%s app", i, one[2]), one[3])
		}
	}
	ingresses = running.replaceIngresses(0, ingresses...)

	workload, dead := routing.NewWorkload(object.Ref{}, running.deployment().Spec.Template), map[string]bool{}
	for _, fault := range routing.ReviewerOf(workload.Engine).ReviewIngresses(workload.Setup(), ingresses) {
		dead[fault.Ingress.Name] = dead[fault.Ingress.Name] || fault.Effect == engine.Rejected || fault.Effect == engine.Shadowed
	}
	for i, one := range cases {
		request := enginetest.Request(fmt.Sprintf("https://case%d.example/api from=127.1.0.5", i))
		got, err := observe(s.Context(), running.listeners["web"], running.listeners["websecure"], request)
		harness.Must(s, err)
		if said := dead[fmt.Sprint("case", i)]; said == strings.HasPrefix(got.Backend, "red/api") {
			s.Errorf("%q is %s, and the review calls it dead: %t", one, got, said)
		}
	}
}
