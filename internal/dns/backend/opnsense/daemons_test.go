//go:build integration

package opnsense_test

import (
	"testing"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/opnsense"
	standin "github.com/portico-k8s/portico/test/fixtures/opnsense"
)

func init() {
	runners["real"] = func(t *testing.T, release standin.Release, service standin.Service, test func(*fixture)) {
		// The stand-in answers a reconfigure only once the daemon is up or has ended, so there is nothing to wait for.
		noWait := func(b backend.Backend) { opnsense.SetStartTimeout(b, 0) }
		(&fixture{Firewall: standin.Start(t, release, service), t: t, adjust: noWait}).run(test)
	}
}
