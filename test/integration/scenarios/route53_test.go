//go:build integration

package scenarios_test

import (
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/route53"
)

func route53Rig(servers *harness.Sandbox) func(*harness.Sandbox) rig {
	moto := route53.StartMoto(servers, zone)
	return func(s *harness.Sandbox) rig {
		return rig{
			name: "route53", backend: s.Route53("route53", moto), address: moto.Address, wildcards: true, writes: moto.Writes,
			byHand: func(host, address string) { moto.Put(route53.Plain(host, "A", address)) },
		}
	}
}
