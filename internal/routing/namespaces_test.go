package routing_test

import (
	"testing"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing"
)

func TestServesMoreNamespaces(t *testing.T) {
	for _, c := range []struct {
		before, after string
		more          bool
	}{
		{"team=a", "team=a", false},
		{"team=a", "", true},
		{"", "team=a", false},
		{"team=a", "team=b", true},
		{"team=a", "edge=true,team=a", false},
		{"edge=true,team=a", "team=a", true},
		{"team in (a,b)", "team=a", false},
		{"team=a", "team in (a,b)", true},
		{"team", "team=a", false},
		{"team=a", "team", true},
		{"team notin (a)", "team notin (a,b)", false},
		{"team notin (a)", "!team", false},
		{"!team", "team notin (a)", true},
		{"team", "team notin (a)", true},
	} {
		before, after := v1alpha1.IngressServing{NamespaceSelector: c.before}, v1alpha1.IngressServing{NamespaceSelector: c.after}
		if got := routing.ServesMoreNamespaces(before, after); got != c.more {
			t.Errorf("from %q to %q: got %t", c.before, c.after, got)
		}
	}
}
