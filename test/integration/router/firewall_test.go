//go:build integration

package router_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync/atomic"
	"time"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/pfsense"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// editsByHand changes the lists between the operator's read and its write.
func editsByHand(s *sandbox) {
	installByHand(s.firewall)
	s.Put(ingress("shop", "shop", "shop.example"))
	s.connect(mirroring)
	s.Operate("--parts=router", "--resync=1h")
	s.waitSettled(1)

	s.firewall.EditPackages(`$frontends = &$packages['haproxy']['ha_backends']['item'];
		$frontends[3]['status'] = 'disabled'; $frontends[3]['future'] = 'kept';
		array_unshift($frontends, ['name' => 'first', 'status' => 'disabled', 'type' => 'http']);`)
	handMade := s.firewall.Items(pfsense.Frontends)[:4]
	s.Put(ingress("shop", "shop", "renamed.example"))
	s.waitAnswers(request{lan, "renamed.example", "/", blue}, request{lan, "shop.example", "/", refused})
	if now := s.firewall.Items(pfsense.Frontends); len(now) != 5 || !reflect.DeepEqual(now[:4], handMade) || now[4]["future"] != "kept" {
		s.Fatalf("config.xml is:\n%s", s.firewall.ConfigXML())
	}
}

// pendingEdit has an administrator save a frontend before Portico's write, and then right after one.
func pendingEdit(s *sandbox) {
	installByHand(s.firewall)
	s.connect(mirroring)
	s.Operate("--parts=router", "--resync=1h")
	s.waitSettled(0)

	s.firewall.SaveItems(pfsense.Frontends, handFrontend("draft", "http", "lan_ipv4", "81"))
	shop := ingress("shop", "shop", "shop.example")
	s.Put(shop)
	s.waitCondition("HAProxyReady=False/EditPending", "Services > HAProxy", "press Apply Changes")
	s.WaitEvent(shop, "EditPending", "press Apply Changes")
	s.Command("plan").Want(s, 2, "press Apply Changes")
	if saves, reloads := s.firewall.Saves(), s.firewall.HAProxyReloads(); saves+reloads > 0 {
		s.Fatalf("there were %d saves and %d reloads", saves, reloads)
	}

	s.firewall.InjectFault(pfsense.EditMeanwhile)
	s.firewall.ApplyPackages()
	s.waitStatus(func(status *v1alpha1.RouterStatus) bool { return status.Items == 1 })
	s.waitCondition("Ready=False/EditPending")
	if reloads := s.firewall.HAProxyReloads(); reloads > 0 {
		s.Fatalf("there were %d reloads", reloads)
	}
	s.firewall.ApplyPackages()
	s.edit(func(spec *v1alpha1.RouterSpec) { spec.PfSense.Timeout = harness.Duration(2 * time.Minute) }) // Spares the wait for the next read.
	s.waitSettled(1)
	s.waitAnswers(request{lan, "shop.example", "/", blue})
}

// misreadField declares a field that pfSense reads back as a list, so that it never equals what was written.
func misreadField(s *sandbox) {
	s.firewall.InstallHAProxy()
	misread := declaring("infra", "misread", "resources: [{type: backend, definition: {name: red, row: text}}]")
	s.Put(misread)
	s.connect(mirroring)
	s.operate()
	s.WaitEvent(misread, "Rejected", "does not store the field row")
	s.wantQuiet(func() {})
}

// silentFirewall corrects a Router while a call to its first address hangs.
func silentFirewall(s *sandbox) {
	installByHand(s.firewall)
	s.Put(ingress("shop", "shop", "shop.example"))
	var called atomic.Bool
	silent := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		called.Store(true)
		<-s.Context().Done()
	}))
	s.Cleanup(silent.Close)
	s.connect(mirroring, func(spec *v1alpha1.RouterSpec) {
		spec.PfSense.URL, spec.PfSense.Timeout = silent.URL, harness.Duration(10*time.Minute)
	})
	s.operate()
	program.Eventually(s, func() error {
		if !called.Load() {
			return errors.New("the first address was not called")
		}
		return nil
	})
	s.edit(func(spec *v1alpha1.RouterSpec) { spec.PfSense.URL = s.firewall.URL })
	s.waitSettled(1)
}

