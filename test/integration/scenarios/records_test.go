//go:build integration

package scenarios_test

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/harness"
)

func lifecycle(s *stage) {
	s.publish()
	s.Put(s.ingress("web", "192.0.2.1"), harness.LoadBalancer(s.name, "lb", s.host("lb"), "192.0.2.2", "2001:db8::2"), s.claim("apex", "@", "192.0.2.3"))
	s.step(answers{"web": "192.0.2.1", "lb": "192.0.2.2 2001:db8::2", "@": "192.0.2.3"})

	s.Put(s.ingress("web", "192.0.2.4", "192.0.2.5"), harness.LoadBalancer(s.name, "lb", s.host("lb"), "2001:db8::3"))
	s.step(answers{"web": "192.0.2.4 192.0.2.5", "lb": "2001:db8::3"})

	s.withoutWrites(func() {
		s.restart(func() {})
		s.step(answers{"web": "192.0.2.4 192.0.2.5"})
	})

	s.Put(s.claim("web", "renamed", "192.0.2.4"))
	s.Delete(harness.LoadBalancer(s.name, "lb", ""), s.claim("apex", "@"))
	s.step(answers{"renamed": "192.0.2.4", "web": "", "lb": "", "@": ""})
	s.names(1)
	s.condition("Ready=True")
}

func everyChangeTakesOneWrite(s *stage) {
	lb := func(addresses ...string) *corev1.Service {
		return harness.LoadBalancer(s.name, "lb", s.host("lb"), addresses...)
	}
	s.inOneWrite(func() {
		s.byHand("adopted", "192.0.2.7")
		s.publish(func(spec *spec) {
			spec.DeletionLimit, spec.Adopt = new(int32(100)), &v1alpha1.Adoption{Unmarked: v1alpha1.AdoptUnmarkedIfIdentical}
		})
		s.Put(s.ingress("web", "192.0.2.1"), lb("192.0.2.2", "2001:db8::2"), s.claim("apex", "@", "192.0.2.3"),
			s.ingress("alias", s.host("web")), s.ingress("adopted", "192.0.2.7"))
	}, answers{"web": "192.0.2.1", "lb": "192.0.2.2 2001:db8::2", "@": "192.0.2.3", "alias": "192.0.2.1", "adopted": "192.0.2.7"})

	// Values, the TTL and the type change, in both directions between an address and an alias.
	s.inOneWrite(func() {
		slower := lb("2001:db8::3")
		slower.Annotations["portico.dev/ttl"] = "900"
		s.Put(s.ingress("web", "192.0.2.4", "192.0.2.5"), slower, s.ingress("alias", "192.0.2.6"), s.ingress("adopted", s.host("web")))
	}, answers{"web": "192.0.2.4 192.0.2.5", "lb": "2001:db8::3", "alias": "192.0.2.6", "adopted": "192.0.2.4 192.0.2.5"})

	s.inOneWrite(func() { s.Delete(lb(), s.claim("apex", "@"), s.ingress("adopted")) },
		answers{"web": "192.0.2.4 192.0.2.5", "lb": "", "@": "", "adopted": ""})
}

// oddNames has the names that users reported as never converging, or as too long for their marks.
func oddNames(s *stage) {
	longest := strings.Repeat(strings.Repeat("x", 63)+".", 3) + strings.Repeat("y", 60-len(s.domain))
	service := harness.LoadBalancer(s.name, "odd", strings.Join([]string{
		"APP." + s.domain + ".", "bücher." + s.domain, s.host("0"), s.host(longest), s.host(strings.Repeat("z", 64)), s.host(`a"; b`), s.host("<x>"),
	}, ", "), "192.0.2.1")
	service.Annotations["external-dns.kubernetes.io/ttl"] = "90"
	s.inOneWrite(func() {
		s.publish()
		s.Put(service, s.claim(strings.Repeat("long-name", 28), "long-object", "192.0.2.2"))
	}, answers{"app": "192.0.2.1", "xn--bcher-kva": "192.0.2.1", "0": "192.0.2.1", longest: "192.0.2.1", "long-object": "192.0.2.2"})
	s.problem(`a"; b`, "InvalidName")

	s.Delete(service)
	s.step(answers{"app": "", "0": "", longest: ""})
}

