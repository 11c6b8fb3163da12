//go:build integration

package router_test

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/pfsense"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

var peerGroup = pfsense.Item{"peer": "metallb", "asnum": "64512"}

func installPeerGroup(firewall *pfsense.Firewall) {
	firewall.InstallFRR()
	firewall.AddItems(pfsense.Neighbors, peerGroup)
}

func peering(spec *v1alpha1.RouterSpec) {
	spec.BGP = &v1alpha1.RouterBGP{PeerGroup: "metallb", NodeSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"bgp": "yes"}}}
}

// waitFRR waits for lines of frr.conf, or with a leading ! for their absence, and then has FRR check the file.
func (s *sandbox) waitFRR(lines ...string) {
	s.Helper()
	program.Eventually(s, func() error {
		text := s.firewall.File("frr/frr.conf")
		for _, line := range lines {
			if line, absent := strings.CutPrefix(line, "!"); strings.Contains(text, line) == absent {
				return fmt.Errorf("%q, wanted absent: %t, in:\n%s", line, absent, text)
			}
		}
		return nil
	})
	harness.Must(s, s.firewall.CheckFRR())
}

func neighbors(s *sandbox) {
	installPeerGroup(s.firewall)
	s.firewall.AddItems(pfsense.Neighbors, pfsense.Item{"peer": "2001:DB8:0::23", "asnum": "65001", "descr": "by hand"})
	node := s.putNode("one", "192.0.2.21", "2001:db8::21")
	s.putNode("two", "2001:db8::22")
	s.putNode("clash", "2001:db8::23")
	s.putNode("edge", "192.0.2.24")
	s.Put(harness.Secret("bgp", map[string]string{"password": "bgp-s3cret\n"}))
	s.connect(peering, func(spec *v1alpha1.RouterSpec) {
		spec.BGP.NodeFieldSelector, spec.BGP.Template = "metadata.name!=edge", map[string]string{"bfdenable": "on"}
		spec.BGP.PasswordSecretRef = &v1alpha1.SecretRef{Name: "bgp"}
	})
	preview := s.Command("plan")
	preview.Want(s, 2, "+ create neighbor 192.0.2.21  Node/one", "+ password: (hidden)", "+ password_type: both-bidir")
	operator := s.operate()
	s.waitSettled(2, "NameTaken clash")
	s.waitFRR("neighbor 192.0.2.21 peer-group metallb", "neighbor 192.0.2.21 password bgp-s3cret\n", "neighbor 192.0.2.21 bfd",
		"ipv6 unicast\n  neighbor 2001:DB8:0::23 activate\n  neighbor 2001:db8::22 activate", "description by hand", "!2001:db8::21", "!192.0.2.24")

	s.edit(func(spec *v1alpha1.RouterSpec) { spec.BGP.IPFamilies = []string{"IPv4", "IPv6"} })
	s.Put(harness.Secret("bgp", map[string]string{"password": "next-s3cret"}))
	s.waitFRR("neighbor 2001:db8::21 password next-s3cret", "!bgp-s3cret")
	s.waitSettled(3, "NameTaken clash")

	s.wantQuiet(func() {
		node.Status.Conditions[0].Status = corev1.ConditionUnknown
		harness.Must(s, s.Client.Status().Update(s.Context(), node))
		node.Spec.Unschedulable, node.Spec.Taints = true, []corev1.Taint{{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute}}
		harness.Must(s, s.Client.Update(s.Context(), node))
		s.putNode("two")
		s.waitSettled(3, "NameTaken clash", "NoAddress two")
	})
	s.putNode("two", "192.0.2.22")
	s.Delete(node)
	s.waitFRR("neighbor 192.0.2.22 activate", "!2001:db8::22", "!192.0.2.21", "!2001:db8::21")

	s.Put(harness.Secret("bgp", map[string]string{"password": "s3cret\nrouter ospf"}))
	s.waitCondition("BGPReady=False/InvalidSpec", "passwordSecretRef")
	s.WaitEvent(s.router(), "InvalidSpec", "passwordSecretRef")
	var events corev1.EventList
	harness.Must(s, s.Client.List(s.Context(), &events))
	if told := fmt.Sprint(preview, s.router(), events, operator.Output()); strings.Contains(told, "s3cret") {
		s.Fatalf("a password is in:\n%s", told)
	}

	s.firewall.AddItems(pfsense.Neighbors, pfsense.Item{"peer": "192.0.2.25", "asnum": "nonsense"})
	if s.firewall.CheckFRR() == nil {
		s.Fatal("FRR's checker passes anything")
	}
}
