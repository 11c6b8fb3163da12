package cli

import (
	"errors"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/test/fixtures/golden"
)

func render(t *testing.T, output format, result view) string {
	t.Helper()
	var out strings.Builder
	cmd := &cobra.Command{}
	cmd.SetOut(&out)
	if err := show(cmd, output, result); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// These are the plans that files alone cannot give: they take a firewall or a cluster.
func TestPlanLayout(t *testing.T) {
	shop := object.Ref{Kind: object.Ingress, Namespace: "web", Name: "shop"}
	frontend := func(name string) object.Ref { return object.Ref{Kind: "frontend", Name: name} }
	plans := planView{
		object.Router: {
			{Name: "firewall", DryRun: true, Repairs: []string{"haproxy: a reload is owed"}, Waiting: "kpc still runs", Changes: []reconcile.Change{
				{Action: reconcile.Create, Subject: frontend("new"), Object: shop, Details: []string{"+ status: active", "+ descr: \x1b[2J"}},
				{Action: reconcile.Update, Subject: frontend("old"), Object: shop, Adopts: true, Summary: "adopted", Details: []string{"- type: tcp"}},
				{Action: reconcile.Remove, Subject: frontend("leaving"), Object: shop, Stage: reconcile.Delayed},
				{Action: reconcile.Remove, Subject: frontend("held"), Object: shop, Stage: reconcile.Held},
			}},
			{Name: "idle"},
		},
		object.IngressController: {
			{Name: "public", Mode: "Traefik", Changes: []reconcile.Change{
				{
					Action: reconcile.Recreate, Subject: object.Ref{Kind: object.Service, Namespace: "ingress", Name: "public"},
					Details: []string{"scope: Internal -> External"}, Widens: []string{"it becomes public"}, Recreates: true,
				},
				{Action: reconcile.Adopt, Subject: object.Ref{Kind: object.IngressClass, Name: "public"}},
				{Action: reconcile.Delete, Subject: object.Ref{Kind: object.IngressClass, Name: "old"}},
			}},
			{Name: "refused", Mode: "Traefik", Blocked: true, Problems: []v1alpha1.Problem{{Reason: "NotOurs", Message: "the Service is another's"}}},
		},
		object.ExposurePolicy: {reconcile.Unlisted(errors.New("forbidden"))},
		object.ClusterDNS:     {{Name: "default", Mode: "Import", Blocked: true, Notes: []string{"A roll-out is under way."}}},
	}
	golden.Check(t, "testdata/layout.golden", render(t, "text", plans)+"\n"+render(t, "json", plans))
}

func TestABlockInAMessageCanBePasted(t *testing.T) {
	const message = "add this:\ncorp.example:53 {\n    errors\n    \x1b[2J\n}\n"
	const want = " add this:\n      corp.example:53 {\n          errors\n      \"    \\x1b[2J\"\n      }\n"
	for _, result := range []view{
		planView{object.ClusterDNS: {{Name: "a", Problems: []v1alpha1.Problem{{Reason: "NodeLocalBypass", Message: message}}}}},
		doctorView{doctor.Report{Findings: []doctor.Finding{{Cause: message}}}},
	} {
		if text := render(t, "text", result); !strings.Contains(text, want) {
			t.Errorf("got\n%s", text)
		}
	}
}

func TestEveryCauseOfAnExitStatusIsShown(t *testing.T) {
	const cause = "the-cause"
	problem := []v1alpha1.Problem{{Reason: "Refused", Message: cause}}
	change := []reconcile.Change{{Action: reconcile.Update, Subject: object.Ref{Kind: object.ConfigMap, Name: cause}}}
	check := func(result report, want exitStatus) {
		t.Helper()
		text, encoded := render(t, "text", result), render(t, "json", result)
		shown := want != statusFine
		if result.verdict() != want || strings.Contains(text, cause) != shown || strings.Contains(encoded, cause) != shown {
			t.Errorf("the status is %d, want %d, for:\n%s%s", result.verdict(), want, text, encoded)
		}
	}
	for _, section := range planSections {
		check(planView{section.kind: {{Name: "a"}}}, statusFine)
		check(planView{section.kind: {{Name: "a"}, {Name: "b", Changes: change}}}, statusNeedsWork)
		check(planView{section.kind: {{Name: "a", Problems: problem}}}, statusNeedsWork)
		check(planView{section.kind: {{Name: "a", Unknown: []string{cause}}, {Name: "b", Changes: change}}}, statusCouldNotTell)
		check(planView{section.kind: {reconcile.Unlisted(errors.New(cause))}}, statusCouldNotTell)
	}
	check(planView{object.DNSTarget: {{Name: "a", Repairs: []string{cause}}}}, statusNeedsWork)
	check(planView{object.Router: {{Name: "a", Repairs: []string{cause}}}}, statusNeedsWork)
	check(planView{object.Router: {{Name: "a", Waiting: cause}}}, statusNeedsWork)
	check(planView{object.ClusterDNS: {{Name: "a", Blocked: true, Notes: []string{cause}}}}, statusNeedsWork)

	check(namesView{Names: []nameView{{Name: "a", State: "Published"}, {Name: "b", State: stateUnmatched}}}, statusFine)
	check(namesView{Names: []nameView{{Name: cause, State: "Leaving"}}}, statusNeedsWork)
	check(namesView{Names: []nameView{{Name: "a", State: "Refused", Problems: problem}}}, statusNeedsWork)
	check(namesView{Problems: problem}, statusNeedsWork)
	check(namesView{Repairs: []string{cause}}, statusNeedsWork)
	check(namesView{Problems: problem, Unknown: []string{cause}}, statusCouldNotTell)
}
