//go:build integration

package scenarios_test

import (
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

type spec = v1alpha1.DNSTargetSpec

// The values of --resync.
const (
	never = "1h"
	often = "2s"
)

// No backend skips a scenario. One that cannot store something must say so instead.
var scenarios = map[string][]struct {
	name, resync string
	run          func(*stage)
}{
	"records": {
		{"lifecycle", often, lifecycle},
		{"one-write", never, everyChangeTakesOneWrite},
		{"odd-names", never, oddNames},
		{"aliases", never, aliases},
		{"wildcards", never, wildcards},
		{"below-wildcards", never, namesBelowAWildcard},
		{"drift", often, driftIsRepaired},
		{"namespaces", never, nameStaysWithItsNamespace},
	},
	"ownership": {
		{"foreign", never, foreignRecordsStay},
		{"ledger", never, editByHandIsForeign},
		{"other-owner", never, otherOwners},
		{"adoption", never, adoptionInPlace},
		{"unknown", never, unknownIsNotEmpty},
		{"stale", never, lostAddressKeepsItsRecord},
		{"held", never, massRemovalsAreHeld},
		{"policies", never, policies},
	},
}

func foreignRecordsStay(s *stage) {
	s.byHand("nas", "192.0.2.9")
	s.byHand("same", "192.0.2.8")
	s.publish(func(spec *spec) { spec.DeletionPolicy = v1alpha1.DeletionPolicyDelete })
	s.Put(s.ingress("nas", "192.0.2.1"), s.ingress("same", "192.0.2.8"), s.ingress("app", "192.0.2.2"))
	s.step(answers{"nas": "192.0.2.9", "same": "192.0.2.8", "app": "192.0.2.2"})
	s.problem("nas", "ForeignRecord")
	s.problem("same", "ForeignRecord")

	s.Delete(s.ingress("nas"), s.ingress("same"))
	s.step(answers{"nas": "192.0.2.9", "same": "192.0.2.8"})
	s.deleteTargets()
	s.step(answers{"nas": "192.0.2.9", "same": "192.0.2.8", "app": ""})
}

func otherOwners(s *stage) {
	s.publish(func(spec *spec) { spec.Owner = "old-cluster" })
	s.Put(s.ingress("app", "192.0.2.1"), s.ingress("left", "192.0.2.2"))
	s.step(answers{"app": "192.0.2.1", "left": "192.0.2.2"})
	s.deleteTargets()

	// The old cluster's operator might see these changes before it sees that its targets are gone.
	s.operator.Kill()
	s.Put(s.ingress("app", "192.0.2.3"))
	s.Delete(s.ingress("left"))
	s.operator.Start()
	s.publish(func(spec *spec) { spec.DeletionLimit = new(int32(100)) })
	s.problem("app", "OwnedByOther")
	s.step(answers{"app": "192.0.2.1", "left": "192.0.2.2"})

	s.edit(func(spec *spec) { spec.Adopt = &v1alpha1.Adoption{Owners: []v1alpha1.Owner{"old-cluster"}} })
	s.condition("DeletionsHeld=True", "1 of")
	s.step(answers{"app": "192.0.2.3", "left": "192.0.2.2"})
}

func unknownIsNotEmpty(s *stage) {
	s.publish(func(spec *spec) { spec.DeletionLimit = new(int32(100)) })
	service := func(label, address string) *corev1.Service {
		return harness.LoadBalancer(s.name, label, s.host(label), address)
	}
	s.Put(s.ingress("web", "192.0.2.1"), s.ingress("gone", "192.0.2.2"), s.ingress("shared", "192.0.2.3"), service("shared", "192.0.2.4"),
		service("lb", "192.0.2.5"))
	s.step(answers{"web": "192.0.2.1", "gone": "192.0.2.2", "shared": "192.0.2.3 192.0.2.4", "lb": "192.0.2.5"})

	s.restart(func() {
		s.proxy.Break("ingresses", true)
		s.Delete(s.ingress("gone"))
		s.Put(service("lb", "192.0.2.6"), service("new", "192.0.2.7"))
	})
	s.condition("SourcesReadable=False", "ingresses")
	want := answers{"web": "192.0.2.1", "gone": "192.0.2.2", "shared": "192.0.2.3 192.0.2.4", "lb": "192.0.2.6", "new": "192.0.2.7"}
	program.Eventually(s, func() error { return s.check(want) })

	s.proxy.Break("ingresses", false)
	want["gone"] = ""
	s.step(want)
}

func lostAddressKeepsItsRecord(s *stage) {
	s.publish(func(spec *spec) { spec.DeletionLimit = new(int32(100)) })
	s.Put(s.ingress("app", "192.0.2.1"))
	s.step(answers{"app": "192.0.2.1"})
	s.withoutWrites(func() {
		s.Put(s.ingress("app"))
		s.problem("app", "Stale")
		s.restart(func() {})
		s.step(answers{"app": "192.0.2.1"})
		s.problem("app", "Stale")
	})
	s.Put(s.ingress("app", "192.0.2.2"))
	s.step(answers{"app": "192.0.2.2"})
	s.edit(func(spec *spec) { spec.StaleAfter = harness.Duration(time.Second) })
	s.Put(s.ingress("app"))
	s.step(answers{"app": ""})
}

func massRemovalsAreHeld(s *stage) {
	label := func(value string) {
		s.Put(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.name, Labels: map[string]string{"dns": value}}})
	}
	label("yes")
	s.publish(func(spec *spec) {
		spec.DeleteAfter = harness.Duration(time.Hour)
		spec.Select = &v1alpha1.Selection{NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"dns": "yes"}}}
	})
	for i := range 12 {
		s.Put(s.ingress(fmt.Sprint("app", i), "192.0.2.1"))
	}
	s.names(12)

	for i := range 7 { // A prune: seen, but more than five.
		s.Delete(s.ingress(fmt.Sprint("app", i)))
	}
	s.condition("DeletionsHeld=True", "7 of")
	s.step(answers{"app0": "192.0.2.1", "app6": "192.0.2.1"})
	s.approve("app6")
	s.step(answers{"app0": "", "app6": "", "app7": "192.0.2.1"})
	s.edit(func(spec *spec) { spec.DeleteAfter = harness.Duration(0) })
	s.names(5)                                        // The marks go after the records.
	s.restart(func() { s.Delete(s.ingress("app7")) }) // Unseen, but within the limit.
	s.step(answers{"app7": "", "app8": "192.0.2.1"})

	label("no")
	s.condition("DeletionsHeld=True", "4 of")
	s.restart(func() {})
	s.step(answers{"app8": "192.0.2.1", "app11": "192.0.2.1"})
	s.approve("app8")
	s.step(answers{"app8": "", "app11": ""})
	s.condition("DeletionsHeld=False")
}

