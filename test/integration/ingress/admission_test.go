//go:build integration

package ingress

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/traffic"
	"github.com/portico-k8s/portico/test/fixtures/enginetest"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func (w *subject) guardedIngress(name string, lines ...string) *networkingv1.Ingress {
	ingress := enginetest.Ingress(name, append(lines, "shop.example/admin Prefix admin")...)
	ingress.Spec.IngressClassName = &w.id
	return ingress
}

func (w *subject) waitAdmission(admits bool) {
	w.Helper()
	program.Eventually(w, func() error {
		err := w.Client.Create(w.Context(), w.guardedIngress("red/probe", "enable-modsecurity: true"), client.DryRunAll)
		if admits {
			return err
		} else if !strings.Contains(fmt.Sprint(err), "add red/probe:enable-modsecurity to its acceptDifferences") {
			return fmt.Errorf("an Ingress with a guard gave %w", err)
		}
		return nil
	})
}

// admitGuards ends the operator and its admission policy, so that a test can store what that refuses.
func (w *subject) admitGuards() {
	w.Helper()
	w.waitAdmission(false)
	w.operator.Kill()
	w.Delete(read[admissionv1.ValidatingAdmissionPolicyBinding](w.sandbox, "", "portico-"+w.id+".nginx-guards"))
	w.waitAdmission(true)
}

// unreadGuardsAreRefused holds the admission policy to the rule that the operator and the sidecar go by.
func unreadGuardsAreRefused(s *sandbox) {
	s.putBackends()
	w := s.open(s.name, spec{
		AcceptIgnoredAnnotations: []string{routing.NginxPrefix + "auth-snippet"},
		AcceptDifferences:        []string{"red/one:auth-url", "red/one:opens:auth-type", "red/one:breaks:satisfy", "red/stored:auth-url"},
	})
	w.waitAdmission(false)
	controller, keys := w.controller(), nginx.AccessControls()
	keys[routing.NginxPrefix+"rewrite-target"] = "/"
	check := func(ingress *networkingv1.Ingress) {
		lost := routing.LostAccessControls(controller.Status.Serving, []networkingv1.Ingress{*ingress}, traffic.AcceptedBy(&controller.Spec))
		if err := s.Client.Create(s.Context(), ingress, client.DryRunAll); (err != nil) != (len(lost) > 0) {
			s.Errorf("%s with %v loses %v, and got %v", traffic.NameOf(ingress), ingress.Annotations, lost, err)
		}
	}
	for key, inert := range keys {
		for name, value := range map[string]string{"red/one": "x", "blue/one": "x", "red/two": " " + inert} {
			ingress := w.guardedIngress(name)
			ingress.Annotations = map[string]string{key: value}
			check(ingress)
		}
	}
	check(w.guardedIngress("red/plain"))
	create := func(lines ...string) error {
		return s.Client.Create(s.Context(), w.guardedIngress("red/new", lines...), client.DryRunAll)
	}
	harness.Must(s, create("whitelist-source-range: 0.0.0.0/0,::/0")) // As cert-manager's solver has it.
	harness.Must(s, create("traefik.ingress.kubernetes.io/router.priority: 2147483647"))
	s.want("the highest priority is refused", create("traefik.ingress.kubernetes.io/router.Priority: 9223372036854774807") != nil, true)
	for _, class := range []string{s.name, "other"} {
		ingress := w.guardedIngress("red/annotated", "auth-url: http://auth/")
		ingress.Spec.IngressClassName, ingress.Annotations[routing.ClassAnnotation] = nil, class
		check(ingress)
	}

	stored := w.guardedIngress("red/stored", "auth-url: http://auth/")
	harness.Must(s, s.Client.Create(s.Context(), stored))
	patch := func(text string) error {
		return s.Client.Patch(s.Context(), stored.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(text)), client.DryRunAll)
	}
	s.want("a guard is added", patch(`{"metadata":{"annotations":{"`+routing.NginxPrefix+`auth-type":"basic"}}}`) != nil, true)
	w.edit(func(s *spec) { s.AcceptDifferences = nil })
	program.Eventually(s, func() error {
		if patch(`{"spec":{"tls":[{"secretName":"a"}]}}`) == nil || len(w.deployment().Spec.Template.Spec.Containers) != 2 {
			return fmt.Errorf("the spec of %s can change, or no sidecar closes it", stored.Name)
		}
		return nil
	})
	harness.Must(s, patch(`{"metadata":{"labels":{"a":"b"}}}`))

	running := w.runTraefik()
	running.waitOutcome("http://shop.example/admin from=127.3.0.5", "refused (503)")
	// Traefik has other files, and not yet the sidecar's.
	harness.Must(s, os.WriteFile(filepath.Join(running.routes, "ingresses.yaml"), []byte("http: {middlewares: {other: {compress: {}}}}"), 0o600))
	running.waitOutcome("http://shop.example/admin from=127.3.0.5", "refused (404)")
	s.Delete(stored)
}
