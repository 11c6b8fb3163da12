//go:build bench

package bench_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

var spreadIngresses = flag.Int("spread", 5000, "how many Ingresses BenchmarkTargets spreads over its DNSTargets")

// usage is what `portico run -f` takes until it has published all names, and afterwards.
type usage struct{ cpuSeconds, peakMiB, idlePercent float64 }

// BenchmarkTargets compares 100 DNSTargets, each with a domain of its own, with one that has the same names.
func BenchmarkTargets(b *testing.B) {
	if *porticoPath == "" {
		b.Fatal("run `make bench`")
	}
	portico := installed(b, *porticoPath)
	var domains []string
	for i := range 100 {
		domains = append(domains, fmt.Sprintf("team-%d.%s", i, zone))
	}
	for _, backend := range []string{"builtin", "rfc2136"} {
		b.Run(backend, func(b *testing.B) {
			one, many := spread(b, portico, backend, domains, []string{zone}), spread(b, portico, backend, domains, domains)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(many.cpuSeconds, "cpu-s")
			b.ReportMetric(many.cpuSeconds/one.cpuSeconds, "cpu-ratio")
			b.ReportMetric(many.peakMiB, "peak-MiB")
			b.ReportMetric(many.peakMiB/one.peakMiB, "memory-ratio")
			b.ReportMetric(many.idlePercent, "idle-cpu-%")
			b.ReportMetric(one.idlePercent, "idle-cpu-%-of-one")
		})
	}
}

// spread publishes Ingresses in the domains, with one DNSTarget for each of the zones.
func spread(b *testing.B, portico, backend string, domains, zones []string) (used usage) {
	listen := program.FreeAddress(b)
	server, spec, documents := listen, "builtin: {}", []string{}
	if backend == "rfc2136" {
		primary := bind.Start(b, zones...)
		defer primary.Stop()
		server = primary.Address
		spec = fmt.Sprintf("rfc2136: {server: %q, tsig: {keyName: %s, secretRef: {name: tsig}}}", server, primary.KeyName)
		documents = append(documents, fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: tsig}, stringData: {secret: %q}}", primary.Secret))
	}
	for i, domain := range zones {
		documents = append(documents, fmt.Sprintf(
			"{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: team-%d}, spec: {owner: home, domains: [%s], %s}}", i, domain, spec))
	}
	hosts := make([]string, *spreadIngresses)
	for i := range hosts {
		hosts[i] = fmt.Sprintf("app-%d.%s", i, domains[i%len(domains)])
		documents = append(documents, fmt.Sprintf(`{apiVersion: networking.k8s.io/v1, kind: Ingress,
  metadata: {namespace: default, name: app-%d, annotations: {portico.dev/target: %s}}, spec: {rules: [{host: %s}]}}`, i, address, hosts[i]))
	}
	manifests := filepath.Join(b.TempDir(), "manifests.yaml")
	harness.Must(b, os.WriteFile(manifests, []byte(strings.Join(documents, "\n---\n")), 0o600))

	process := program.Start(b, exec.Command(portico, "run", "-f", manifests, "--state-dir", b.TempDir(), "--dns-listen", listen))
	defer process.Kill()
	for _, host := range hosts {
		waitFor(b, server, host)
	}
	time.Sleep(2 * time.Second) // The statuses and the log.
	used.cpuSeconds = cpuSeconds(b, process)
	time.Sleep(*idleWindow) // The read that follows the writes.
	before := cpuSeconds(b, process)
	time.Sleep(*idleWindow)
	used.idlePercent = 100 * (cpuSeconds(b, process) - before) / idleWindow.Seconds()
	used.peakMiB = peakMiB(b, process)
	return used
}
