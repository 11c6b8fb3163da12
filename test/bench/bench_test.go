//go:build bench

// Package bench_test measures the real binary on a real API server and BIND. `make bench` runs it,
// and docs/performance.md has the method and the figures.
package bench_test

import (
	"flag"
	"fmt"
	"math"
	"net"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

var (
	porticoPath     = flag.String("portico", "", "the portico binary to measure")
	baselinePath    = flag.String("baseline", "", "another build of portico to measure beside it")
	externalDNSPath = flag.String("external-dns", "", "an external-dns binary to measure beside it")
	sizes           = flag.String("sizes", "1000,10000,100000", "numbers of Ingresses, rising")
	idleWindow      = flag.Duration("idle", 65*time.Second, "how long to watch an idle process; the default spans one periodic read")
)

const (
	zone    = "home.example"
	address = "192.0.2.80"
	// reference is the contender that the ratios compare with.
	reference = "external-dns"
)

// contender is a program that publishes Ingresses to BIND.
type contender struct {
	name string
	// largest is the most names at which a sample still takes seconds.
	largest int
	samples int
	// pause is the most time between two samples. It must span the program's own period, or they fall into step.
	pause   time.Duration
	prepare func(*harness.Sandbox, *bind.Server) *exec.Cmd
}

func BenchmarkPublishing(b *testing.B) {
	builds := []build{{"portico", measured(b)}}
	if *baselinePath != "" {
		builds = append(builds, build{"baseline", installed(b, *baselinePath)})
	}
	var contenders []contender
	if *externalDNSPath != "" {
		*externalDNSPath = installed(b, *externalDNSPath)
		contenders = append(contenders, contender{reference, 10000, 15, time.Second, externalDNS})
	}
	for _, one := range builds {
		contenders = append(contenders, contender{one.name, math.MaxInt, 200, 100 * time.Millisecond, one.onBIND})
	}
	running := cluster.Start(b)
	created := 0
	for text := range strings.SplitSeq(*sizes, ",") {
		size, err := strconv.Atoi(text)
		harness.Must(b, err)
		createIngresses(harness.NewSandbox(b, running), created, size)
		created = size
		contenders = slices.DeleteFunc(contenders, func(who contender) bool { return size > who.largest })
		peaks := map[string]float64{}
		b.Run(fmt.Sprintf("%d/first-sync", size), func(b *testing.B) { measureFirstSyncs(b, harness.NewSandbox(b, running), contenders, size, peaks) })
		for _, who := range contenders {
			b.Run(fmt.Sprintf("%d/%s", size, who.name), func(b *testing.B) { measureRunning(b, harness.NewSandbox(b, running), who, size, peaks) })
		}
		for _, one := range builds {
			b.Run(fmt.Sprintf("%d/%s-builtin", size, one.name), func(b *testing.B) { measureQueries(b, harness.NewSandbox(b, running), one, size) })
		}
	}
}

// measureRunning takes the figures of a process that has published all names. peaks has each contender's highest memory so far.
func measureRunning(b *testing.B, sandbox *harness.Sandbox, who contender, size int, peaks map[string]float64) {
	server := bind.Start(b, zone)
	process := program.Start(b, who.prepare(sandbox, server))
	waitForAll(b, server.Address, size)
	floor, latency := sample(sandbox, server, who)
	cpu, writes := idle(sandbox, process, server)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(quantile(floor, 0.5), "floor-ms")
	b.ReportMetric(quantile(latency, 0.5), "median-ms")
	b.ReportMetric(quantile(latency, 0.5)/quantile(floor, 0.5), "floor-ratio")
	b.ReportMetric(quantile(latency, 0.95), "p95-ms")
	b.ReportMetric(cpu, "idle-cpu-%")
	b.ReportMetric(float64(writes), "idle-writes")
	peaks[who.name] = max(peaks[who.name], peakMiB(b, process))
	b.ReportMetric(peaks[who.name], "peak-MiB")
	if peaks[reference] > 0 && who.name != reference {
		b.ReportMetric(peaks[who.name]/peaks[reference], "memory-ratio")
	}
}

// build is a portico binary.
type build struct{ name, path string }

func (p build) onBIND(sandbox *harness.Sandbox, server *bind.Server) *exec.Cmd {
	return p.command(sandbox, sandbox.BIND("bind", server))
}

// command runs it as the chart has it by default: DNS alone, with leader election.
func (p build) command(sandbox *harness.Sandbox, backend harness.Backend) *exec.Cmd {
	sandbox.Put(harness.Target("lan", zone, backend))
	sandbox.ReleaseLease()
	return exec.Command(p.path, "run", "--parts=dns", "--kubeconfig", sandbox.Kubeconfig, "--dns-listen", sandbox.DNS)
}

// externalDNS is at its fastest: it plans every second, and sends as much in one UPDATE as fits.
func externalDNS(sandbox *harness.Sandbox, server *bind.Server) *exec.Cmd {
	host, port, err := net.SplitHostPort(server.Address)
	harness.Must(sandbox, err)
	return exec.Command(*externalDNSPath, "--kubeconfig="+sandbox.Kubeconfig, "--metrics-address="+program.FreeAddress(sandbox),
		"--source=ingress", "--policy=sync", "--domain-filter="+zone, "--interval=1ms", "--events", "--min-event-sync-interval=1ms",
		"--provider=rfc2136", "--rfc2136-host="+host, "--rfc2136-port="+port, "--rfc2136-zone="+zone, "--rfc2136-axfr",
		"--rfc2136-tsig-keyname="+server.KeyName, "--rfc2136-tsig-secret="+server.Secret, "--rfc2136-tsig-secret-alg=hmac-sha256",
		"--rfc2136-batch-change-size=300")
}

func host(i int) string { return fmt.Sprintf("app-%d.%s", i, zone) }

// ingress has what a Helm chart usually gives one, and a target that both programs read.
func ingress(name, host string) *networkingv1.Ingress {
	made := harness.Ingress("default", name, host)
	made.Labels = map[string]string{"app.kubernetes.io/name": name, "app.kubernetes.io/managed-by": "Helm"}
	made.Annotations = map[string]string{"external-dns.kubernetes.io/target": address, "meta.helm.sh/release-namespace": "default"}
	made.Spec.IngressClassName = new("internal")
	made.Spec.Rules[0].HTTP = &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{{
		Path: "/", PathType: new(networkingv1.PathTypePrefix),
		Backend: networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: name, Port: networkingv1.ServiceBackendPort{Number: 80}}},
	}}}
	return made
}

func createIngresses(sandbox *harness.Sandbox, from, to int) {
	const workers = 16
	var creating sync.WaitGroup
	for worker := range workers {
		creating.Go(func() {
			for i := from + worker; i < to; i += workers {
				if err := sandbox.Client.Create(sandbox.Context(), ingress(fmt.Sprint("app-", i), host(i))); err != nil {
					sandbox.Error(err)
					return
				}
			}
		})
	}
	creating.Wait()
}
