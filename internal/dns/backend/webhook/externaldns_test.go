//go:build integration

package webhook

import (
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestExternalDNSServer(t *testing.T) {
	binary := os.Getenv("EXTERNAL_DNS")
	if binary == "" {
		t.Skip("set EXTERNAL_DNS to the path of an external-dns binary")
	}
	// Its address is fixed, and a provider that is already there must not be written to.
	const address = "127.0.0.1:8888"
	free, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatalf("external-dns needs %s: %v", address, err)
	}
	if err := free.Close(); err != nil {
		t.Fatal(err)
	}
	program.Start(t, exec.Command(binary, "--webhook-server", "--provider=inmemory", "--inmemory-zone="+home, "--domain-filter="+home,
		"--source=empty", "--policy=sync", "--metrics-address="+program.FreeAddress(t)))
	opened := open(t, "http://"+address)
	program.Eventually(t, func() error {
		_, err := opened.Read(t.Context())
		return err
	})

	d := dnsdriver.Drive(t, opened)
	for _, name := range []string{app, "*." + home, dnsdriver.LongestName} {
		for _, records := range [][]string{
			{"A 192.0.2.1"},
			{"A 192.0.2.2", "A 192.0.2.3", "AAAA 2001:db8::1"},
			{"CNAME lb.example"},
			{"MX 10 mail.example", "SRV 0 5 443 host.example", `TXT say "hi" é` + strings.Repeat("x", 300)},
			{},
		} {
			d.Set(name, records...)
			d.WantSettled()
		}
	}
	d.Apply(d.Many(1200)...)
	d.WantSettled()
	if len(d.Entries) != 1200 {
		t.Errorf("read %d names", len(d.Entries))
	}
}
