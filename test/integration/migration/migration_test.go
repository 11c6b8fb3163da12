//go:build integration

// Package migration_test moves live names to Portico, on a real API server.
package migration_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

type sandbox struct{ *harness.Sandbox }

// applyText is `kubectl apply -f -`.
func (s sandbox) applyText(text string) {
	s.Helper()
	path := filepath.Join(s.TempDir(), "objects.yaml")
	harness.Must(s, os.WriteFile(path, []byte(text), 0o600))
	harness.Must(s, s.Apply(s.Context(), path))
}

// importAll applies what the import prints for the cluster's Deployments.
func (s sandbox) importAll(flags ...string) {
	s.Helper()
	result := s.Command(append([]string{"import", "external-dns"}, flags...)...)
	result.Want(s, 0)
	s.applyText(result.Stdout)
}

// wantOnlyAdoptions demands that a target's plan takes over exactly these names, and changes none of their answers.
func (s sandbox) wantOnlyAdoptions(target string, names ...string) {
	s.Helper()
	var planned []string
	for _, plan := range harness.Plan(s, s.Flags()...) {
		if plan.Name != target {
			continue
		}
		for _, change := range plan.Changes {
			planned = append(planned, change.Name)
			// The text of a set has its type, its values and its proxying.
			if change.Action != "update" || change.Before.String() != change.After.String() {
				s.Errorf("the plan for %s changes an answer: %+v", target, change)
			}
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(planned)), slices.Sorted(slices.Values(names))) {
		s.Fatalf("the plan for %s has %q, want %q:\n%s", target, planned, names, s.Command("plan").Stdout)
	}
}

// waitDryRun waits until the operator has planned a target's changes.
func (s sandbox) waitDryRun(target string, changes int) {
	s.Helper()
	s.WaitStatus(target, func(status *v1alpha1.DNSTargetStatus) bool { return int(status.PendingChanges) == changes })
}

// goLive switches dryRun off, and waits until the target holds its names.
func (s sandbox) goLive(target string, names int) {
	s.Helper()
	s.Edit(target, func(spec *v1alpha1.DNSTargetSpec) { spec.DryRun = false })
	s.WaitStatus(target, func(status *v1alpha1.DNSTargetStatus) bool {
		return int(status.Names) == names && status.PendingChanges == 0
	})
}

// answering returns a check that a server gives these answers, each written as "NAME TYPE VALUE". Without a value it wants none.
func answering(server string, answers ...string) func() error {
	return func() (err error) {
		for _, answer := range answers {
			words := strings.Fields(answer)
			err = errors.Join(err, harness.Answers(server, words[0], words[1], words[2:]...))
		}
		return err
	}
}
