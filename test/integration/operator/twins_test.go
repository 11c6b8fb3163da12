//go:build integration

package operator_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const twinManifests = `
{apiVersion: v1, kind: Secret, metadata: {name: bind}, stringData: {secret: %q}}
---
{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: lan}, spec: {owner: homelab, domains: [%s], deleteAfter: 0s, deletionLimit: 100,
  rfc2136: {server: %q, tsig: {keyName: %s, secretRef: {name: bind}}}}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: files, annotations: {portico.dev/target: %s}}, spec: {rules: [{host: files.%[2]s}]}}
`

// twins has the operator and `run -f` share an owner and a DNSTarget's name, after the second was rebuilt once.
func twins(s *sandbox) {
	server := bind.Start(s, s.domain)
	runFiles := func(address string) (operator *harness.Operator, status string) {
		path, state := filepath.Join(s.TempDir(), "all.yaml"), s.TempDir()
		harness.Must(s, os.WriteFile(path, fmt.Appendf(nil, "---"+twinManifests, server.Secret, s.domain, server.Address, server.KeyName, address), 0o600))
		operator = harness.Run(s, "-f", path, "--state-dir", state, "--dns-listen", "", "--resync=200ms")
		harness.WaitA(s, server.Address, s.host("files"), address)
		return operator, filepath.Join(state, "status", "lan.json")
	}
	lost, _ := runFiles("192.0.2.1")
	lost.Kill()
	_, status := runFiles("192.0.2.2")
	stop := harness.Throughout(func() error { return harness.Answers(server.Address, s.host("files"), "A", "192.0.2.2") })

	target := harness.Target("lan", s.domain, s.BIND("bind", server))
	target.Spec.DeletionLimit = new(int32(100))
	s.Put(target, s.ingress("cluster", "192.0.2.3"))
	s.Operate("--resync=200ms")
	s.WaitCondition("lan", "Ready=False/SharedOwner", "twin")
	s.WaitCondition("lan", "DeletionsHeld=False")
	program.Eventually(s, func() error {
		if text, err := os.ReadFile(status); err != nil || !strings.Contains(string(text), "a twin") {
			return errors.Join(err, fmt.Errorf("`run -f` reports no twin: %s", text))
		}
		return nil
	})
	harness.Must(s, errors.Join(stop(), harness.Answers(server.Address, s.host("cluster"), "A", "192.0.2.3")))
}
