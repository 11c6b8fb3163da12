package explain_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/inspect/doctor"
)

func TestANameThatResolvesToNothing(t *testing.T) {
	const site, covered, alias = "http://shop.home.example", "http://a.shop.home.example", "lb.home.example"
	var (
		text       = record.Sets{{Type: record.TXT, Values: []string{"hello"}}}
		address    = record.Sets{{Type: record.A, Values: []string{"10.0.0.80"}}}
		aliased    = []string{"team: shop", "portico.dev/target: " + alias}
		cloudflare = func(spec *v1alpha1.DNSTargetSpec) { spec.Builtin, spec.Cloudflare = nil, &v1alpha1.CloudflareBackend{} }
		webhook    = func(spec *v1alpha1.DNSTargetSpec) { spec.Builtin, spec.Webhook = nil, &v1alpha1.WebhookBackend{} }
		pending    = `{apiVersion: v1, kind: Service, metadata: {name: lb, namespace: shop, annotations: {portico.dev/hostname: ` + alias + `}},
  spec: {type: LoadBalancer}}`
	)
	type others = map[string]record.Sets
	healthy := shop(t)
	for name, test := range map[string]struct {
		request        string
		edits          []string
		others         others
		backend        func(*v1alpha1.DNSTargetSpec)
		dns, fragment  string
		doctorsFinding doctor.Code
	}{
		"an alias of nothing":  {site, aliased, nil, nil, "broken", "lb.home.example, which does not exist", doctor.AliasLeadsNowhere},
		"an alias of text":     {site, aliased, others{alias: text}, nil, "broken", "which has no address", doctor.AliasLeadsNowhere},
		"an alias of a record": {site, aliased, others{alias: address}, nil, "fine", "as it should", ""},
		"or of a wildcard":     {site, aliased, others{"*.home.example": address}, nil, "fine", "as it should", ""},
		"a loop": {
			site, aliased, others{alias: {{Type: record.CNAME, Values: []string{"shop.home.example"}}}}, nil, "broken", "loop", doctor.AliasLeadsNowhere,
		},
		"an alias that waits":    {site, append([]string{"", pending}, aliased...), nil, nil, "unknown", "has no address yet", ""},
		"a backend that may ask": {site, aliased, nil, webhook, "skipped", "is not known", ""},
		"text under a wildcard": {
			covered, nil, others{"a.shop.home.example": text}, nil, "broken", "keep *.shop.home.example from", doctor.WildcardHidden,
		},
		"text below the name":            {covered, nil, others{"_x.a.shop.home.example": text}, nil, "broken", "the records at _x.a.shop", doctor.WildcardHidden},
		"which Cloudflare may pass over": {covered, nil, others{"_x.a.shop.home.example": text}, cloudflare, "skipped", "is not known", ""},
		"text beside the name":           {covered, nil, others{"_x.shop.home.example": text}, nil, "fine", "as it should", ""},
		"a record above the name": {
			"http://b.a.shop.home.example", nil, others{"a.shop.home.example": address}, nil, "broken", "b.a.shop.home.example in DNSTarget/lan does not exist", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			from := read(t, edited(t, healthy, test.edits...))
			if from.Previews[0].Others = test.others; test.backend != nil {
				test.backend(&from.Previews[0].Target.Spec)
			}
			link := follow(t, from, test.request).Links[1]
			said := fmt.Sprint(link.Facts, link.Findings, link.Unseen)
			if string(link.State) != test.dns || !strings.Contains(said, test.fragment) || (test.dns != "fine" && strings.Contains(said, "as it should")) {
				t.Errorf("got %s: %s", link.State, said)
			}
			var got doctor.Code
			for _, finding := range doctor.Diagnose(doctor.Read(t.Context(), from, time.Now()), doctor.Suppression{}).Findings {
				if slices.Contains([]doctor.Code{doctor.AliasLeadsNowhere, doctor.WildcardHidden}, finding.Code) {
					got = finding.Code
				}
			}
			if got != test.doctorsFinding {
				t.Errorf("doctor finds %q, want %q", got, test.doctorsFinding)
			}
		})
	}
}
