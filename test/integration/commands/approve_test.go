//go:build integration

package commands_test

import (
	"fmt"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/harness"
)

func TestHeldRemovalsAreApprovedThroughTheStateFolder(t *testing.T) {
	f, server := newFolder(t), bind.Start(t, "home.example")
	f.write("target.yaml",
		target(fmt.Sprintf(`rfc2136: {server: %q, tsig: {keyName: %s, secretRef: {name: tsig}}}`, server.Address, server.KeyName)),
		"apiVersion: v1\nkind: Secret\nmetadata: {name: tsig}\nstringData:\n  secret: |\n    "+server.Secret)
	f.write("apps.yaml", ingress("a", "192.0.2.1"), ingress("b", "192.0.2.2"), ingress("c", "192.0.2.3"))
	f.command("approve", "lan").Want(t, 1, "start `portico run` first")
	f.command("approve", "wan").Want(t, 1, `there are ["lan"]`)
	operator := f.run()
	harness.WaitA(t, server.Address, "c.home.example", "192.0.2.3")

	f.write("apps.yaml", ingress("a", "192.0.2.1"))
	f.waitFor(operator, "ApprovalNeeded")
	f.command("plan").Want(t, 2, "- remove  b.home.example", "held for `portico approve lan`")
	operator.Restart()
	f.command("approve", "lan", "-o", "json").Want(t, 2, `"approved": false`, "c.home.example")
	harness.Must(t, harness.Answers(server.Address, "c.home.example", "A", "192.0.2.3"))

	f.command("approve", "lan", "--yes").Want(t, 0, "b.home.example", "Approved")
	harness.WaitA(t, server.Address, "c.home.example")
	harness.Must(t, harness.Answers(server.Address, "a.home.example", "A", "192.0.2.1"))

	server.Stop()
	f.command("names").Want(t, 1, "Unknown", "could not tell")
}
