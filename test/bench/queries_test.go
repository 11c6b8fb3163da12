//go:build bench

package bench_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const queryRounds = 5

// measureQueries has dnsperf take turns between the built-in server and BIND, with the same zone.
func measureQueries(b *testing.B, sandbox *harness.Sandbox, portico build, size int) {
	dnsperf := program.Find(b, "dnsperf", "dnsperf")
	var records, questions strings.Builder
	records.WriteString("$TTL 60\n@ SOA ns.example. root.example. 1 3600 600 86400 30\n@ NS ns.example.\n")
	for i := range size {
		fmt.Fprintf(&records, "%s. A %s\n", host(i), address)
		fmt.Fprintf(&questions, "%s A\n", host(i))
	}
	path := filepath.Join(b.TempDir(), "questions")
	harness.Must(b, os.WriteFile(path, []byte(questions.String()), 0o600))
	server := bind.StartWith(b, bind.Config{Zones: []bind.Zone{{Name: zone, File: records.String()}}})

	cmd := portico.command(sandbox, harness.Builtin)
	began := time.Now()
	process := program.Start(b, cmd)
	firstSync := waitForAll(b, sandbox.DNS, size).Sub(began)
	time.Sleep(5 * time.Second) // The first sync's Events.

	rate := func(server string) float64 {
		host, port, err := net.SplitHostPort(server)
		harness.Must(b, err)
		output, err := exec.Command(dnsperf, "-s", host, "-p", port, "-d", path, "-l", "3", "-c", "4").CombinedOutput()
		harness.Must(b, err)
		if answered := number(b, `NOERROR \d+ \(([\d.]+)%`, string(output)); answered < 100 {
			b.Fatalf("not every query was answered:\n%s", output)
		}
		return number(b, `Queries per second:\s+([\d.]+)`, string(output))
	}
	var ours, theirs []float64
	for range queryRounds {
		ours, theirs = append(ours, rate(sandbox.DNS)), append(theirs, rate(server.Address))
	}
	slices.Sort(ours)
	slices.Sort(theirs)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(firstSync.Seconds(), "first-sync-s")
	b.ReportMetric(ours[queryRounds/2], "queries/s")
	b.ReportMetric(theirs[queryRounds/2], "bind-queries/s")
	b.ReportMetric(peakMiB(b, process), "peak-MiB")
}
