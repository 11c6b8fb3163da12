//go:build integration

package cloudflare

import (
	"os"
	"os/exec"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dns/registry"
	standin "github.com/portico-k8s/portico/test/fixtures/cloudflare"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// TestReadsWhatExternalDNSWrote also tries the stand-in with Cloudflare's own client, which external-dns uses.
func TestReadsWhatExternalDNSWrote(t *testing.T) {
	binary := os.Getenv("EXTERNAL_DNS")
	if binary == "" {
		t.Skip("set EXTERNAL_DNS to the path of an external-dns binary")
	}
	server := standin.StartWith(t, standin.Options{Zones: []standin.Zone{{Name: home}}, PageSize: 3})
	d := dnsdriver.Drive(t, open(t, server, home))
	d.Set(app, "A 192.0.2.1")

	run := exec.CommandContext(t.Context(), binary, "--once", "--provider=cloudflare", "--cloudflare-proxied", "--policy=sync", "--txt-owner-id=old",
		"--source=fake", "--fqdn-template="+home, "--metrics-address="+program.FreeAddress(t))
	run.Env = []string{"CLOUDFLARE_BASE_URL=" + server.URL, "CF_API_TOKEN=" + server.Token}
	output, err := run.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}

	d.Read()
	found := 0
	for name, entry := range d.Entries {
		if set, isAddress := entry.Unmarked.Get(record.A); isAddress {
			found++
			owner, _ := registry.Registry{}.Owner(name, record.A, func(at string) record.Sets { return d.Entries[at].All() })
			if owner != "old" || !set.Proxied {
				t.Errorf("%s has the owner %q and %+v", name, owner, set)
			}
		}
	}
	if found == 0 || d.Entries[app].Records.String() != "A 192.0.2.1" {
		t.Errorf("got %+v after: %s", d.Entries, output)
	}
}
