//go:build bench

package bench_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const (
	// firstSyncs is how often each program is started on an empty zone.
	firstSyncs = 7
	// settled is how long a zone must stand still before its first sync counts as over.
	settled = 2 * time.Second
)

// measureFirstSyncs has the contenders take turns, so that all see the same machine.
// The two times differ for external-dns, which writes its records of ownership after all the names.
func measureFirstSyncs(b *testing.B, sandbox *harness.Sandbox, contenders []contender, size int, peaks map[string]float64) {
	resolving, complete := map[string][]time.Duration{}, map[string][]time.Duration{}
	for range firstSyncs {
		for _, who := range contenders {
			server := bind.Start(b, zone)
			cmd := who.prepare(sandbox, server)
			began := time.Now()
			process := program.Start(b, cmd)
			resolved, lastWrite := followSync(b, server, size)
			resolving[who.name], complete[who.name] = append(resolving[who.name], resolved.Sub(began)), append(complete[who.name], lastWrite.Sub(began))
			peaks[who.name] = max(peaks[who.name], peakMiB(b, process))
			process.Kill()
			server.Stop()
		}
	}
	b.ReportMetric(0, "ns/op")
	for figure, times := range map[string]map[string][]time.Duration{"resolving": resolving, "complete": complete} {
		for name, own := range times {
			b.ReportMetric(quantile(own, 0.5)/1000, name+"-"+figure+"-s")
			if theirs := times[reference]; theirs != nil && name != reference {
				b.ReportMetric(quantile(own, 0.5)/quantile(theirs, 0.5), name+"-"+figure+"-ratio")
			}
		}
	}
}

// followSync returns when the last of a spread of names resolved, and when the zone last changed.
// It asks for all the other names only afterwards, since that would slow the server down.
func followSync(t testing.TB, server *bind.Server, size int) (resolved, lastWrite time.Time) {
	waitForSpread(t, server.Address, size)
	resolved, lastWrite = time.Now(), time.Now()
	for serial := server.Serial(zone); time.Since(lastWrite) < settled; time.Sleep(10 * time.Millisecond) {
		if now := server.Serial(zone); now != serial {
			serial, lastWrite = now, time.Now()
		}
	}
	for i := range size {
		harness.Must(t, harness.Answers(server.Address, host(i), "A", address))
	}
	return resolved, lastWrite
}

// waitForSpread waits for 200 names, and for those that come last by number and by alphabet.
func waitForSpread(t testing.TB, server string, size int) {
	last := 0
	for i := range size {
		if host(i) > host(last) {
			last = i
		}
	}
	for _, i := range append(rand.Perm(size)[:min(size, 200)], size-1, last) {
		waitFor(t, server, host(i))
	}
}

// waitForAll returns when the last of a spread of names resolved, and then checks all the others.
func waitForAll(t testing.TB, server string, size int) time.Time {
	waitForSpread(t, server, size)
	done := time.Now()
	for i := range size {
		if harness.Answers(server, host(i), "A", address) != nil {
			waitFor(t, server, host(i))
			done = time.Now()
		}
	}
	return done
}
