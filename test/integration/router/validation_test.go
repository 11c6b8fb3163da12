//go:build integration

package router_test

import (
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
)

func validation(s *sandbox) {
	s.connect(mirroring, peering)
	for fragment, edit := range map[string]func(*v1alpha1.RouterSpec){
		"owner is immutable":      func(spec *v1alpha1.RouterSpec) { spec.Owner = "other" },
		"need an owner":           func(spec *v1alpha1.RouterSpec) { spec.Owner = "" },
		"pfsense only":            func(spec *v1alpha1.RouterSpec) { spec.OPNsense, spec.PfSense = spec.PfSense, nil },
		"needs trustedNamespaces": func(spec *v1alpha1.RouterSpec) { spec.HAProxy.TrustedNamespaces = nil },
		"set declared, ingresses": func(spec *v1alpha1.RouterSpec) { spec.HAProxy = &v1alpha1.RouterHAProxy{} },
		"ingresses.backend":       func(spec *v1alpha1.RouterSpec) { spec.HAProxy.Ingresses.Backend = "blue if TRUE" },
		"needs an AS number":      func(spec *v1alpha1.RouterSpec) { spec.BGP.PeerGroup = "" },
		"in a Secret":             func(spec *v1alpha1.RouterSpec) { spec.BGP.Template = map[string]string{"password": "plain"} },
		"Portico sets peer":       func(spec *v1alpha1.RouterSpec) { spec.BGP.Template = map[string]string{"descr": "mine"} },
		"nodeFieldSelector":       func(spec *v1alpha1.RouterSpec) { spec.BGP.NodeFieldSelector = "status.phase=Running" },
	} {
		firewall := s.router()
		edit(&firewall.Spec)
		if err := s.Client.Update(s.Context(), firewall, client.DryRunAll); err == nil || !strings.Contains(err.Error(), fragment) {
			s.Errorf("want a refusal with %q, got %v", fragment, err)
		}
	}
}
