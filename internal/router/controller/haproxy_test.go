//go:build integration

package controller

import (
	"fmt"
	"strings"
	"testing"

	kubestate "github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
	"github.com/portico-k8s/portico/internal/remote/pfsense"
	"github.com/portico-k8s/portico/internal/router/item"
	standin "github.com/portico-k8s/portico/test/fixtures/pfsense"
	programs "github.com/portico-k8s/portico/test/fixtures/program"
)

// proxy is a stand-in whose real HAProxy sends everything to one node's port 30080.
type proxy struct {
	*standin.Firewall

	t      *testing.T
	client *pfsense.Client
}

func startProxy(t *testing.T) *proxy {
	t.Parallel()
	p := &proxy{Firewall: standin.Start(t, standin.Options{}), t: t}
	p.InstallHAProxy()
	p.AddItems(standin.Backends, standin.Item{
		"name": "nodes", "descr": "portico/v1 owner=lab target=firewall for=ConfigMap/infra/web",
		"ha_servers": standin.Table(standin.Item{"name": "one", "address": "192.0.2.21", "port": "30080"}),
	})
	p.AddItems(standin.Frontends, standin.Item{
		"name": "web", "status": "active", "type": "http", "backend_serverpool": "nodes",
		"a_extaddr": standin.Table(standin.Item{"extaddr": "lan_ipv4", "extaddr_port": "80"}),
	})
	limiters := remote.NewLimiters(kubestate.Folder(t.TempDir()))
	limiters.SaveInterval = 0
	var err error
	p.client, err = pfsense.NewClient(remote.Endpoint{URL: p.URL, Password: p.Password, CA: p.CA}, limiters)
	programs.Must(t, err)
	return p
}

func (p *proxy) read() state {
	p.t.Helper()
	answer, err := program.Run(p.t.Context(), p.client, remote.NoSave, request{Package: item.HAProxy})
	programs.Must(p.t, err)
	return answer.State
}

func (p *proxy) save(groups ...group) error {
	_, err := program.Run(p.t.Context(), p.client, remote.MaySave,
		request{Package: item.HAProxy, Digest: p.read().Digest, Groups: groups, Save: true, Reload: len(groups) > 0})
	return err
}

func (p *proxy) setPort(port string) {
	p.t.Helper()
	server := item.RowOf(map[string]string{"name": "one", "address": "192.0.2.21", "port": port})
	fields := item.Row{"ha_servers": {Rows: []item.Row{server}}}
	programs.Must(p.t, p.save(group{Changes: []change{{Kind: item.Backend, Name: "nodes", Fields: fields}}}))
}

// await allows for the process that a reload replaces, which accepts requests for a moment longer.
func (p *proxy) await(answer, repair string) {
	p.t.Helper()
	programs.Eventually(p.t, func() error {
		got, owed := p.Get(standin.LANAddress+":80", "any", "/"), p.read().Repair
		if got != answer || !strings.Contains(owed, repair) || (repair == "" && owed != "") {
			return fmt.Errorf("the answer is %q and the repair %q, want %q and %q", got, owed, answer, repair)
		}
		return nil
	})
}

func TestAChangedNodePortIsServed(t *testing.T) {
	p := startProxy(t)
	p.await("nodes 192.0.2.21:30080", "")
	p.setPort("30081")
	p.await("nodes 192.0.2.21:30081", "")

	// A start reads the state file that the last reload left.
	p.StopHAProxy()
	p.setPort("30082")
	p.await("nodes 192.0.2.21:30082", "")
}

func TestAPortThatIsSavedAndNotServedIsRepairedWithoutASave(t *testing.T) {
	p := startProxy(t)
	p.EditPackages(`$packages['haproxy']['ha_pools']['item'][0]['ha_servers']['item'][0]['port'] = '30081';`)
	p.ApplyPackages()
	p.await(standin.Refused, "still sends to the port 30080")
	programs.Must(t, p.save())
	p.await("nodes 192.0.2.21:30081", "")
	if p.Saves() != 0 {
		t.Errorf("%d saves", p.Saves())
	}
}

func TestAStartThatFailsForAnotherCauseIsNotBlamedOnAFrontend(t *testing.T) {
	p := startProxy(t)
	fields := item.RowOf(map[string]string{"name": "extra", "status": "active", "type": "http", "backend_serverpool": "nodes"})
	fields["a_extaddr"] = item.Value{Rows: []item.Row{item.RowOf(map[string]string{"extaddr": "lan_ipv4", "extaddr_port": "81"})}}
	p.InjectFault(standin.FailApply)
	err := p.save(group{Changes: []change{{Kind: item.Frontend, Name: "extra", Index: -1, Fields: fields, Listens: true}}})
	programs.WantFault(t, err, fault.NotServed, "Cannot fork")
	programs.Must(t, p.save())
	if got := p.Get(standin.LANAddress+":81", "any", "/"); got != "nodes 192.0.2.21:30080" || p.Saves() != 1 {
		t.Errorf("the answer is %q after %d saves", got, p.Saves())
	}
}
