//go:build integration && unix

package authority

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func cpuTime(b *testing.B) time.Duration {
	b.Helper()
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// serveByLibrary answers over UDP with dns.Server alone.
func serveByLibrary(b *testing.B, table *Table) string {
	b.Helper()
	socket, err := listenUDP("127.0.0.1:0")
	must(b, err)
	started := make(chan struct{})
	server := &dns.Server{PacketConn: socket.conn, NotifyStartedFunc: func() { close(started) }}
	server.Handler = dns.HandlerFunc(func(w dns.ResponseWriter, request *dns.Msg) {
		_, _ = table.answer(request, true, w.WriteMsg) // dnsperf counts what is lost.
	})
	go func() { _ = server.ActivateAndServe() }()
	<-started
	b.Cleanup(func() { must(b, server.Shutdown()) })
	return socket.conn.LocalAddr().String()
}

// BenchmarkLoopback has dnsperf ask Portico, dns.Server and BIND in turn for the same 10,000 names.
// CPU time per query, unlike the rate, can be compared on a busy machine.
func BenchmarkLoopback(b *testing.B) {
	dnsperf := program.Find(b, "dnsperf", "dnsperf")
	records := manyNames()
	var queries []byte
	for name := range records {
		queries = fmt.Appendf(queries, "%s A\n", name)
	}
	path := filepath.Join(b.TempDir(), "queries")
	must(b, os.WriteFile(path, queries, 0o600))
	table := newTable(b, records, zone)
	for name, address := range map[string]string{
		"portico": serve(b, table, "127.0.0.1:0"),
		"library": serveByLibrary(b, table),
		"bind":    bind.StartWith(b, bind.Config{Zones: []bind.Zone{zoneFile(b, zone, records)}}).Address,
	} {
		b.Run(name, func(b *testing.B) {
			host, port, err := net.SplitHostPort(address)
			must(b, err)
			for b.Loop() {
				before := cpuTime(b)
				output, err := exec.CommandContext(b.Context(), dnsperf, "-s", host, "-p", port, "-d", path, "-c", "4", "-l", "3").Output()
				must(b, err)
				spent := cpuTime(b) - before
				b.ReportMetric(figure(b, output, "Queries per second"), "queries/s")
				if name != "bind" { // It is another process.
					b.ReportMetric(float64(spent.Microseconds())/figure(b, output, "Queries completed"), "CPU-µs/query")
				}
			}
		})
	}
}

func figure(b *testing.B, output []byte, label string) float64 {
	b.Helper()
	found := regexp.MustCompile(label + `: +([\d.]+)`).FindSubmatch(output)
	if found == nil {
		b.Fatalf("dnsperf printed:\n%s", output)
	}
	number, err := strconv.ParseFloat(string(found[1]), 64)
	must(b, err)
	return number
}
