//go:build integration

package scenarios_test

import (
	"slices"

	"github.com/portico-k8s/portico/test/fixtures/adguard"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/pihole"
	"github.com/portico-k8s/portico/test/fixtures/unifi"
)

func piholeRig(servers *harness.Sandbox) func(*harness.Sandbox) rig {
	server := pihole.Start(servers, zone)
	server.Edit(func(state *pihole.State) { state.Seats = 1000 }) // An operator that is killed gives none back.
	return func(s *harness.Sandbox) rig {
		return rig{name: "pihole", backend: s.Pihole("pihole", server), address: server.Address, ledger: true, writes: server.Writes, byHand: server.SetAddress}
	}
}

func adguardRig(servers *harness.Sandbox) func(*harness.Sandbox) rig {
	server := adguard.Start(servers, zone)
	return func(s *harness.Sandbox) rig {
		return rig{
			name: "adguard", backend: s.AdGuard("adguard", server), address: server.Address, wildcards: true, ledger: true,
			writes: server.Writes, byHand: server.SetAddress,
		}
	}
}

func unifiRig(servers *harness.Sandbox) func(*harness.Sandbox) rig {
	server := unifi.Start(servers, zone)
	return func(s *harness.Sandbox) rig {
		return rig{
			name: "unifi", backend: s.UniFi("unifi", server), address: server.Address, wildcards: true, ledger: true,
			writes: server.Writes, byHand: server.SetAddress,
		}
	}
}

// editByHandIsForeign is what becomes of drift where only the ledger says which records are Portico's.
func editByHandIsForeign(s *stage) {
	s.rigs = slices.DeleteFunc(s.rigs, func(r rig) bool { return !r.ledger })
	s.publish()
	s.Put(s.ingress("app", "192.0.2.1"))
	s.step(answers{"app": "192.0.2.1"})
	s.withoutWrites(func() {
		s.restart(func() { s.byHand("app", "192.0.2.66") })
		s.problem("app", "ForeignRecord")
		s.Delete(s.ingress("app"))
		s.names(0)
		s.step(answers{"app": "192.0.2.66"})
	})
}
