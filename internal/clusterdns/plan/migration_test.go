package plan_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/coredns/corefile-migration/migration"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/clusterdns/plan"
)

var twoZones = append(slices.Clone(zones), v1alpha1.ClusterDNSZone{Name: "lab.example", Hosts: map[string][]string{"nas.lab.example": {"192.0.2.9"}}})

// migrated is what kubeadm's upgrade makes of a Corefile.
func migrated(t *testing.T, from, text string) string {
	t.Helper()
	text, err := migration.Migrate(from, "1.15.0", text, false)
	if err != nil || strings.Contains(text, "#") {
		t.Fatalf("the migration gave %v and\n%s", err, text)
	}
	return text
}

// upgraded is a cluster that served twoZones beside main when kubeadm upgraded it.
func upgraded(t *testing.T, from, main string) *model {
	w := newModel(t, v1alpha1.ClusterDNSSpec{Zones: twoZones})
	w.overwrite("kubeadm", main)
	w.reach(plan.ReasonServing)
	w.overwrite("kubeadm", migrated(t, from, w.CoreDNS.Corefile()))
	return w
}

func TestAfterAnUpgradeHasStrippedTheComments(t *testing.T) {
	const theirs = "theirs.example:53 {\n  errors\n  cache 30\n  forward . 192.0.2.55 {\n    max_concurrent 1000\n  }\n}\n"
	for name, test := range map[string]struct{ from, main string }{
		"a plain file":                      {"1.11.3", platform},
		"a block that looks like Portico's": {"1.11.3", "# ours\n" + platform + theirs},
		"options are added":                 {"1.6.7", platform + theirs},
		"a bind and an import":              {"1.12.0", strings.Replace(platform, "{\n", "{\nbind 0.0.0.0\n", 1) + "import /etc/coredns/*.more\n"},
	} {
		for _, record := range []string{"kept", "lost", "a predecessor's"} {
			t.Run(name+", and the record is "+record, func(t *testing.T) {
				w := upgraded(t, test.from, test.main)
				switch record {
				case "lost":
					w.Record = nil
				case "a predecessor's":
					w.Object.UID, w.Object.Spec.Zones = "second", twoZones[1:]
					w.reach(plan.ReasonServing)
				}
				stripped, writes := w.CoreDNS.Corefile(), len(w.texts)
				w.reach(plan.ReasonServing)
				if decided := plan.Decide(&w.Observed); decided.Live.Value != stripped || decided.Wanted != stripped || len(w.texts) > writes {
					t.Fatalf("with nothing to change, %q was written, and the plan is %+v", w.texts[writes:], decided)
				}
				w.rest()

				w.Object.Spec.Zones = []v1alpha1.ClusterDNSZone{{Name: "corp.example", Forward: []string{"192.0.2.60"}}}
				w.reach(plan.ReasonServing)
				if text := w.CoreDNS.Corefile(); strings.Contains(text, "lab.example") || strings.Contains(text, "192.0.2.54") {
					t.Fatalf("the earlier zones are left in\n%s", text)
				}
				w.overwrite("kubeadm", migrated(t, "1.14.7", w.CoreDNS.Corefile()))
				w.delete()
				w.reach(plan.ReasonRestored)
				w.wantCorefile(strings.TrimSuffix(migrated(t, test.from, test.main), "\n") + "\n")
			})
		}
	}
}

func TestAnEditedBlockIsNoLongerPorticos(t *testing.T) {
	for _, edit := range [][2]string{
		{"192.0.2.54", "192.0.2.99"},
		{"corp.example:53 {", "corp.example:53 {\n    log"},
		{"corp.example:53 {", "corp.example:53 { # mine now"},
		{"corp.example:53 {", "corp.example:53 more.example:53 {"},
		{"        max_concurrent 1000\n", ""},
		{"192.0.2.9 nas", "192.0.2.10 nas"},
		{"    }\n    forward . 192.0.2.53", "    }\n    forward . 192.0.2.99"},
	} {
		for _, lost := range []bool{false, true} {
			w := upgraded(t, "1.11.3", platform)
			edited := strings.Replace(w.CoreDNS.Corefile(), edit[0], edit[1], 1)
			if w.overwrite("kubectl-edit", edited); lost {
				w.Record = nil
			}
			w.reach(plan.ReasonCheckFailed, "DuplicateZone")
			w.wantCorefile(edited)
			w.delete()
			w.reach(plan.ReasonRestored)
			if text := w.CoreDNS.Corefile(); !strings.Contains(text, edit[1]) || strings.Count(text, ":53 {") != 2 {
				t.Errorf("after the edit %q, what is left is\n%s", edit, text)
			}
		}
	}
}

func TestBlocksWithoutTheRevisionBlockAreTheUsers(t *testing.T) {
	w := upgraded(t, "1.11.3", platform)
	copied, _, _ := strings.Cut(w.CoreDNS.Corefile(), "\nrevision.")
	w.overwrite("argocd", copied)
	w.delete()
	w.reach(plan.ReasonRestored)
	w.wantCorefile(copied)
}

func TestTheRevisionProvesBlocksThatNoRecordHas(t *testing.T) {
	const ofKubeadm = ".:53 {\n    kubernetes cluster.local {\n       pods insecure\n    }\n    forward . 192.0.2.53\n    reload\n}\n"
	for _, main := range []string{platform, ofKubeadm} {
		w := upgraded(t, "1.11.3", main)
		w.Record, w.Object.Spec.Zones = nil, []v1alpha1.ClusterDNSZone{{Name: "corp.example", Forward: []string{"192.0.2.60"}}}
		w.reach(plan.ReasonServing)
		w.delete()
		w.reach(plan.ReasonRestored)
		w.wantCorefile(strings.Replace(main, " pods", "  pods", 1))
	}
}

func TestAnUpgradeDuringARollout(t *testing.T) {
	w := upgraded(t, "1.11.3", "# a comment\n"+platform)
	w.reach(plan.ReasonServing)
	w.Object.Spec.Zones, w.pods["b"].frozen = zones, true
	w.reach(plan.ReasonRollingOut, "writing")
	w.overwrite("kubeadm", migrated(t, "1.14.7", w.CoreDNS.Corefile()))
	w.reach(plan.ReasonRolledBack)
	if text := w.CoreDNS.Corefile(); strings.Count(text, "lab.example:53") != 1 || strings.Count(text, "corp.example:53") != 1 {
		t.Errorf("the text that is back is\n%s", text)
	}
}

func TestAWholeFileAfterAnUpgrade(t *testing.T) {
	w := newModel(t, v1alpha1.ClusterDNSSpec{Corefile: version(1), Zones: twoZones})
	w.reach(plan.ReasonServing)
	stripped := migrated(t, "1.11.3", w.CoreDNS.Corefile())
	w.overwrite("kubeadm", stripped)
	w.reach(plan.ReasonServing)
	if !strings.HasPrefix(w.CoreDNS.Corefile(), version(1)) {
		t.Fatalf("the Corefile is\n%s", w.CoreDNS.Corefile())
	}
	w.Object.Spec.Corefile = stripped // As if copied from the ConfigMap.
	w.reach(plan.ReasonServing)
	w.delete()
	w.reach(plan.ReasonRestored)
	w.wantCorefile(platform)
}
