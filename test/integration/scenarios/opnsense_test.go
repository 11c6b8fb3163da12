//go:build integration

package scenarios_test

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/opnsense"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestOPNsenseRouterStatus(t *testing.T) {
	t.Parallel()
	s := harness.NewSandbox(t, cluster.Start(t))
	name := unboundRig(s)(s).name
	s.Operate()
	wait := func(condition string, fragments ...string) {
		program.Eventually(t, func() error {
			var router v1alpha1.Router
			harness.Must(t, s.Client.Get(t.Context(), client.ObjectKey{Name: name}, &router))
			if router.Status.Version != opnsense.Current.String() || !harness.HasCondition(router.Status.Conditions, condition, fragments...) {
				return fmt.Errorf("the status is %+v", router.Status)
			}
			return nil
		})
	}
	wait("Ready=True")
	s.Put(harness.Secret(name, map[string]string{"username": "root", "password": "not a key"}))
	wait("Ready=False/InvalidSecret", "apiKey")
}

func oldUnboundRig(servers *harness.Sandbox) func(*harness.Sandbox) rig {
	return opnsenseRig(opnsense.Start(servers, opnsense.Old, opnsense.Unbound))
}

func unboundRig(servers *harness.Sandbox) func(*harness.Sandbox) rig {
	return opnsenseRig(opnsense.Start(servers, opnsense.Current, opnsense.Unbound))
}

func oldDnsmasqRig(servers *harness.Sandbox) func(*harness.Sandbox) rig {
	return opnsenseRig(opnsense.Start(servers, opnsense.Old, opnsense.Dnsmasq))
}

func dnsmasqRig(servers *harness.Sandbox) func(*harness.Sandbox) rig {
	return opnsenseRig(opnsense.Start(servers, opnsense.Current, opnsense.Dnsmasq))
}

func opnsenseRig(firewall *opnsense.Firewall) func(*harness.Sandbox) rig {
	name, service := fmt.Sprintf("opnsense-%s-%d", firewall.Service, firewall.Release), v1alpha1.RouterServiceResolver
	if firewall.Service == opnsense.Dnsmasq {
		service = v1alpha1.RouterServiceForwarder
	}
	return func(s *harness.Sandbox) rig {
		s.Put(
			harness.Secret(name, map[string]string{"apiKey": firewall.Key + "\n", "apiSecret": firewall.Secret + "\r\n", "ca.crt": string(firewall.CA)}),
			&v1alpha1.Router{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.RouterSpec{
				OPNsense: &v1alpha1.RouterEndpoint{URL: firewall.URL, SecretRef: v1alpha1.SecretRef{Name: name}},
			}},
		)
		return rig{
			name: name, backend: harness.OnRouter(name, service), address: firewall.Address, wildcards: true, restarts: true,
			writes: func() int {
				counts := firewall.Counts()
				return counts.Saves + counts.Reconfigures
			},
			byHand: func(host, address string) {
				if rows := firewall.Named(host); len(rows) > 0 {
					firewall.EditHost(rows[0].ID(), firewall.AddressFields(address))
				} else {
					firewall.AddHost(host, address, "by hand")
				}
				firewall.Apply()
			},
		}
	}
}
