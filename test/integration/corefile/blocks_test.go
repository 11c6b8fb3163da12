//go:build integration

package corefile_test

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
	"github.com/portico-k8s/portico/test/fixtures/coredns"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func serves(t *testing.T, address, revision string) bool {
	t.Helper()
	var reply *dns.Msg
	program.Eventually(t, func() (err error) {
		reply, err = dns.Exchange(corefile.RevisionQuery(revision), address)
		return err
	})
	return corefile.ServesRevision(reply, revision)
}

func TestZonesAndRevisionAreServed(t *testing.T) {
	t.Parallel()
	platform, corp := upstream(t, "192.0.2.1"), upstream(t, "192.0.2.2")
	zones := []corefile.Zone{
		{Name: "corp.example", Forward: []string{corp}, Hosts: map[string][]string{"pinned.corp.example": {"192.0.2.3"}}},
		{Name: "lab.example", Hosts: map[string][]string{"NAS.lab.example.": {"192.0.2.9", "192.0.2.8", "2001:db8::9"}}},
	}
	forward := "forward . " + platform + " {;max_concurrent \"100\";}"
	for name, text := range map[string]string{
		"main file":      ". {;@;" + forward + ";} # no line break",
		"without braces": ".;@;" + forward,
		"coredns-custom": ". {;@;" + forward + ";};import custom/*.server;",
	} {
		t.Run(name, func(t *testing.T) {
			one := newTrial(t, text, nil)
			base := corefile.BaseOf(one.text, one.context)
			blocks, err := base.Zones(zones)
			must(t, err)
			revision := corefile.RevisionOf(blocks)
			if corefile.Imports(one.text, one.context, "/conf/custom/"+corefile.CustomKey) {
				blocks, err = base.WithRevision(blocks, revision)
				one.files["custom/"+corefile.CustomKey], one.context.Files["/conf/custom/"+corefile.CustomKey] = blocks, blocks
			} else {
				one.text, err = corefile.WithZones(one.text, blocks)
				must(t, err)
				one.text, err = base.WithRevision(one.text, revision)
			}
			must(t, err)
			if findings := one.check(); len(findings) > 0 {
				t.Fatal(findings)
			}
			_, err = one.run(t)
			must(t, err)
			program.Eventually(t, func() error {
				return errors.Join(
					answers(one.address, "www.example", dns.TypeA, "192.0.2.1"),
					answers(one.address, "www.corp.example", dns.TypeA, "192.0.2.2"),
					answers(one.address, "pinned.corp.example", dns.TypeA, "192.0.2.3"),
					answers(one.address, "nas.lab.example", dns.TypeA, "192.0.2.8", "192.0.2.9"),
					answers(one.address, "nas.lab.example", dns.TypeAAAA, "2001:db8::9"),
					answers(one.address, "nas.lab.example", dns.TypeMX),
					answers(one.address, "other.lab.example", dns.TypeA, "192.0.2.1"),
				)
			})
			if !serves(t, one.address, revision) || serves(t, one.address, corefile.RevisionOf("another")) {
				t.Error("the revisions are not told apart")
			}
		})
	}
}

func TestAnUpstreamWithEveryNameIsNoRevision(t *testing.T) {
	t.Parallel()
	server := coredns.Start(t, ". {\nbind 127.0.0.1\nforward . "+upstream(t, "127.0.0.1")+"\n}")
	if serves(t, server.Address, "any") {
		t.Error("a pod without a revision block counts as serving it")
	}
}

// sourceOfCoreDNS returns the folder of the module that the tests' CoreDNS is built from.
func sourceOfCoreDNS(t *testing.T) string {
	cmd := exec.Command("go", "mod", "download", "-json", "github.com/coredns/coredns")
	cmd.Dir = "../../fixtures/coredns/server"
	output, err := cmd.Output()
	must(t, err)
	var module struct{ Dir string }
	must(t, json.Unmarshal(output, &module))
	return module.Dir
}

func TestEveryPluginOfCoreDNSIsKnown(t *testing.T) {
	t.Parallel()
	list, err := os.ReadFile(filepath.Join(sourceOfCoreDNS(t), "plugin.cfg"))
	must(t, err)
	plugins := regexp.MustCompile(`(?m)^\w+`).FindAllString(string(list), -1)
	if len(plugins) < 50 {
		t.Fatalf("found only %v", plugins)
	}
	for _, f := range corefile.Check(". {\n"+strings.Join(plugins, "\n")+"\n}", corefile.Context{}) {
		if f.Code == corefile.UnknownPlugin {
			t.Error(f)
		}
	}
}
