//go:build integration

// Package transfer tests zone transfers from whole operators to BIND.
package transfer

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const (
	zone      = "home.example"
	app       = "app." + zone
	keyName   = "Transfer"
	firstKey  = "dGhlIGZpcnN0IGtleQ=="
	secondKey = "dGhlIHNlY29uZCBrZXk="

	objects = `apiVersion: portico.dev/v1alpha1
kind: DNSTarget
metadata: {name: lan}
spec:
  owner: homelab
  domains: [Home.Example.]
  dryRun: %t
  builtin:
    transfer:
      tsig: {keyName: ` + keyName + `, secretRef: {name: transfer}}
      notify: [%q]
---
apiVersion: v1
kind: Secret
metadata: {name: transfer, namespace: portico-system}
stringData: {secret: "%s\n"}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: app, annotations: {portico.dev/target: %s}}
spec:
  rules: [{host: ` + app + `}]
`
)

// sandbox is a user's manifests, with a BIND that copies the zone from one operator.
type sandbox struct {
	t               *testing.T
	path            string
	primary         string
	secondary       *bind.Server
	secret, address string
	dryRun          bool
	// applied is called after each save.
	applied func() error
}

func newSandbox(t *testing.T) *sandbox {
	t.Helper()
	s := &sandbox{t: t, path: filepath.Join(t.TempDir(), "site.yaml"), primary: program.FreeAddress(t), secret: firstKey, address: "192.0.2.1"}
	s.secondary = bind.StartSecondary(t, bind.Secondary{
		Zones: []string{zone}, Primaries: []string{s.primary}, KeyName: keyName, Algorithm: dns.HmacSHA256, Secret: firstKey,
	})
	s.applied = func() error { return nil }
	return s
}

func (s *sandbox) save() {
	s.t.Helper()
	text := fmt.Appendf(nil, objects, s.dryRun, s.secondary.Address, s.secret, s.address)
	if err := errors.Join(os.WriteFile(s.path, text, 0o600), s.applied()); err != nil {
		s.t.Fatal(err)
	}
}

func (s *sandbox) awaitTransfer(secret string, allowed bool) {
	s.t.Helper()
	program.Eventually(s.t, func() error {
		if _, err := bind.Transfer(s.primary, zone, keyName, secret); (err == nil) != allowed {
			return fmt.Errorf("want a transfer: %t; got the error %w", allowed, err)
		}
		return nil
	})
}

// followChanges edits a name, the key and the target in turn.
func (s *sandbox) followChanges() {
	s.t.Helper()
	bind.AwaitAddress(s.t, s.secondary.Address, app, s.address)
	s.address = "192.0.2.2"
	s.save()
	bind.AwaitAddress(s.t, s.secondary.Address, app, s.address)

	s.secret = secondKey
	s.save()
	s.awaitTransfer(secondKey, true)
	s.awaitTransfer(firstKey, false)

	s.secret, s.address = "not base64", "192.0.2.3"
	s.save()
	s.awaitTransfer(secondKey, false)
	bind.AwaitAddress(s.t, s.primary, app, s.address)

	s.secret = firstKey
	s.save()
	bind.AwaitAddress(s.t, s.secondary.Address, app, s.address)

	s.dryRun = true
	s.save()
	s.awaitTransfer(firstKey, false)
}

// runOperator runs `portico run` until the end of the test.
func runOperator(t *testing.T, args ...string) {
	t.Helper()
	operator := harness.Run(t, args...)
	t.Cleanup(func() {
		if strings.Contains(operator.Output(), firstKey) {
			t.Error("the key is in the log")
		}
	})
}

func TestMain(m *testing.M) { harness.Main(m) }

func TestBINDTransfersFromTheReplicaThatDoesNotLead(t *testing.T) {
	t.Parallel()
	api, s := cluster.Start(t), newSandbox(t)
	s.applied = func() error { return api.Apply(t.Context(), s.path) }
	s.save()
	leader := program.FreeAddress(t)
	runOperator(t, "--kubeconfig", api.Kubeconfig, "--dns-listen", leader)
	// Only a leader writes, so the first replica holds the Lease before the second starts.
	bind.AwaitAddress(t, leader, app, s.address)
	runOperator(t, "--kubeconfig", api.Kubeconfig, "--dns-listen", s.primary)

	bind.AwaitAddress(t, s.secondary.Address, app, s.address)
	led, leaderErr := bind.Transfer(leader, zone, keyName, firstKey)
	followed, followerErr := bind.Transfer(s.primary, zone, keyName, firstKey)
	copied := bind.Copy{Serial: s.secondary.Serial(zone), Lines: s.secondary.Dump(zone)}
	if err := errors.Join(leaderErr, followerErr); err != nil || !reflect.DeepEqual(led, followed) || !reflect.DeepEqual(led, copied) {
		t.Errorf("%v\nthe leader: %v\nthe other replica: %v\nBIND: %v", err, led, followed, copied)
	}
	s.followChanges()
}

func TestBINDTransfersFromAnOperatorThatFollowsFiles(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.save()
	runOperator(t, "-f", s.path, "--state-dir", t.TempDir(), "--dns-listen", s.primary)
	s.followChanges()
}