func packageStates(s *sandbox) {
	s.Put(ingress("shop", "shop", "shop.example"))
	s.putNode("one", "192.0.2.21")
	s.connect(mirroring, peering)
	operator := s.Operate("--parts=dns")
	s.waitCondition("Ready=False/PartDisabled", "--parts")
	operator.Kill()

	s.Operate("--parts=dns,router", "--resync=500ms")
	s.waitCondition("HAProxyReady=False/PackageMissing", "Package Manager")
	s.waitCondition("BGPReady=False/PackageMissing", "frr")
	s.Command("plan").Want(s, 1, "the package haproxy is not installed")

	s.firewall.InstallFRR()
	s.waitCondition("BGPReady=False/InvalidSpec", `no peer group "metallb"`)
	s.firewall.AddItems(pfsense.Neighbors, peerGroup)
	s.waitCondition("BGPReady=True") // One package does not wait for the other.
	s.waitCondition("Ready=False/PackageMissing")

	installByHand(s.firewall)
	s.waitSettled(2)
	s.firewall.StopHAProxy()
	s.waitCondition("HAProxyReady=False/NotServed", "not running")
	s.firewall.EditPackages(`unset($packages['haproxy']['enable']); $packages['frrglobalraw']['config'] = [['bgpd' => 'IQ==']];`)
	s.waitCondition("HAProxyReady=False/ServiceDisabled", "Services > HAProxy")
	s.waitCondition("BGPReady=False/ServiceDisabled", "raw configuration")
	s.firewall.EditPackages(`unset($packages['frrglobalraw'], $packages['frrbgp']['config'][0]['asnum']);`)
	s.waitCondition("BGPReady=False/ServiceDisabled", "no local AS")
	s.firewall.EditPackages(`$packages['frrbgp']['config'][0]['enable'] = '';`)
	s.waitCondition("BGPReady=False/ServiceDisabled", "switched off", "Services > FRR BGP")

	s.edit(func(spec *v1alpha1.RouterSpec) { spec.HAProxy, spec.BGP = nil, nil })
	s.waitStatus(func(status *v1alpha1.RouterStatus) bool {
		return len(status.Conditions) == 1 && harness.HasCondition(status.Conditions, "Ready=True/LoggedIn") && status.Items == 0 && status.Frontends == nil
	})
	if s.item(pfsense.Neighbors, "192.0.2.21") == nil {
		s.Fatal("dropping spec.bgp removed the neighbour")
	}
}

func failedWrites(s *sandbox) {
	installByHand(s.firewall)
	installPeerGroup(s.firewall)
	s.connect(mirroring, peering)
	operator := s.operate()
	s.waitSettled(0)
	for i, fault := range []pfsense.Fault{pfsense.FailApply, pfsense.FailSave, pfsense.LoseSave, pfsense.Garbage} {
		name, reloads := strings.ToLower(string(fault)), s.firewall.HAProxyReloads()
		s.firewall.InjectFault(fault)
		s.Put(ingress("shop", name, name+".example"))
		s.waitAnswers(request{lan, name + ".example", "/", blue})
		s.waitSettled(int32(i + 1))
		if got := s.firewall.HAProxyReloads() - reloads; got != 1 {
			s.Fatalf("%s led to %d reloads", fault, got)
		}
	}
	s.firewall.InjectFault(pfsense.FailApply)
	s.putNode("one", "192.0.2.21")
	s.waitSettled(5)
	if !strings.Contains(s.firewall.File("frr/frr.conf"), "neighbor 192.0.2.21 activate") {
		s.Fatal("frr.conf was not written again")
	}

	// A reload that fails for a while is still owed after a restart, when there is nothing left to save.
	s.firewall.Occupy(pfsense.LANAddress + ":81")
	s.firewall.EditPackages(`$packages['haproxy']['ha_backends']['item'][1]['a_extaddr']['item'][] = ['extaddr' => 'lan_ipv4', 'extaddr_port' => '81'];`)
	s.Put(ingress("shop", "owed", "owed.example"))
	s.waitCondition("Ready=False/NotServed", "is saved, but HAProxy does not start")
	operator.Kill()
	s.firewall.EditPackages(`array_pop($packages['haproxy']['ha_backends']['item'][1]['a_extaddr']['item']);`)
	s.Command("plan").Want(s, 2, "repair: haproxy")
	saves := s.firewall.Saves()
	operator.Start()
	s.waitAnswers(request{lan, "owed.example", "/", blue})
	s.waitSettled(6)
	if s.firewall.Saves() != saves {
		s.Fatal("the repair saved")
	}
}
