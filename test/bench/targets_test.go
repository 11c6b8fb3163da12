//go:build bench

package bench_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const (
	spreadIngresses = 5000
	spreadTargets   = 100
	// quietTime spans the delay of a status, and of a read after a conflict.
	quietTime = 2 * time.Second
)

var spreadStarts = flag.Int("starts", 3, "how often BenchmarkTargets starts each process")

// deployment returns a process with one DNSTarget for each zone, and where the built-in server listens. Without a primary, they use that.
type deployment func(b *testing.B, zones []string, primary *bind.Server) (cmd *exec.Cmd, listen string)

// BenchmarkTargets compares 100 DNSTargets, each with a domain of its own, with one that has the same names.
func BenchmarkTargets(b *testing.B) {
	portico := build{path: measured(b)}
	compare := func(b *testing.B, deploy deployment) {
		b.Run("builtin", func(b *testing.B) { compareSpread(b, deploy, false) })
		b.Run("rfc2136", func(b *testing.B) { compareSpread(b, deploy, true) })
	}
	b.Run("files", func(b *testing.B) { compare(b, portico.spreadInFiles) })
	b.Run("cluster", func(b *testing.B) { compare(b, portico.spreadOn(b, cluster.Start(b))) })
}

func compareSpread(b *testing.B, deploy deployment, onBIND bool) {
	domains := make([]string, spreadTargets)
	for i := range domains {
		domains[i] = spreadDomain(i)
	}
	var ofOne, ofMany []float64
	var peakOfOne, peakOfMany, idlePercent float64
	for start := 1; start <= *spreadStarts; start++ {
		b.Run("one", func(b *testing.B) {
			process, used := publishSpread(b, deploy, []string{zone}, onBIND)
			ofOne, peakOfOne = append(ofOne, used), max(peakOfOne, peakMiB(b, process))
		})
		b.Run("many", func(b *testing.B) {
			process, used := publishSpread(b, deploy, domains, onBIND)
			if start == *spreadStarts {
				time.Sleep(*idleWindow) // The read that follows the writes.
				before := cpuSeconds(b, process)
				time.Sleep(*idleWindow)
				idlePercent = 100 * (cpuSeconds(b, process) - before) / idleWindow.Seconds()
			}
			ofMany, peakOfMany = append(ofMany, used), max(peakOfMany, peakMiB(b, process))
		})
	}
	b.Run("ratios", func(b *testing.B) {
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(median(ofMany)/median(ofOne), "cpu-ratio")
		b.ReportMetric(peakOfMany/peakOfOne, "memory-ratio")
		b.ReportMetric(peakOfMany, "peak-MiB")
		b.ReportMetric(idlePercent, "idle-cpu-%")
	})
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func spreadDomain(i int) string { return fmt.Sprintf("team-%d.%s", i%spreadTargets, zone) }

func spreadHost(i int) string { return fmt.Sprintf("app-%d.%s", i, spreadDomain(i)) }

// publishSpread returns a process that has published every name and written its statuses and Events, and the CPU seconds that this took.
func publishSpread(b *testing.B, deploy deployment, zones []string, onBIND bool) (process *program.Process, used float64) {
	var primary *bind.Server
	if onBIND {
		primary = bind.Start(b, zones...)
	}
	cmd, server := deploy(b, zones, primary)
	if onBIND {
		server = primary.Address
	}
	process = program.Start(b, cmd)
	// Queries cost the built-in server CPU, and the same on both sides. So all names are asked for only after the measurement.
	for missing := 0; missing < spreadIngresses; {
		used = cpuOnceQuiet(b, process)
		for missing < spreadIngresses && harness.Answers(server, spreadHost(missing), "A", address) == nil {
			missing++
		}
		if b.Elapsed() > hangTimeout {
			b.Fatalf("%s did not resolve", spreadHost(missing))
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(used, "cpu-s")
	return process, used
}

// cpuOnceQuiet returns the CPU seconds so far, once they have risen by no more than two ticks in quietTime.
func cpuOnceQuiet(b *testing.B, process *program.Process) float64 {
	for before := 0.0; b.Elapsed() < hangTimeout; {
		time.Sleep(quietTime)
		now := cpuSeconds(b, process)
		if now-before < 2.5/ticksPerSecond {
			return now
		}
		before = now
	}
	b.Fatal("the process did not come to rest")
	return 0
}

func (p build) spreadInFiles(b *testing.B, zones []string, primary *bind.Server) (*exec.Cmd, string) {
	spec, documents := "builtin: {}", []string{}
	if primary != nil {
		spec = fmt.Sprintf("rfc2136: {server: %q, tsig: {keyName: %s, secretRef: {name: tsig}}}", primary.Address, primary.KeyName)
		documents = append(documents, fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: tsig}, stringData: {secret: %q}}", primary.Secret))
	}
	for i, domain := range zones {
		documents = append(documents, fmt.Sprintf(
			"{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: team-%d}, spec: {owner: home, domains: [%s], %s}}", i, domain, spec))
	}
	for i := range spreadIngresses {
		documents = append(documents, fmt.Sprintf(`{apiVersion: networking.k8s.io/v1, kind: Ingress,
  metadata: {namespace: default, name: app-%d, annotations: {portico.dev/target: %s}}, spec: {rules: [{host: %s}]}}`, i, address, spreadHost(i)))
	}
	manifests, listen := filepath.Join(b.TempDir(), "manifests.yaml"), program.FreeAddress(b)
	harness.Must(b, os.WriteFile(manifests, []byte(strings.Join(documents, "\n---\n")), 0o600))
	harness.Must(b, os.Chtimes(manifests, time.Time{}, time.Now().Add(-time.Minute))) // A new file would be waited for.
	return exec.Command(p.path, "run", "-f", manifests, "--state-dir", b.TempDir(), "--dns-listen", listen), listen
}

// spreadOn creates the Ingresses. Its processes run as the chart has it by default: DNS alone, with leader election.
func (p build) spreadOn(b *testing.B, running *cluster.Cluster) deployment {
	const workers = 16
	var creating sync.WaitGroup
	for worker := range workers {
		creating.Go(func() {
			for i := worker; i < spreadIngresses && !b.Failed(); i += workers {
				if err := running.Client.Create(b.Context(), ingress(fmt.Sprint("app-", i), spreadHost(i))); err != nil {
					b.Error(err)
				}
			}
		})
	}
	creating.Wait()
	return func(b *testing.B, zones []string, primary *bind.Server) (*exec.Cmd, string) {
		sandbox, backend := harness.NewSandbox(b, running), harness.Builtin
		if primary != nil {
			backend = sandbox.BIND("bind", primary)
		}
		for i, domain := range zones {
			sandbox.Put(harness.Target(fmt.Sprint("team-", i), domain, backend))
		}
		sandbox.ReleaseLease()
		return exec.Command(p.path, "run", "--parts=dns", "--kubeconfig", sandbox.Kubeconfig, "--dns-listen", sandbox.DNS), sandbox.DNS
	}
}
