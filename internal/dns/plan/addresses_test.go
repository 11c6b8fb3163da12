package plan_test

import (
	"testing"

	"github.com/portico-k8s/portico/internal/dns/plan"
)

func TestANameKeepsAsManyAddressesAsItsBackendStores(t *testing.T) {
	b := newFixture(t, func(rules *plan.Rules) { rules.Capabilities.SetLimits.Values = 2 })
	b.ask("a/app", "app", "10.0.0.1", "10.0.0.2", "fd00::1")
	b.wantProblems()
	b.ask("a/app", "app", "10.0.0.1", "10.0.0.3", "10.0.0.4", "fd00::1")
	b.want("app", "10.0.0.1", "10.0.0.3", "fd00::1")
	b.wantProblems("Unsupported a/app")
}
