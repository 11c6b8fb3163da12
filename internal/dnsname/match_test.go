package dnsname_test

import (
	"slices"
	"testing"

	"github.com/portico-k8s/portico/internal/dnsname"
)

func TestHostMatching(t *testing.T) {
	for _, test := range []struct {
		host, name       string
		deeply, oneLabel bool
	}{
		{"a.example", "a.example", true, true},
		{dnsname.AnyHost, "a.example", true, true},
		{"*.example", "a.example", true, true},
		{"*.example", "*.example", true, true},
		{"*.example", "a.b.example", true, false},
		{"*.example", "*.b.example", true, false},
		{"*.example", "example", false, false},
		{"*.example", "anexample", false, false},
		{"a.example", "*.example", false, false},
		{"*.example", dnsname.AnyHost, false, false},
	} {
		if dnsname.CoversDeeply(test.host, test.name) != test.deeply || dnsname.CoversOneLabel(test.host, test.name) != test.oneLabel {
			t.Errorf("%+v does not hold", test)
		}
		if slices.Contains(slices.Collect(dnsname.Covering(test.name)), test.host) != test.deeply {
			t.Errorf("Covering(%q) is %q", test.name, slices.Collect(dnsname.Covering(test.name)))
		}
		if narrower, overlap := dnsname.Intersect(test.name, test.host); test.deeply && (!overlap || narrower != test.name) {
			t.Errorf("%q and %q have %q in common", test.name, test.host, narrower)
		}
	}
	if got := slices.Collect(dnsname.Covering("*.b.example")); !slices.Equal(got, []string{"*.b.example", "*.example", dnsname.AnyHost}) {
		t.Errorf("the order is %q", got)
	}
	if _, overlap := dnsname.Intersect("*.a.example", "*.b.example"); overlap {
		t.Error("two sibling wildcards overlap")
	}
}
