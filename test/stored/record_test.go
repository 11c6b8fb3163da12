//go:build integration

package stored

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/pfsense"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// programs are the systems that need more than Go.
var programs = map[string]func(*testing.T) system{
	"bind.zone": func(t *testing.T) system {
		server := bind.Start(t, zone)
		spec := fmt.Sprintf("rfc2136: {server: %q, tsig: {keyName: %s, secretRef: {name: bind}}}", server.Address, server.KeyName)
		return system{
			manifests: target("bind", spec) + secret("bind", map[string]string{"secret": server.Secret}),
			dump:      func() []byte { return []byte(strings.Join(server.Dump(zone), "\n") + "\n") },
		}
	},
	"pfsense.xml": func(t *testing.T) system {
		firewall := pfsense.Start(t, pfsense.Options{})
		firewall.InstallHAProxy()
		firewall.InstallFRR()
		firewall.AddItems(pfsense.Neighbors, pfsense.Item{"peer": "metallb", "asnum": "64512"})
		return system{
			manifests: pfSenseRouter(firewall.URL, firewall.Username, firewall.Password) + target("pfsense", "router: {name: firewall}"),
			dump:      func() []byte { return []byte(firewall.ConfigXML()) },
		}
	},
}

// departing are deleted while no operator runs, so that their removal is held.
const departing = `---
apiVersion: v1
kind: Service
metadata: {name: gone, namespace: shop, annotations: {portico.dev/hostname: gone.lab.example}}
spec: {type: LoadBalancer, ports: [{port: 443}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.3}]}}
---
apiVersion: v1
kind: Node
metadata: {name: gone}
status: {addresses: [{type: InternalIP, address: 192.0.2.22}], conditions: [{type: Ready, status: "True"}]}
`

// TestRecord has the program BASELINE write the samples of the backends and the state folder into the folder SAMPLES.
// WITHOUT lists the files of the backends that it lacks.
func TestRecord(t *testing.T) {
	binary, into := os.Getenv("BASELINE"), os.Getenv("SAMPLES")
	if binary == "" || into == "" {
		t.Skip("set BASELINE to the path of a portico, and SAMPLES to a new folder")
	}
	starts, systems, manifests := maps.Clone(standIns), map[string]system{}, builtinTarget
	maps.Copy(starts, programs)
	for name, start := range starts {
		if !strings.Contains(os.Getenv("WITHOUT"), name) {
			systems[name] = start(t)
			manifests += systems[name].manifests
		}
	}
	site, folder := t.TempDir(), filepath.Join(into, "state")
	command := func(args ...string) *exec.Cmd {
		return exec.Command(binary, append(args, "-f", site, "--state-dir", folder)...)
	}
	runUntil := func(check func() error) {
		operator := program.Start(t, command("run", "--dns-listen", program.FreeAddress(t), "--router-save-interval=100ms"))
		program.Eventually(t, check)
		program.Must(t, syscall.Kill(operator.PID(), syscall.SIGTERM))
		<-operator.Exited()
	}

	writeSite(t, site, departing+manifests)
	runUntil(func() error {
		if output, err := command("plan").CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		return nil
	})
	writeSite(t, site, manifests)
	runUntil(func() error {
		return errors.Join(holdsRemovals(folder, "status/lab.json"), holdsRemovals(folder, "router-status/firewall.json"))
	})
	for _, subject := range []string{"lab", "router/firewall"} {
		if output, err := command("approve", subject, "--yes").CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, output)
		}
	}
	for name, running := range systems {
		program.Must(t, os.WriteFile(filepath.Join(into, name), running.dump(), 0o600))
	}
	if history, err := os.ReadFile(filepath.Join(folder, "files.json")); err == nil {
		program.Must(t, os.WriteFile(filepath.Join(folder, "files.json"), bytes.ReplaceAll(history, []byte(site), []byte(recordedSite)), 0o600))
	}
}

// holdsRemovals returns an error unless a status in the state folder has held removals.
func holdsRemovals(path ...string) error {
	text, err := os.ReadFile(filepath.Join(path...))
	if err == nil && !bytes.Contains(text, []byte(`"heldRemovals"`)) {
		return fmt.Errorf("nothing is held in %s", text)
	}
	return err
}
