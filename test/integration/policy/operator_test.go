//go:build integration

package policy_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func mergePatch(body string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(body)) }

// waitMetric waits until the metrics have this text, or lack it.
func (s *sandbox) waitMetric(o operator, text string, present bool) {
	s.Helper()
	program.Eventually(s, func() error {
		body, err := harness.Scrape(o.metrics)
		if err == nil && strings.Contains(string(body), text) != present {
			return fmt.Errorf("want present=%t for the metric %s", present, text)
		}
		return err
	})
}

func (s *sandbox) waitWatches(o operator, want ...string) {
	s.Helper()
	program.Eventually(s, func() error {
		for _, resource := range []string{"services", "endpoints", "endpointslices", "pods", "serviceaccounts", "namespaces"} {
			if open := o.proxy.Watches(resource); (open > 0) != slices.Contains(want, resource) {
				return fmt.Errorf("%d watches of %s are open, want only those of %q", open, resource, want)
			}
		}
		return nil
	})
}

func audit(s *sandbox, o operator) {
	const series = `portico_policy_violations{policy="audit",section="externalIPs"}`
	s.enforce("externalIPs: {}")
	s.waitPolicy("Compliant=True")
	s.waitMetric(o, series+" 0\n", true)
	s.waitWatches(o, "services")

	s.Log("a kind that cannot be listed is not compliant")
	s.grantOperator("services")
	s.waitAccess(operatorUser, authorizationv1.ResourceAttributes{Verb: "list", Resource: "services"}, false)
	o.proxy.CutWatches("services")
	if status := s.waitPolicy("Compliant=Unknown/NotChecked", `resources: ["services"]`).Status; status.ViolationCount != nil {
		s.Errorf("the count is %d, though nothing was read", *status.ViolationCount)
	}
	s.waitMetric(o, series, false)
	s.waitMetric(o, `portico_policy_audit_complete{policy="audit"} 0`, true)
	s.waitPolicy("Ready=True")
	s.grantOperator()

	s.Log("an administrator is exempt from admission, and not from the audit")
	for i := range 52 {
		harness.Must(s, s.Client.Create(s.Context(), s.object(fmt.Sprintf("web-%02d", i), exposed("198.51.100.1"))))
	}
	status := s.waitPolicy("Compliant=False/Violations", ": 52;").Status
	if first := status.Violations[0]; len(status.Violations) != 50 || *status.ViolationCount != 52 ||
		first.Object != "Service/audit/web-00" || !strings.Contains(first.Message, "198.51.100.1") {
		s.Errorf("%d violations are listed, and the first is %+v", len(status.Violations), first)
	}
	s.waitMetric(o, series+" 52\n", true)
	harness.Must(s, s.Client.DeleteAllOf(s.Context(), &corev1.Service{}, client.InNamespace(s.name)))
	s.waitPolicy("Compliant=True")

	s.Log("watches follow the sections")
	s.Put(s.object("app", badPod))
	s.enforce("limitSecretReferences: {}")
	s.waitPolicy("Compliant=False")
	s.waitWatches(o, "pods", "serviceaccounts")
	s.waitMetric(o, series, false)
	s.Put(s.object("default", account+"secrets: [{name: root-key}]"))
	s.waitPolicy("Compliant=True")
	s.Delete(s.policy("{}"))
	s.waitWatches(o)
	s.waitMetric(o, `policy="audit"`, false)
}

// readyMeansEnforced never waits for the API server, only for Ready.
func readyMeansEnforced(s *sandbox) {
	for i := range 3 {
		s.enforce(fmt.Sprintf("externalIPs: {allow: [192.0.2.%d/32]}", i+1))
		harness.Must(s, s.try(exposed(fmt.Sprintf("192.0.2.%d", i+1))))
		s.wantRefused(s.try(exposed(fmt.Sprintf("192.0.2.%d", i))))
	}
	s.enforce("{}")
	harness.Must(s, s.try(exposed("198.51.100.1")))
}

