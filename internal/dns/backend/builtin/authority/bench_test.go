package authority

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func manyNames() map[string][]string {
	records := map[string][]string{"ns." + zone: {"A 192.0.2.53"}}
	for i := range 10000 {
		records[fmt.Sprintf("host%d.%s", i, zone)] = []string{"A 192.0.2.1"}
	}
	return records
}

func BenchmarkRespond(b *testing.B) {
	records := manyNames()
	table, buffer := newTable(b, records, zone), make([]byte, maxUDPSize)
	var queries [][]byte
	for name := range records {
		queries = append(queries, pack(b, question(name, dns.TypeA).SetEdns0(maxUDPSize, false)))
	}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		table.Respond(buffer, queries[i%len(queries)], UDP)
	}
}

// BenchmarkDnsperf loads Portico and BIND in turn with the same zone and queries.
func BenchmarkDnsperf(b *testing.B) {
	dnsperf := program.Find(b, "dnsperf", "dnsperf")
	records := manyNames()
	var queries []byte
	for name := range records {
		queries = fmt.Appendf(queries, "%s A\n", name)
	}
	path := filepath.Join(b.TempDir(), "queries")
	must(b, os.WriteFile(path, queries, 0o600))
	servers := map[string]string{
		"portico": serve(b, newTable(b, records, zone), "127.0.0.1:0"),
		"bind":    bind.StartWith(b, bind.Config{Zones: []bind.Zone{zoneFile(b, zone, records)}}).Address,
	}
	for b.Loop() {
		for name, address := range servers {
			host, port, err := net.SplitHostPort(address)
			must(b, err)
			output, err := exec.Command(dnsperf, "-s", host, "-p", port, "-d", path, "-c", "8", "-l", "3").Output()
			must(b, err)
			found := regexp.MustCompile(`Queries per second: +([\d.]+)`).FindSubmatch(output)
			if found == nil {
				b.Fatalf("dnsperf printed:\n%s", output)
			}
			rate, err := strconv.ParseFloat(string(found[1]), 64)
			must(b, err)
			b.ReportMetric(rate, name+"-queries/s")
		}
	}
}
