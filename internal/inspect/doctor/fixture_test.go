package doctor_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/test/fixtures/apiserver"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const day = 24 * time.Hour

var now = time.Date(2030, 6, 1, 0, 0, 0, 0, time.UTC)

var must = program.Must

// keyPair returns a certificate and its key, for a time that is counted from now.
func keyPair(t *testing.T, from, until time.Duration) (chain, key []byte) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	must(t, err)
	template := &x509.Certificate{DNSNames: []string{"*.home.example"}, NotBefore: now.Add(from), NotAfter: now.Add(until)}
	chain, err = x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	key, err = x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: chain}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
}

// healthy returns objects with no fault, and faulty Secrets that nothing names yet.
func healthy(t *testing.T) string {
	text, err := os.ReadFile("testdata/healthy.yaml")
	must(t, err)
	add := func(name string, chain, key []byte) {
		text = fmt.Appendf(text, "---\n{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: shop}, stringData: {tls.crt: %q, tls.key: %q}}\n",
			name, chain, key)
	}
	for name, life := range map[string][2]time.Duration{
		"good": {-day, 89 * day}, "brief": {-day, 5 * day}, "expiring": {-80 * day, 10 * day}, "expired": {-90 * day, -day}, "early": {day, 90 * day},
	} {
		chain, key := keyPair(t, life[0], life[1])
		add(name, chain, key)
	}
	chain, _ := keyPair(t, -day, day)
	_, key := keyPair(t, -day, day)
	add("mismatched", chain, key)
	add("keyless", chain, nil)
	return string(text) + "---\n"
}

// asFiles and asCluster give the same objects, the second as all that there is.
func asFiles(text string) doctor.Source {
	files := store.NewFiles(manifest.Read([]string{"-"}, strings.NewReader(text)))
	return doctor.Source{Store: store.OfFiles(files, "portico-system"), FromFiles: true}
}

func asCluster(text string) doctor.Source {
	from := asFiles(text)
	from.FromFiles = false
	// The account may do all but manage admission policies, and Leases outside its namespace.
	from.Review = func(_ context.Context, review *authorizationv1.SubjectAccessReview) error {
		asked := review.Spec.ResourceAttributes
		review.Status.Allowed = review.Spec.User == "system:serviceaccount:edge:portico" &&
			(asked.Resource != "validatingadmissionpolicies" || asked.Verb != "update") && (asked.Resource != "leases" || asked.Namespace == "edge")
		return nil
	}
	return from
}

// inCluster serves the objects from an API server in memory.
func inCluster(t *testing.T, text string) (*apiserver.Server, doctor.Source) {
	server := apiserver.New(t)
	server.Apply(text)
	cluster, err := kube.Connect(server.Config(), apiserver.Namespace)
	must(t, err)
	return server, doctor.Source{Store: store.OfCluster(cluster)}
}

// diagnose also holds every case, and so every check and kind, to what it may say with fewer rights.
func diagnose(t *testing.T, from doctor.Source, suppression doctor.Suppression) doctor.Report {
	t.Helper()
	snapshot := doctor.Read(t.Context(), from, now)
	if !from.FromFiles && from.Store.Files() != nil {
		wantNothingFromTheUnseen(t, snapshot)
	}
	return doctor.Diagnose(snapshot, suppression)
}

// wantNothingFromTheUnseen demands that what a user may not read neither makes a finding, nor hides one in silence.
func wantNothingFromTheUnseen(t *testing.T, snapshot *doctor.Snapshot) {
	t.Helper()
	has := func(report doctor.Report, wanted doctor.Finding) bool {
		return slices.ContainsFunc(slices.Concat(report.Findings, report.Ignored), func(one doctor.Finding) bool {
			// A route's own status shows that its Gateway is missing, though not why.
			codes := []doctor.Code{doctor.RouteNotAccepted, doctor.GatewayMissing}
			return one.Object == wanted.Object && (one.Code == wanted.Code || (slices.Contains(codes, one.Code) && slices.Contains(codes, wanted.Code)))
		})
	}
	whole := doctor.Diagnose(snapshot, doctor.Suppression{})
	for user, less := range snapshot.WithFewerRights() {
		part := doctor.Diagnose(less, doctor.Suppression{})
		for _, finding := range part.Findings {
			if !has(whole, finding) {
				t.Errorf("a user %s gets a false finding: %+v", user, finding)
			}
		}
		for _, finding := range whole.Findings {
			if !has(part, finding) && len(part.NotChecked) == 0 && len(part.Skipped) <= len(whole.Skipped) {
				t.Errorf("a user %s is not told that this could not be checked: %+v", user, finding)
			}
		}
	}
}

func edit(t *testing.T, text, before, after string) string {
	t.Helper()
	if strings.Count(text, before) != 1 {
		t.Fatalf("%q is not there exactly once", before)
	}
	return strings.Replace(text, before, after, 1)
}

// want demands these findings and then these gaps, in order. Each is a fragment of "Code Object: cause" or "? checks: cause".
func want(t *testing.T, report doctor.Report, fragments ...string) {
	t.Helper()
	var lines []string
	for _, finding := range report.Findings {
		lines = append(lines, fmt.Sprintf("%s %s: %s", finding.Code, finding.Object, finding.Cause))
	}
	for _, gap := range report.NotChecked {
		lines = append(lines, fmt.Sprintf("? %s: %s", gap.Subject(), gap.Cause))
	}
	matches := len(lines) == len(fragments)
	for i := 0; matches && i < len(lines); i++ {
		matches = strings.Contains(lines[i], fragments[i])
	}
	if !matches {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(lines, "\n"), strings.Join(fragments, "\n"))
	}
}