// aliases holds whether a backend stores a CNAME or flattens it, since a client gets the same addresses.
func aliases(s *stage) {
	s.publish()
	s.Put(s.ingress("lb", "192.0.2.1"), s.ingress("app", "192.0.2.9"), s.ingress("loop", s.host("loop")))
	s.step(answers{"app": "192.0.2.9", "loop": ""})
	s.problem("loop", "AliasLoop")

	s.Put(s.ingress("app", s.host("lb")))
	s.step(answers{"app": "192.0.2.1"})
	s.Put(s.ingress("lb", "192.0.2.2"))
	s.step(answers{"app": "192.0.2.2"})
	s.Put(s.ingress("app", "192.0.2.8"))
	s.step(answers{"app": "192.0.2.8"})
}

func wildcards(s *stage) {
	wild := s.claim("wild", "*.apps", "192.0.2.1")
	s.inOneWrite(func() {
		s.publish()
		s.Put(wild, s.ingress("plain", "192.0.2.2"))
	}, answers{"plain": "192.0.2.2"})
	for _, r := range s.rigs {
		if r.wildcards {
			harness.WaitA(s, r.address, s.host("any.apps"), "192.0.2.1")
		} else {
			s.WaitProblem(s.target(r), s.host("*.apps"), "Unsupported")
		}
	}
	s.Delete(wild)
	s.step(answers{"any.apps": "", "plain": "192.0.2.2"})
}

// namesBelowAWildcard leaves out the firewalls and home devices, whose resolvers have other rules for wildcards.
func namesBelowAWildcard(s *stage) {
	s.rigs = slices.DeleteFunc(s.rigs, func(r rig) bool { return r.ledger || harness.Target("", "", r.backend).Spec.Router != nil })
	deep := s.claim("deep", "api.wiki.apps", "192.0.2.2")
	s.inOneWrite(func() {
		s.publish()
		s.Put(s.claim("wild", "*.apps", "192.0.2.1"), deep, s.claim("other/pay", "pay.apps", "192.0.2.66"))
	}, answers{"api.wiki.apps": "192.0.2.2", "wiki.apps": "192.0.2.1", "pay.apps": "192.0.2.1"})
	s.problem("pay.apps", "WildcardHeld")

	s.Put(s.claim("wild", "*.apps", "192.0.2.3"))
	s.step(answers{"wiki.apps": "192.0.2.3"})
	s.Delete(deep)
	s.step(answers{"api.wiki.apps": "192.0.2.3", "wiki.apps": "192.0.2.3"})
}

func driftIsRepaired(s *stage) {
	s.rigs = slices.DeleteFunc(s.rigs, func(r rig) bool { return r.ledger }) // See editByHandIsForeign.
	s.publish()
	s.Put(s.ingress("app", "192.0.2.1"))
	s.step(answers{"app": "192.0.2.1"})
	s.operator.Kill()
	s.explained("app", "answers A 192.0.2.1, as it should")
	s.byHand("app", "192.0.2.66")
	s.explained("app", "should answer A 192.0.2.1, and answers A 192.0.2.66")
	for _, plan := range harness.Plan(s, s.Flags()...) {
		if len(plan.Changes) != 1 || plan.Changes[0].Action != "update" {
			s.Fatalf("the plan misses the drift: %+v", plan)
		}
	}
	s.operator.Start()
	s.step(answers{"app": "192.0.2.1"})
	s.byHand("app", "192.0.2.67")
	s.step(answers{"app": "192.0.2.1"})
}

func nameStaysWithItsNamespace(s *stage) {
	s.publish()
	rival := s.claim("other/rival", "app")
	s.Put(rival, s.ingress("app", "192.0.2.1"))
	s.step(answers{"app": "192.0.2.1"})

	s.Put(s.claim("other/rival", "app", "192.0.2.9"), s.claim("second", "app", "192.0.2.2"))
	s.problem("app", "NameHeld")
	s.WaitEvent(rival, "NameHeld", s.host("app"))
	s.restart(func() {}) // The rival is the oldest claim.
	s.step(answers{"app": "192.0.2.1 192.0.2.2"})

	s.Delete(s.ingress("app"))
	s.step(answers{"app": "192.0.2.2"})
	s.Delete(s.claim("second", "app"))
	s.condition("DeletionsHeld=True", "1 of")
	s.step(answers{"app": "192.0.2.2"})
	s.approve("app")
	s.step(answers{"app": "192.0.2.9"})
}
