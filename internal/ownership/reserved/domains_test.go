package reserved_test

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ownership/reserved"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestJudge(t *testing.T) {
	var spec v1alpha1.ExposurePolicySpec
	program.Must(t, yaml.UnmarshalStrict([]byte(`
anyHostNamespaces: [edge]
hosts:
  - {domains: [Shop.Example., shared.example], namespaceSelector: {matchLabels: {team: shop}}}
  - {domains: [eu.pay.shop.example, shared.example], namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: pay}}}
  - {domains: [open.shop.example], namespaceSelector: {}}
  - {domains: [broken.test], namespaceSelector: {matchExpressions: [{key: team, operator: Near}]}}
`), &spec))
	domains, err := reserved.Parse(&spec)
	if err == nil {
		t.Error("an invalid selector gave no error")
	}
	labels := map[string]map[string]string{"shop": {"team": "shop"}, "pay": {}, "guest": {}}
	const yes, no, unknown = reserved.Permitted, reserved.Refused, reserved.Unknown
	for host, want := range map[string][4]reserved.Verdict{ // For shop, pay, guest, and one whose labels are unknown.
		"shop.example":          {yes, no, no, unknown},
		"a.b.shop.example":      {yes, no, no, unknown},
		"myshop.example":        {yes, yes, yes, yes},
		"example":               {yes, yes, yes, yes},
		"a.eu.pay.shop.example": {no, yes, no, no},
		"open.shop.example":     {yes, yes, yes, yes},
		"shared.example":        {yes, yes, no, unknown},
		"*.www.shop.example":    {yes, no, no, unknown},
		"*.eu.pay.shop.example": {no, yes, no, no},
		"*.pay.shop.example":    {no, no, no, no},
		"*.example":             {no, no, no, no},
		"*.other.example":       {yes, yes, yes, yes},
		"*":                     {no, no, no, no},
		"sh op.example":         {no, no, no, no},
		"a.broken.test":         {unknown, unknown, unknown, unknown},
	} {
		for i, name := range []string{"shop", "pay", "guest", "unread"} {
			if got, by := domains.Judge(host, reserved.Namespace{Name: name, Labels: func() map[string]string { return labels[name] }}); got != want[i] {
				t.Errorf("%s in %s is %d by %v, want %d", host, name, got, by, want[i])
			}
		}
		if got, _ := domains.Judge(host, reserved.Namespace{Name: "edge"}); got != yes {
			t.Errorf("%s in edge is %d", host, got)
		}
	}
}
