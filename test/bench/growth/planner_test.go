//go:build bench

// Package growth_test measures in process how costs grow. Each figure is a ratio of CPU times from one run.
package growth_test

import (
	"fmt"
	"net/netip"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/object"
)

const domain = "home.example"

// BenchmarkWildcardAliases publishes wildcards that are aliases of distinct hosts.
func BenchmarkWildcardAliases(b *testing.B) {
	reportGrowth(b, 5000, func(i int) (string, record.Set) {
		return fmt.Sprintf("*.app-%d.%s", i, domain), record.Set{Type: record.CNAME, Values: []string{fmt.Sprintf("lb-%d.cloud.example", i)}}
	})
}

// BenchmarkAddressesOnOneName has each object add an address to the same name.
func BenchmarkAddressesOnOneName(b *testing.B) {
	reportGrowth(b, 1000, func(i int) (string, record.Set) {
		return "app." + domain, record.Set{Type: record.A, Values: []string{netip.AddrFrom4([4]byte{10, 0, byte(i >> 8), byte(i)}).String()}}
	})
}

// reportGrowth compares four times as many objects with the given number. Growth in proportion gives 4.
func reportGrowth(b *testing.B, objects int, asks func(i int) (string, record.Set)) {
	var few, many time.Duration
	const rounds = 3
	for range rounds {
		few += cpuTime(b, func() { publish(b, objects, asks) })
		many += cpuTime(b, func() { publish(b, 4*objects, asks) })
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(many.Seconds()/rounds, "cpu-s")
	b.ReportMetric(float64(many)/float64(few), "cpu-ratio")
}

func publish(b *testing.B, objects int, asks func(i int) (string, record.Set)) {
	planner, now := plan.New(plan.Rules{
		Identity:     plan.Identity{Target: "lan", Owner: "home", Domains: []string{domain}},
		Capabilities: record.Capabilities{Types: record.Types, Wildcards: true, NamesHideWildcards: true},
	}), time.Now()
	for i := range objects {
		name, set := asks(i)
		ref := object.Ref{Kind: object.Ingress, Namespace: "default", Name: fmt.Sprint("app-", i)}
		planner.SetClaims(ref, claim.Result{Claims: []claim.Claim{{Name: name, Object: ref, Records: record.Sets{set}}}}, true, now)
	}
	planner.Advance(now)
	records := 0
	for _, change := range planner.Changes() {
		planner.Applied(change)
		records += change.After.Records.Count()
	}
	if planner.Advance(now); records < objects || planner.Pending() > 0 {
		b.Fatalf("%d records were written, and %d changes are left", records, planner.Pending())
	}
}

func cpuTime(b *testing.B, work func()) time.Duration {
	used := func() time.Duration {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			b.Fatal(err)
		}
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	runtime.GC()
	before := used()
	work()
	return used() - before
}
