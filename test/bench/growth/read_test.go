//go:build bench

package growth_test

import (
	"testing"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/rfc2136"
	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// BenchmarkPeriodicRead compares asking BIND for the serial of a zone of 20,000 names with transferring it.
func BenchmarkPeriodicRead(b *testing.B) {
	server := bind.Start(b, dnsdriver.Zone)
	opened, err := rfc2136.New(rfc2136.Config{Server: server.Address, KeyName: server.KeyName, Secret: server.Secret},
		backend.Scope{Target: "lan", Domains: []string{dnsdriver.Zone}})
	program.Must(b, err)
	lan := dnsdriver.Drive(b, opened)
	lan.Apply(lan.Many(20000)...)
	transfer := cpuTime(b, func() { _, err = opened.Read(b.Context()) })
	program.Must(b, err)
	const rounds = 100
	checks := cpuTime(b, func() {
		for range rounds {
			if unchanged, err := opened.(backend.Checker).Unchanged(b.Context()); !unchanged {
				b.Fatal("a transfer is due: ", err)
			}
		}
	})
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(transfer.Seconds(), "transfer-cpu-s")
	b.ReportMetric(float64(checks)/rounds/float64(transfer), "cpu-ratio")
}
