//go:build integration

// Package scenarios_test holds the one table of scenarios that every backend passes. One real operator
// publishes to all of them at once, and each step ends with a real `portico plan` that must be empty.
package scenarios_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const zone = "home.example"

func TestMain(m *testing.M) { harness.Main(m) }

// Each group has a cluster and backends of its own, so that their waits overlap.
func TestEveryBackend(t *testing.T) {
	t.Parallel()
	for name, group := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			running := cluster.Start(t)
			rigs := startRigs(harness.NewSandbox(t, running))
			for _, scenario := range group {
				t.Run(scenario.name, func(t *testing.T) {
					s := &stage{Sandbox: harness.NewSandbox(t, running), name: scenario.name, domain: scenario.name + "." + zone}
					for _, start := range rigs {
						s.rigs = append(s.rigs, start(s.Sandbox))
					}
					s.proxy, s.metrics = cluster.NewProxy(t, s.Config), program.FreeAddress(t)
					// Reads on a timer cost CPU on every backend, so only a scenario that needs them asks for them.
					s.operator = s.Operate("--kubeconfig", s.proxy.Kubeconfig, "--metrics-listen", s.metrics, "--resync", scenario.resync)
					scenario.run(s)
				})
			}
		})
	}
}

// stage is one scenario's domain and namespace, on every backend.
type stage struct {
	*harness.Sandbox

	name, domain string
	// metrics is where the operator serves them.
	metrics  string
	rigs     []rig
	proxy    *cluster.Proxy
	operator *harness.Operator
}

func (s *stage) host(label string) string { return strings.TrimPrefix(label+"."+s.domain, "@.") }

func (s *stage) target(r rig) string { return r.name + "." + s.name }

// ingress is named for its label, and claims that label's host.
func (s *stage) ingress(label string, addresses ...string) client.Object {
	return harness.Ingress(s.name, label, s.host(label), addresses...)
}

// claim is an Ingress with another name than its host's. "other/x" is in another namespace.
func (s *stage) claim(name, label string, addresses ...string) client.Object {
	namespace := s.name
	if other, ok := strings.CutPrefix(name, "other/"); ok {
		namespace, name = s.name+"-other", other
	}
	return harness.Ingress(namespace, name, s.host(label), addresses...)
}

// publish makes one DNSTarget for each backend.
func (s *stage) publish(edits ...func(*v1alpha1.DNSTargetSpec)) {
	s.Helper()
	for _, r := range s.rigs {
		target := harness.Target(s.target(r), s.domain, r.backend)
		for _, edit := range edits {
			edit(&target.Spec)
		}
		s.Put(target)
	}
}

func (s *stage) edit(edit func(*v1alpha1.DNSTargetSpec)) {
	s.Helper()
	for _, r := range s.rigs {
		s.Edit(s.target(r), edit)
	}
}

func (s *stage) deleteTargets() {
	s.Helper()
	var targets []client.Object
	for _, r := range s.rigs {
		targets = append(targets, s.Target(s.target(r)))
	}
	s.Delete(targets...)
	for _, target := range targets {
		s.WaitGone(target)
	}
}

func (s *stage) byHand(label, address string) {
	s.Helper()
	for _, r := range s.rigs {
		r.byHand(s.host(label), address)
	}
}

// answers maps labels to their addresses, with spaces between.
type answers map[string]string

// step waits until every backend gives these answers, and has nothing more to do.
// It then asks again, so that an answer which was about to go does not pass for one that stays.
func (s *stage) step(want answers) {
	s.Helper()
	program.Eventually(s, func() error { return s.check(want) })
	program.Eventually(s, s.nothingPlanned)
	harness.Must(s, s.check(want))
}

