//go:build integration

package migration_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const (
	zone     = "home.example"
	app      = "app." + zone
	www      = "www." + zone
	wildcard = "*.apps." + zone
	// theirs is claimed, but has another owner.
	theirs = "theirs." + zone
	// gone is external-dns's, and no longer claimed.
	gone = "gone." + zone
)

var answers = []string{
	app + " A 192.0.2.1", app + " AAAA 2001:db8::1", www + " CNAME " + app, "x.apps." + zone + " A 192.0.2.2",
	zone + " A 192.0.2.3", gone + " A 192.0.2.4", theirs + " A 192.0.2.5", "nas." + zone + " A 192.0.2.9",
}

// zoneSandbox is a cluster whose names are in a zone on BIND.
type zoneSandbox struct {
	sandbox

	server *bind.Server
}

func newZoneSandbox(t *testing.T, running *cluster.Cluster) zoneSandbox {
	s := zoneSandbox{sandbox{harness.NewSandbox(t, running)}, bind.Start(t, zone)}
	s.server.Add("nas."+zone+". A 192.0.2.9", theirs+". A 192.0.2.5", "a-"+theirs+`. TXT "heritage=external-dns,external-dns/owner=other"`)
	s.Put(
		harness.Ingress("apps", "app", app, "192.0.2.1", "2001:db8::1"), harness.Ingress("apps", "www", www, app),
		harness.Ingress("apps", "wildcard", wildcard, "192.0.2.2"), harness.Ingress("apps", "apex", zone, "192.0.2.3"),
		harness.Ingress("apps", "theirs", theirs, "192.0.2.5"),
	)
	return s
}

// addRecords writes what external-dns does for those Ingresses and for one that is gone, without the marks.
// The TTLs of app differ from the DNSTarget's, so that adoption has to rewrite them.
func (s zoneSandbox) addRecords() {
	s.server.Add(app+". 300 A 192.0.2.1", app+". 300 AAAA 2001:db8::1", www+". 0 CNAME "+app+".",
		wildcard+". 0 A 192.0.2.2", zone+". 0 A 192.0.2.3", gone+". 0 A 192.0.2.4")
}

// deploy stores a Deployment of external-dns, and returns its arguments as the program gets them.
func (s zoneSandbox) deploy(f form) []string {
	host, port, err := net.SplitHostPort(s.server.Address)
	harness.Must(s, err)
	container := corev1.Container{Name: "external-dns", Image: "external-dns:v0.22.0", EnvFrom: []corev1.EnvFromSource{
		{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "keys"}}},
	}}
	container.Args = append([]string{
		"--source=ingress", "--policy=sync", "--txt-owner-id=homelab", "--domain-filter=" + zone,
		"--provider=rfc2136", "--rfc2136-host", host, "--rfc2136-port", port, "--rfc2136-zone=" + zone, "--rfc2136-axfr",
		"--rfc2136-tsig-keyname=" + s.server.KeyName, "--rfc2136-tsig-secret-alg=hmac-sha256", "--rfc2136-tsig-secret=$(TSIG)",
	}, f.args...)
	labels := map[string]string{"app": "external-dns"}
	s.Put(harness.Secret("keys", map[string]string{"TSIG": s.server.Secret, "AES_KEY": aesKey}), &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: "lan"},
		Spec: appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{container}},
		}},
	})
	return strings.Fields(strings.NewReplacer("$(TSIG)", s.server.Secret, "$(AES_KEY)", aesKey).Replace(strings.Join(container.Args, " ")))
}

// records returns the zone without TTLs.
func (s zoneSandbox) records() []string {
	lines := s.server.Dump(zone)
	for i, line := range lines {
		lines[i] = strings.Join(slices.Delete(strings.Fields(line), 1, 3), " ")
	}
	return lines
}

// takeOver has the DNSTarget lan, which is in dry run, adopt names while a client queries.
func (s zoneSandbox) takeOver(names ...string) *harness.Operator {
	s.Helper()
	before, serial := s.records(), s.server.Serial(zone)
	stop := harness.Throughout(answering(s.server.Address, answers...))
	s.wantOnlyAdoptions("lan", names...)
	operator := s.Operate()
	s.waitDryRun("lan", len(names))
	if s.server.Serial(zone) != serial {
		s.Error("the dry run wrote to the zone")
	}
	s.goLive("lan", len(names))
	s.WaitProblem("lan", theirs, "OwnedByOther")
	s.wantOnlyAdoptions("lan")
	harness.Must(s, stop())
	after := s.records()
	for _, line := range before {
		if !slices.Contains(after, line) && !strings.Contains(line, "._portico.") {
			s.Errorf("the zone lost %s", line)
		}
	}

	// The names now follow their objects.
	s.Put(harness.Ingress("apps", "app", app, "192.0.2.11", "2001:db8::1"))
	s.Delete(harness.Ingress("apps", "www", www))
	s.Edit("lan", func(spec *v1alpha1.DNSTargetSpec) {
		spec.DeleteAfter, spec.DeletionLimit = harness.Duration(0), new(int32(1))
	})
	program.Eventually(s, answering(s.server.Address, app+" A 192.0.2.11", www+" CNAME", gone+" A 192.0.2.4"))
	return operator
}

