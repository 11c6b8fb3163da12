//go:build bench

package bench_test

import (
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// BenchmarkOversizedIngress has one tenant ask for 18 million records in a small Ingress, and for 4 million in two more.
// It measures how long the program takes to refuse them and to publish another namespace's name.
func BenchmarkOversizedIngress(b *testing.B) {
	portico, manifests := measured(b), filepath.Join(b.TempDir(), "manifests.yaml")
	harness.Must(b, os.WriteFile(manifests, []byte(strings.Join([]string{
		`{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: lan}, spec: {owner: home, domains: [` + zone + `], builtin: {}}}`,
		annotatedIngress("tenant", "a", 9000, 2000), annotatedIngress("tenant", "b", 9999, 200), annotatedIngress("tenant", "c", 9999, 200),
		annotatedIngress("default", "app-", 1, 1),
	}, "\n---\n")), 0o600))

	b.Run("plan", func(b *testing.B) {
		cmd := exec.Command(portico, "plan", "-f", manifests, "--state-dir", b.TempDir())
		began := time.Now()
		output, _ := cmd.CombinedOutput() // It exits with 2.
		if text := string(output); strings.Count(text, "TooManyRecords") != 3 || !strings.Contains(text, host(0)) {
			b.Fatalf("the plan is:\n%.2000s", text)
		}
		b.ReportMetric(float64(time.Since(began)), "ns/op")
		b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "cpu-s")
	})
	b.Run("run", func(b *testing.B) {
		server, began := program.FreeAddress(b), time.Now()
		process := program.Start(b, exec.Command(portico, "run", "-f", manifests, "--state-dir", b.TempDir(), "--dns-listen", server))
		b.ReportMetric(float64(waitForAll(b, server, 1).Sub(began)), "ns/op")
		time.Sleep(2 * time.Second) // The status and the log.
		b.ReportMetric(peakMiB(b, process), "peak-MiB")
		b.ReportMetric(cpuSeconds(b, process), "cpu-s")
	})
}

// annotatedIngress has names that begin with its own, and targets from address on.
func annotatedIngress(namespace, name string, names, targets int) string {
	var hosts, addresses []string
	for i := range names {
		hosts = append(hosts, fmt.Sprintf("%s%d.%s", name, i, zone))
	}
	for next := netip.MustParseAddr(address); len(addresses) < targets; next = next.Next() {
		addresses = append(addresses, next.String())
	}
	return fmt.Sprintf(`{apiVersion: networking.k8s.io/v1, kind: Ingress,
  metadata: {namespace: %s, name: %singress, annotations: {portico.dev/hostname: %q, portico.dev/target: %q}}}`,
		namespace, name, strings.Join(hosts, ","), strings.Join(addresses, ","))
}
