//go:build integration

package builtin

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/test/fixtures/appliance"
	"github.com/portico-k8s/portico/test/fixtures/dnsquery"
	"github.com/portico-k8s/portico/test/fixtures/program"
	"github.com/portico-k8s/portico/test/fixtures/publicdns"
)

// routers return the command of a real resolver that sends the zone to portico, and all else to public.
var routers = map[string]func(t *testing.T, address, portico, public string) *exec.Cmd{
	"dnsmasq": func(t *testing.T, address, portico, public string) *exec.Cmd {
		current, err := user.Current()
		must(t, err)
		return exec.Command(program.Find(t, "dnsmasq", "dnsmasq-base"),
			"--keep-in-foreground", "--conf-file=/dev/null", "--log-facility=-", "--pid-file=", "--user="+current.Username,
			"--bind-interfaces", "--listen-address=127.0.0.1", "--port="+appliance.Port(address), "--no-resolv", "--no-hosts",
			"--server=127.0.0.1#"+appliance.Port(public), "--server=/"+zone+"/127.0.0.1#"+appliance.Port(portico))
	},
	"unbound": func(t *testing.T, address, portico, public string) *exec.Cmd {
		const forward = "forward-zone:\n\tname: %q\n\tforward-addr: 127.0.0.1@%s\n"
		folder := t.TempDir()
		config := appliance.UnboundServer(folder, address) + "use-caps-for-id: yes\n" +
			fmt.Sprintf(forward, ".", appliance.Port(public)) + fmt.Sprintf(forward, zone, appliance.Port(portico))
		must(t, os.WriteFile(filepath.Join(folder, "unbound.conf"), []byte(config), 0o600))
		return exec.Command(program.Find(t, "unbound", "unbound"), "-d", "-c", filepath.Join(folder, "unbound.conf"))
	},
}

func TestBehindARouter(t *testing.T) {
	for name, command := range routers {
		t.Run(name, func(t *testing.T) {
			public := publicdns.Start(t, www+". A 203.0.113.1", app+". AAAA 2001:db8::1", zone+". MX 10 mx.host.example.",
				"lb.cloud.example. A 198.51.100.1", "to-app."+zone+". CNAME "+app+".")
			leader, router := newReplica(t), program.FreeAddress(t)
			follower := startReplica(t, leader.store.Folder)
			driver := leader.share(public.Address)
			driver.Set("cloud."+zone, "CNAME lb.cloud.example")
			driver.Set("other."+zone, "CNAME lb.cloud.example")
			follower.relist()
			program.Start(t, command(t, router, follower.address, public.Address))
			program.Eventually(t, func() error {
				_, err := dnsquery.Ask(router, app, dns.TypeA)
				return err
			})
			want := func(server, name string, qtype uint16, summary string) {
				t.Helper()
				reply, err := dnsquery.Ask(server, name, qtype)
				must(t, err)
				if got := publicdns.Summary(reply); !strings.EqualFold(got, summary) {
					t.Errorf("%s: got %s, want %s", name, got, summary)
				}
			}
			const aliased = "NOERROR, CNAME lb.cloud.example., A 198.51.100.1"
			want(router, www, dns.TypeA, "NOERROR, A 203.0.113.1")
			want(router, app, dns.TypeAAAA, "NOERROR")
			want(router, zone, dns.TypeMX, "NOERROR, MX 10 mx.host.example.")
			want(router, "to-app."+zone, dns.TypeA, "NOERROR, CNAME "+app+"., A 192.0.2.1")
			want(router, "cloud."+zone, dns.TypeA, aliased)
			want(router, "absent."+zone, dns.TypeA, "NXDOMAIN")

			// The router is now the upstream. The leader's probe comes back to the other replica.
			leader.share(router)
			follower.relist()
			want(router, "looped."+zone, dns.TypeA, "SERVFAIL")
			want(leader.address, "again."+zone, dns.TypeA, "SERVFAIL")
			leader.awaitOutage(UpstreamLoop)
			follower.awaitOutage(UpstreamLoop)
			want(router, "other."+zone, dns.TypeA, aliased)

			leader.share(router, public.Address)
			follower.relist()
			leader.wantAddress(www, "203.0.113.1")
			want(router, "mended."+zone, dns.TypeA, "NXDOMAIN")
		})
	}
}
