package plan_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/policy/plan"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/kinds"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestHostsCoversEverySourceKind(t *testing.T) {
	want := kinds.Where(func(kind *source.Kind) bool {
		clusterScoped := kind.Name() == object.Node || kind.Name() == object.IngressController
		return !clusterScoped && (kind.Claim != nil || kind.Traffic != source.NoTraffic)
	})
	if got := plan.KindsWithHosts(); !slices.Equal(got, want) {
		t.Errorf("plan.HostKinds has %v, and the table of source kinds %v", got, want)
	}
}

func TestTraefiksRules(t *testing.T) {
	policy := mustParse(t, "hosts: [{domains: [pay.example], namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: pay}}}]")
	for rule, permitted := range map[string]bool{
		"Host(`a.example`)":                        true,
		`host("a.example", "b.example")`:           true,
		"HostSNI(`*.a.example`)":                   true,
		"PathPrefix(`/a||b`) && Host(`a.example`)": true,
		"(Host(`a.example`) || Host(`b.example`)) && !(Path(`/a`) || Path(`/b`))":      true,
		"(Host(`a.example`) && Path(`/`)) || Host(`b.example`) && HostRegexp(`^b.*$`)": true,
		"Host(`a.example`) && Path(`/Host(pay.example)`)":                              true,
		"Host(`a.example`) || HOST(`PAY.example.`)":                                    false,
		"Host(`a.example`, `www.pay.example`)":                                         false,
		"Host(`a.example`) || Path(`/`)":                                               false,
		"(Host(`a.example`) || Path(`/`)) && Method(`GET`)":                            false,
		"!Host(`a.example`)":                                                           false,
		"!(Host(`a.example`) && Path(`/`))":                                            false,
		"HostRegexp(`^a[.]example$`)":                                                  false,
		"HostSNI(`*`)":                                                                 false,
		"Host(`*.example`)":                                                            false,
		`Host("p\x61y.example")`:                                                       false,
		"Path(`/`) // && Host(`a.example`)":                                            false,
		"Header(`a`, \"Host(`a.example`)\")":                                           false,
	} {
		subject := plan.ReduceCustom("IngressRoute", new(named("web")), map[string]any{"routes": []any{map[string]any{"match": rule}}})
		stored := snapshot(policy)
		stored["IngressRoute"] = plan.NewListing(subject)
		if report := policy.Audit(stored); (len(report.Violations) == 0) != permitted {
			t.Errorf("%s gave %+v", rule, report)
		}
	}
}

func TestTheWWWTwinOfARedirectCounts(t *testing.T) {
	policy := mustParse(t, `hosts: [{domains: [www.pay.example, shop.example], namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: pay}}},
  {domains: [www.shop.example], namespaceSelector: {}}]`)
	for _, test := range []struct {
		host, redirect string
		violations     int
	}{{"pay.example", "true", 1}, {"www.shop.example", "1", 1}, {"pay.example", "false", 0}, {"www.blog.example", "true", 0}, {"*.blog.example", "true", 0}} {
		ingress := &networkingv1.Ingress{ObjectMeta: named("web"), Spec: networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{{Host: test.host}}}}
		ingress.Annotations = map[string]string{"nginx.ingress.kubernetes.io/from-to-www-redirect": test.redirect}
		stored := snapshot(policy)
		stored[object.Ingress] = plan.NewListing(plan.Reduce(ingress))
		if report := policy.Audit(stored); len(report.Violations) != test.violations {
			t.Errorf("%+v gave %+v", test, report)
		}
	}
}

func TestASuggestionRefusesNothingThatExists(t *testing.T) {
	for _, count := range []int{5, 60, 3000} {
		random := rand.New(rand.NewPCG(uint64(count), 0))
		var subjects []*plan.Subject
		for i := range count {
			host := fmt.Sprintf("%sh%d.example", []string{"", "", "www.", "*.", "*.a.", "b.a."}[random.IntN(6)], random.IntN(count/2))
			if i%30 == 4 {
				host = []string{"", "*.example", "short"}[random.IntN(3)]
			}
			subjects = append(subjects, plan.Reduce(&networkingv1.Ingress{
				ObjectMeta: metav1.ObjectMeta{Namespace: fmt.Sprint("team-", random.IntN(count/2)), Name: fmt.Sprint(i)},
				Spec:       networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{{Host: host}}},
			}))
		}
		uses, err := plan.Snapshot{object.Ingress: plan.NewListing(subjects...)}.Uses()
		program.Must(t, err)
		suggestion, err := plan.Suggest(uses)
		program.Must(t, err)
		for _, use := range uses { // A stranger asks for each host too.
			subjects = append(subjects, plan.Reduce(&networkingv1.Ingress{
				ObjectMeta: metav1.ObjectMeta{Namespace: "stranger", Name: use.Object.Name},
				Spec:       networkingv1.IngressSpec{TLS: []networkingv1.IngressTLS{{Hosts: []string{strings.Replace(use.Host, "short", "*", 1)}}}},
			}))
		}
		refused := map[object.Ref]bool{}
		for _, written := range suggestion.Policies {
			policy, err := plan.Parse(written)
			program.Must(t, err)
			stored := snapshot(policy)
			stored[object.Ingress] = plan.NewListing(subjects...)
			for _, violation := range policy.Audit(stored).Violations {
				if refused[violation.Object] = true; violation.Object.Namespace != "stranger" {
					t.Fatalf("of %d objects, %s is refused: %s", count, violation.Object, violation.Cause)
				}
			}
			if len(written.Spec.Hosts) > 256 {
				t.Errorf("%s has %d entries", written.Name, len(written.Spec.Hosts))
			}
		}
		if len(refused) != count {
			t.Errorf("a stranger is refused %d of %d hosts", len(refused), count)
		}
	}
}
