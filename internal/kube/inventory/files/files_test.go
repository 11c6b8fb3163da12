package files

import (
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/kube/inventory"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/object"
)

func TestVersionsAndFlawsOfOtherProjectsKinds(t *testing.T) {
	for name, test := range map[string]struct {
		apiVersion, spec string
		loaded           bool
		cause            string
	}{
		"current":         {apiVersion: "gateway.networking.k8s.io/v1", loaded: true},
		"older":           {apiVersion: "gateway.networking.k8s.io/v1beta1", loaded: true},
		"another project": {apiVersion: "networking.istio.io/v1"},
		"unknown version": {apiVersion: "gateway.networking.k8s.io/v9", cause: "use gateway.networking.k8s.io/v1"},
		"malformed":       {apiVersion: "gateway.networking.k8s.io/v1", spec: "listeners: [{port: http}]", cause: "spec.listeners[0].port"},
	} {
		t.Run(name, func(t *testing.T) {
			text := "apiVersion: " + test.apiVersion + "\nkind: Gateway\nmetadata: {name: main}\nspec: {" + test.spec + "}\n"
			inv := inventory.New()
			Load(manifest.Read([]string{"-"}, strings.NewReader(text)), "portico-system").Fill(inv)
			if loaded := inv.Get(object.Ref{Kind: object.Gateway, Namespace: "default", Name: "main"}) != nil; loaded != test.loaded {
				t.Errorf("loaded is %t", loaded)
			}
			status := inv.Status(object.Gateway)
			if (status.Knowledge == inventory.Known) != (test.cause == "") || !strings.Contains(status.Cause, test.cause) {
				t.Errorf("the status is %+v, want the cause %q", status, test.cause)
			}
		})
	}
}