func policies(s *stage) {
	s.withoutWrites(func() {
		s.publish(func(spec *spec) { spec.DryRun, spec.Domains = true, []string{s.host("a"), s.host("b")} })
		s.Put(s.claim("one", "one.a", "192.0.2.1"), s.claim("two", "two.a", "192.0.2.2"), s.claim("three", "x.b", "192.0.2.3"),
			s.claim("out", "out", "192.0.2.4"))
		for _, r := range s.rigs {
			s.WaitStatus(s.target(r), func(status *v1alpha1.DNSTargetStatus) bool { return status.PendingChanges == 3 && status.Names == 0 })
		}
	})
	s.edit(func(spec *spec) { spec.DryRun, spec.Policy = false, v1alpha1.PolicyUpsertOnly })
	s.names(3)

	s.Delete(s.claim("one", ""))
	s.Put(s.claim("two", "two.a", "192.0.2.5"))
	s.step(answers{"one.a": "192.0.2.1", "two.a": "192.0.2.5"})

	s.edit(func(spec *spec) {
		spec.Policy, spec.DeleteAfter, spec.Domains = v1alpha1.PolicySync, harness.Duration(time.Hour), spec.Domains[:1]
	})
	s.problem("x.b", "DomainDropped")
	s.step(answers{"one.a": "192.0.2.1", "x.b": "192.0.2.3"})

	s.edit(func(spec *spec) { spec.DeleteAfter = harness.Duration(0) })
	s.step(answers{"one.a": "", "x.b": "192.0.2.3"})
	s.deleteTargets()
	s.step(answers{"two.a": "192.0.2.5", "x.b": "192.0.2.3"})
}

func adoptionInPlace(s *stage) {
	s.byHand("same", "192.0.2.1")
	s.byHand("differs", "192.0.2.2")
	s.Put(s.ingress("same", "192.0.2.1"), s.ingress("differs", "192.0.2.3"))
	s.publish()
	s.step(answers{"same": "192.0.2.1"})

	stop := harness.Throughout(func() error {
		var failures []error
		for _, r := range s.rigs {
			if err := harness.Answers(r.address, s.host("same"), "A", "192.0.2.1"); !r.restarts || harness.IsWrongAnswer(err) {
				failures = append(failures, err)
			}
		}
		return errors.Join(failures...)
	})
	s.edit(func(spec *spec) { spec.Adopt = &v1alpha1.Adoption{Unmarked: v1alpha1.AdoptUnmarkedIfIdentical} })
	s.names(1)
	s.step(answers{"same": "192.0.2.1", "differs": "192.0.2.2"})
	harness.Must(s, stop())

	s.Put(s.ingress("same", "192.0.2.4"))
	s.step(answers{"same": "192.0.2.4"})
}
