package builtin

import (
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
)

// memoryStore leaves the cost of the disk or the API server out of a measurement.
type memoryStore map[string]state.Document

func (m memoryStore) List(context.Context) ([]state.Document, error) {
	return slices.Collect(maps.Values(m)), nil
}

func (m memoryStore) Put(_ context.Context, doc state.Document) (string, error) {
	doc.Version += "+"
	m[doc.Name] = doc
	return doc.Version, nil
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}

func BenchmarkOneChange(b *testing.B) {
	for _, count := range []int{100, 10000, 50000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			empty := liveHeap()
			server := NewServer()
			server.Replace(nil)
			lan := dnsdriver.Drive(b, NewStorage(memoryStore{}, server).Backend(backend.Scope{Target: "lan", Domains: []string{zone}}))
			lan.Apply(lan.Many(count)...)
			lan.Entries = map[string]record.Entry{}
			held := liveHeap() - empty
			for i := 0; b.Loop(); i++ {
				lan.Set(app, fmt.Sprint("A 192.0.2.", i%2))
			}
			b.ReportMetric(held, "MiB-held")
		})
	}
}