// inOneWrite makes changes while the operator is down, so that it finds them all at once. Each backend must then
// get what was planned in a single write, after which a second plan is empty at the first attempt.
func (s *stage) inOneWrite(change func(), want answers) {
	s.Helper()
	s.operator.Kill()
	change()
	plans := harness.Plan(s, s.Flags()...)
	if len(plans) != len(s.rigs) {
		s.Fatalf("%d targets were planned, want %d", len(plans), len(s.rigs))
	}
	writtenOnce := func() error {
		metrics, err := harness.Scrape(s.metrics)
		if err != nil {
			return err
		}
		for _, plan := range plans {
			target := fmt.Sprintf("target=%q", plan.Name)
			names := metrics.Sum("portico_dns_changes_total", target)
			writes := metrics.Sum("portico_dns_backend_calls_total", target) - metrics.Sum("portico_dns_backend_calls_total", target, `call="read"`)
			if writes > 1 {
				s.Fatalf("%s took %v writes for the plan %+v", plan.Name, writes, plan)
			}
			if int(names) != len(plan.Changes) || writes != 1 {
				return fmt.Errorf("%s got %v names in %v writes, for the plan %+v", plan.Name, names, writes, plan)
			}
		}
		return nil
	}
	s.operator.Start()
	program.Eventually(s, writtenOnce)
	s.condition("BackendReachable=True")
	harness.Must(s, s.nothingPlanned())
	program.Eventually(s, func() error { return s.check(want) })
	harness.Must(s, writtenOnce())
}

func (s *stage) check(want answers) error {
	for _, r := range s.rigs {
		for label, addresses := range want {
			byType := map[string][]string{"A": nil, "AAAA": nil}
			for _, address := range strings.Fields(addresses) {
				recordType := map[bool]string{false: "A", true: "AAAA"}[strings.Contains(address, ":")]
				byType[recordType] = append(byType[recordType], address)
			}
			for recordType, values := range byType {
				if err := harness.Answers(r.address, s.host(label), recordType, values...); err != nil {
					return fmt.Errorf("%s: %w", r.name, err)
				}
			}
		}
	}
	return nil
}

// nothingPlanned allows only removals that wait on purpose, and the changes of a dry run.
func (s *stage) nothingPlanned() error {
	for _, plan := range harness.Plan(s, s.Flags()...) {
		target := s.Target(plan.Name)
		if target.Status.ObservedGeneration != target.Generation || len(plan.Unknown) > 0 {
			return fmt.Errorf("%s is not settled: %+v, %+v", plan.Name, target.Status, plan)
		}
		if target.Spec.DryRun {
			continue
		}
		if plan.Repair != "" || slices.ContainsFunc(plan.Changes, func(change harness.Change) bool {
			return change.State == "Pending" || (change.State == "Leaving" && target.Spec.DeleteAfter.Duration == 0)
		}) {
			return fmt.Errorf("the plan is not empty: %+v", plan)
		}
	}
	return nil
}

func (s *stage) problem(label string, reasons ...string) {
	s.Helper()
	for _, r := range s.rigs {
		s.WaitProblem(s.target(r), s.host(label), reasons...)
	}
}

func (s *stage) condition(want string, fragments ...string) {
	s.Helper()
	for _, r := range s.rigs {
		s.WaitCondition(s.target(r), want, fragments...)
	}
}

// approve accepts each target's held set, which must have this label's host.
func (s *stage) approve(label string) {
	s.Helper()
	for _, r := range s.rigs {
		s.Command("approve", s.target(r), "--yes").Want(s, 0, s.host(label))
	}
}

func (s *stage) names(count int32) {
	s.Helper()
	for _, r := range s.rigs {
		s.WaitStatus(s.target(r), func(status *v1alpha1.DNSTargetStatus) bool { return status.Names == count })
	}
}

// restart returns once the new process has made a pass over every target, which a new generation shows.
func (s *stage) restart(meanwhile func()) {
	s.Helper()
	s.operator.Kill()
	meanwhile()
	s.edit(func(spec *v1alpha1.DNSTargetSpec) { spec.Domains = append(spec.Domains, spec.Domains[0]) })
	s.operator.Start()
	s.condition("BackendReachable=True")
}

// withoutWrites demands that no backend is written to during act.
func (s *stage) withoutWrites(act func()) {
	s.Helper()
	before := make([]int, len(s.rigs))
	for i, r := range s.rigs {
		before[i] = r.writes()
	}
	act()
	for i, r := range s.rigs {
		if now := r.writes(); now != before[i] {
			s.Errorf("%s was written to", r.name)
		}
	}
}

// explained demands that `portico explain` says this of every backend. A stage's Ingresses have no paths, so the way is broken.
func (s *stage) explained(label, fragment string) {
	s.Helper()
	var fragments []string
	for _, r := range s.rigs {
		fragments = append(fragments, "DNSTarget/"+s.target(r)+" "+fragment)
	}
	s.Command("explain", s.host(label)).Want(s, 2, fragments...)
}
