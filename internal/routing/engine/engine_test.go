package engine_test

import (
	"fmt"
	"slices"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/engine"
)

func TestPortsOf(t *testing.T) {
	for text, want := range map[string]string{
		"{}": "[{http 80 TCP true} {https 443 TCP true} {metrics 10254 TCP false}]",
		"publish: {ports: {http: 0, https: 8443, metrics: 9000}}": "[{http 80 TCP false} {https 8443 TCP true} {metrics 9000 TCP false}]",
		"{tcp: [{port: 53}], udp: [{port: 53}]}": "[{http 80 TCP true} {https 443 TCP true} {metrics 10254 TCP false} " +
			"{53-tcp 53 TCP true} {53-udp 53 UDP true}]",
	} {
		var spec v1alpha1.IngressControllerSpec
		if err := yaml.UnmarshalStrict([]byte(text), &spec); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(engine.PortsOf(&spec)); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestArgsAreSortedAndNotExpanded(t *testing.T) {
	got, want := engine.Args(map[string]string{"b": "$(TOKEN)", "a": "x y"}), []string{"--a=x y", "--b=$$(TOKEN)"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
