package routing_test

import (
	"testing"

	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/test/fixtures/enginetest"
)

func TestEnginesAreTheCRDsEnum(t *testing.T) {
	enginetest.WantEnum(t, "spec.engine", routing.EngineNames())
}

func TestTraitsAreComplete(t *testing.T) {
	for _, engine := range routing.Engines {
		switch traits := engine.Traits(); {
		case traits.Title == "" || traits.App == "":
			t.Errorf("%s needs a Title and an App", traits.Name)
		case !traits.NativeNginx && !engine.Recognizes(traits.ClassController):
			t.Errorf("%s does not recognize its own ClassController", traits.Name)
		case traits.Successor != "" && routing.TraitsOf(traits.Successor).Name == "":
			t.Errorf("the Successor of %s is not in the table", traits.Name)
		case (traits.GatewayController == "") != (len(traits.GatewayKinds) == 0):
			t.Errorf("%s needs both GatewayController and GatewayKinds, or neither", traits.Name)
		}
	}
}