func (s zoneSandbox) moveFromExternalDNS(f form) *harness.Operator {
	s.Helper()
	s.importAll()
	if f.domains != nil {
		s.Edit("lan", func(spec *v1alpha1.DNSTargetSpec) { spec.Domains = f.domains })
	}
	names := []string{app, www, wildcard}
	if f.marksApex {
		names = append(names, zone)
	}
	operator := s.takeOver(names...)
	s.WaitProblem("lan", gone, "NotAdopted")
	if !f.marksApex && f.domains == nil {
		s.WaitProblem("lan", zone, "ForeignRecord")
	}
	return operator
}

func TestAdoption(t *testing.T) {
	t.Parallel()
	running := cluster.Start(t)
	for _, f := range forms {
		t.Run(f.name, func(t *testing.T) {
			s := newZoneSandbox(t, running)
			s.deploy(f)
			s.addRecords()
			text := plainMark
			if f.encrypted {
				text = sealedMark
			}
			for _, mark := range f.marks {
				s.server.Add(fmt.Sprintf("%s. TXT %q", strings.TrimPrefix(mark+"."+zone, "@."), text))
			}
			s.moveFromExternalDNS(f)
		})
	}
	t.Run("identical records", func(t *testing.T) { identicalRecords(newZoneSandbox(t, running)) })
	t.Run("earlier owner", func(t *testing.T) { earlierOwner(newZoneSandbox(t, running)) })
}

func (s zoneSandbox) adopting(adopt v1alpha1.Adoption) client.Object {
	target := harness.Target("lan", zone, s.BIND("tsig", s.server))
	target.Spec.DryRun, target.Spec.Adopt, target.Spec.TTL = true, &adopt, harness.Duration(time.Second)
	return target
}

func identicalRecords(s zoneSandbox) {
	s.addRecords()
	different := harness.Ingress("apps", "nas", "nas."+zone, "192.0.2.99")
	s.Put(different, s.adopting(v1alpha1.Adoption{Unmarked: v1alpha1.AdoptUnmarkedIfIdentical}))
	defer s.Delete(different)
	s.takeOver(app, www, wildcard, zone)
	s.WaitProblem("lan", "nas."+zone, "ForeignRecord")
}

func earlierOwner(s zoneSandbox) {
	s.server.Add(gone + ". A 192.0.2.4")
	earlier := harness.Target("earlier", zone, s.BIND("tsig", s.server))
	earlier.Spec.Owner, earlier.Spec.TTL = "old-cluster", harness.Duration(time.Second)
	s.Put(earlier)
	operator := s.Operate()
	s.goLive("earlier", 4)
	s.Delete(earlier)
	s.WaitGone(earlier)
	operator.Terminate()

	s.Put(s.adopting(v1alpha1.Adoption{Owners: []v1alpha1.Owner{"old-cluster"}}))
	s.takeOver(app, www, wildcard, zone)
	if records := strings.Join(s.records(), "\n"); strings.Contains(records, "old-cluster") {
		s.Errorf("the earlier owner's marks remain:\n%s", records)
	}
}

func TestAdoptionFromTheRealProgram(t *testing.T) {
	t.Parallel()
	binary := os.Getenv("EXTERNAL_DNS")
	if binary == "" {
		t.Skip("set EXTERNAL_DNS to the path of an external-dns binary")
	}
	running := cluster.Start(t)
	for _, f := range slices.DeleteFunc(slices.Clone(forms), func(f form) bool { return f.past }) {
		t.Run(f.name, func(t *testing.T) {
			s := newZoneSandbox(t, running)
			args := append(s.deploy(f), "--once", "--kubeconfig="+s.Kubeconfig, "--metrics-address=127.0.0.1:0")
			runOnce := func() {
				if output, err := exec.CommandContext(t.Context(), binary, args...).CombinedOutput(); err != nil {
					t.Fatalf("external-dns: %v:\n%s", err, output)
				}
			}
			passing := harness.Ingress("apps", "gone", gone, "192.0.2.4")
			s.Put(passing)
			runOnce()
			s.Delete(passing)
			s.wantMarks(f)
			s.moveFromExternalDNS(f).Terminate()

			// The way back: external-dns still knows its records.
			s.Put(harness.Ingress("apps", "app", app, "192.0.2.21", "2001:db8::1"), harness.Ingress("apps", "www", www, app))
			runOnce()
			harness.Must(t, answering(s.server.Address, app+" A 192.0.2.21", www+" CNAME "+app, gone+" A", theirs+" A 192.0.2.5")())
		})
	}
}

// wantMarks keeps the table of forms true to the real program.
func (s zoneSandbox) wantMarks(f form) {
	var marks []string
	for _, line := range s.records() {
		if name, text, isText := strings.Cut(line, "."+zone+". TXT "); isText && name != "a-theirs" {
			marks = append(marks, name)
			if strings.Contains(text, "heritage") == f.encrypted {
				s.Errorf("the mark has the wrong encryption: %s", line)
			}
		}
	}
	slices.Sort(marks)
	if !slices.Equal(marks, slices.Sorted(slices.Values(f.marks))) {
		s.Fatalf("external-dns wrote the marks %q, want %q", marks, f.marks)
	}
}