func drift(s *sandbox, o operator) {
	const name = "external-ips.drift.exposure.portico.dev"
	policy := &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: metav1.ObjectMeta{Name: name}}
	binding := &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: metav1.ObjectMeta{Name: name}}
	foreign := &admissionv1.ValidatingAdmissionPolicyBinding{
		ObjectMeta: metav1.ObjectMeta{Name: "mine.drift.exposure.portico.dev"},
		Spec:       admissionv1.ValidatingAdmissionPolicyBindingSpec{PolicyName: "other", ValidationActions: []admissionv1.ValidationAction{"Warn"}},
	}
	s.Put(foreign)
	s.enforce(everySection)
	waitPlan := func(fragment string) {
		s.Helper()
		program.Eventually(s, func() error {
			if result := s.Command("plan"); !strings.Contains(result.Stdout, fragment) {
				return fmt.Errorf("the plan lacks %q: %+v", fragment, result)
			}
			return nil
		})
	}
	for _, damage := range []func() error{
		func() error { return s.Client.Delete(s.Context(), policy) },
		func() error { return s.Client.Delete(s.Context(), binding) },
		func() error {
			return s.Client.Patch(s.Context(), binding, mergePatch(`{"spec":{"validationActions":["Audit"]}}`))
		},
		func() error {
			return s.Client.Patch(s.Context(), policy,
				mergePatch(`{"metadata":{"labels":null,"ownerReferences":null},"spec":{"validations":[{"expression":"true"}]}}`))
		},
	} {
		harness.Must(s, damage())
		waitPlan("No changes.")
		program.Eventually(s, func() error { return s.refusal(s.try(exposed("192.0.2.1"))) })
	}
	s.WaitEvent(s.policy("{}"), "Restored", name)

	s.Log("a restart writes nothing")
	s.Put(s.object("web", exposed("192.0.2.1")))
	var settled *v1alpha1.ExposurePolicy
	program.Eventually(s, func() error {
		if settled = s.waitPolicy("Compliant=False"); !strings.Contains(fmt.Sprint(settled.Status.Violations), "Service/drift/web") {
			return fmt.Errorf("the violations are %v", settled.Status.Violations)
		}
		return nil
	})
	o.Kill()
	before := len(o.proxy.Writes())
	o.Start()
	s.waitMetric(o, `portico_policy_ready{policy="drift"} 1`, true)
	s.waitMetric(o, `portico_policy_audit_complete{policy="drift"} 1`, true)
	if later := o.proxy.Writes()[before:]; strings.Contains(fmt.Sprint(later), admissionv1.GroupName) {
		s.Errorf("after a restart the operator sent %q", later)
	}
	if now := s.waitPolicy("Ready=True"); now.ResourceVersion != settled.ResourceVersion {
		s.Errorf("a restart rewrote the status %+v as %+v", settled.Status, now.Status)
	}

	s.Log("a missing permission shows in Ready")
	s.grantOperator("validatingadmissionpolicybindings")
	s.waitAccess(operatorUser, authorizationv1.ResourceAttributes{
		Verb: "list", Group: admissionv1.GroupName, Resource: "validatingadmissionpolicybindings",
	}, false)
	o.proxy.CutWatches("validatingadmissionpolicybindings")
	s.waitPolicy("Ready=False/WriteFailed", "grant", "validatingadmissionpolicybindings")
	s.grantOperator()

	s.Log("objects go with their section, and with their policy even if that went unseen")
	s.enforce("externalIPs: {}")
	s.waitGenerated(2)
	o.Kill()
	s.wantRefused(s.try(exposed("192.0.2.2")))
	s.Delete(s.policy("{}"))
	o.Start()
	s.waitGenerated(0)
	s.Delete(foreign)
}

func planCommand(s *sandbox) {
	stored := s.object("web", exposed("198.51.100.1"))
	s.Put(stored)
	s.enforce("externalIPs: {}")
	s.Command("plan").Want(s, 2, "ExposurePolicy plan (Deny)", `! externalIPs (Service/plan/web): "198.51.100.1"`, "No changes.")
	s.Delete(stored)
	s.Command("plan").Want(s, 0, "Violations: 0.")

	_, kubeconfig := s.User(s, "planner")
	harness.Must(s, s.Grant(s.Context(), "planner", []string{"dns", "policy"}, "services"))
	s.waitAccess("planner", authorizationv1.ResourceAttributes{Verb: "list", Group: "portico.dev", Resource: "exposurepolicies"}, true)
	harness.Command(s, "", "plan", "--kubeconfig", kubeconfig, "--state-dir", s.TempDir()).Want(s, 1, "could not tell: externalIPs is not checked")
}

func TestNotReadyWhereNothingIsEnforced(t *testing.T) {
	t.Parallel()
	running := cluster.StartWith(t, cluster.Options{APIServerFlags: []string{"--disable-admission-plugins=ValidatingAdmissionPolicy"}})
	s := newSandbox(t, running, "unenforced")
	s.operate()
	s.apply(s.policy("externalIPs: {}"))
	s.waitPolicy("Ready=False/NotEnforced", "admission plugin")
}
