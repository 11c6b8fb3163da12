//go:build integration

package policy_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/policy/plan"
	"github.com/portico-k8s/portico/internal/policy/read"
	"github.com/portico-k8s/portico/test/fixtures/harness"
)

var seed = flag.Uint64("seed", 1, "seed of the differential test")

const (
	policies        = 4
	objectsEach     = 125
	namespaceCount  = 24
	tenantLabel     = "tenant"
	parallelClients = 8
)

// trial is one object, and both verdicts on it.
type trial struct {
	section plan.Section
	object  client.Object
	caught  bool
	answer  error
}

// differential sends generated objects under generated policies. The audit must catch exactly those that admission refuses.
func differential(s *sandbox) {
	g := generator{rand.New(rand.NewPCG(*seed, 0))}
	namespaces := s.differentialNamespaces()
	s.Put(s.object("trial-status", balancer))
	type tally struct{ admitted, refused, invalid int }
	tallies := map[string]tally{}
	for range policies {
		source := &v1alpha1.ExposurePolicy{ObjectMeta: metav1.ObjectMeta{Name: s.name}, Spec: v1alpha1.ExposurePolicySpec{
			ExternalIPs: g.ranges(), LoadBalancerIPs: g.ranges(),
			LoadBalancerStatus:  &v1alpha1.StatusRanges{AddressRanges: *g.ranges(), AllowDomains: []string{"LB.example.", pick(g, "example", "a.test")}},
			RestrictedEndpoints: &v1alpha1.RestrictedEndpoints{Networks: g.networks(3, 2, 0)},
			ProtectedNamespaces: slices.DeleteFunc(slices.Clone(namespaces), func(string) bool { return g.IntN(2) == 0 }),
			LimitSecretReferences: &v1alpha1.LimitSecretReferences{
				NamespaceSelector: pick(g, nil, &metav1.LabelSelector{MatchLabels: map[string]string{tenantLabel: "true"}}),
			},
		}}
		s.apply(source)
		s.waitPolicy("Ready=True")
		policy, err := plan.Parse(source)
		harness.Must(s, err)

		trials := s.trials(g, namespaces)
		s.judge(policy, trials)
		for _, trial := range trials {
			key := fmt.Sprintf("%s %T", trial.section, trial.object)
			count := tallies[key]
			switch {
			case apierrors.IsInvalid(trial.answer) && !isDenial(trial.answer):
				count.invalid++
			case trial.answer == nil && !trial.caught:
				count.admitted++
			case trial.caught && s.refusal(trial.answer, "("+string(trial.section)+")") == nil:
				count.refused++
			default:
				object, _ := json.Marshal(trial.object)
				s.Fatalf("seed %d: the audit says caught=%t and admission says %v\nobject: %s\npolicy: %+v", *seed, trial.caught, trial.answer, object, policy)
			}
			tallies[key] = count
		}
	}
	for key, count := range tallies {
		s.Logf("%s: %+v", key, count)
		if fifth := (count.admitted + count.refused + count.invalid) / 5; min(count.admitted, count.refused) < fifth {
			s.Errorf("%s: each verdict must be a fifth of all at least", key)
		}
	}
}

// differentialNamespaces returns names, of which the first two are a tenant's and the first three have ServiceAccounts.
func (s *sandbox) differentialNamespaces() (names []string) {
	for i := range namespaceCount {
		name := fmt.Sprint(s.name, "-", i)
		names = append(names, name)
		s.Put(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{tenantLabel: fmt.Sprint(i < 2)}}})
	}
	for _, namespace := range append(names[:3:3], metav1.NamespaceSystem) {
		for name, lists := range map[string]string{
			"default": "secrets: [{name: both}, {name: mountable}]\nimagePullSecrets: [{name: both}, {name: pullable}]",
			"builder": "secrets: [{name: both}, {name: pullable}]\nimagePullSecrets: [{name: both}]",
			"bare":    "",
		} {
			object := s.object(name, account+lists)
			object.SetNamespace(namespace)
			s.Put(object)
		}
	}
	return names
}

func (s *sandbox) trials(g generator, namespaces []string) (trials []*trial) {
	add := func(section plan.Section, namespace, name string, object client.Object) {
		object.SetNamespace(namespace)
		object.SetName(name)
		trials = append(trials, &trial{section: section, object: object})
	}
	for range objectsEach {
		add(plan.ExternalIPs, s.name, "trial", g.service(plan.ExternalIPs))
		add(plan.LoadBalancerIPs, s.name, "trial", g.service(plan.LoadBalancerIPs))
		add(plan.LoadBalancerStatus, s.name, "trial-status", g.service(plan.LoadBalancerStatus))
		add(plan.RestrictedEndpoints, s.name, "trial", g.endpoints())
		add(plan.RestrictedEndpoints, s.name, "trial", g.slice())
		add(plan.LimitSecretReferences, pick(g, namespaces[0], namespaces[1], pick(g, namespaces[2], metav1.NamespaceSystem)), "trial", g.pod())
	}
	for _, name := range namespaces {
		add(plan.ProtectedNamespaces, "", name, &corev1.Namespace{})
	}
	return trials
}

func (s *sandbox) judge(policy *plan.Policy, trials []*trial) {
	connected, err := kube.Connect(s.Config, "")
	harness.Must(s, err)
	snapshot := read.List(s.Context(), store.OfCluster(connected), nil, policy)
	var sending errgroup.Group
	sending.SetLimit(parallelClients)
	for _, trial := range trials {
		if trial.section == plan.ProtectedNamespaces {
			trial.caught = slices.Contains(policy.Protected, trial.object.GetName())
		} else {
			subject := plan.Reduce(trial.object)
			snapshot[subject.Ref.Kind] = plan.NewListing(subject)
			trial.caught = slices.ContainsFunc(policy.Audit(snapshot).Violations, func(v plan.Violation) bool { return v.Object == subject.Ref })
		}
		sending.Go(func() error {
			switch sent := trial.object.DeepCopyObject().(client.Object); trial.section {
			case plan.ProtectedNamespaces:
				trial.answer = s.user.Delete(s.Context(), sent, client.DryRunAll)
			case plan.LoadBalancerStatus:
				trial.answer = s.user.Status().Update(s.Context(), sent, client.DryRunAll)
			default:
				trial.answer = s.user.Create(s.Context(), sent, client.DryRunAll)
			}
			return nil
		})
	}
	harness.Must(s, sending.Wait())
}

// isDenial tells an error in a policy's expression, which also has the status Invalid, from an invalid object.
func isDenial(err error) bool { return strings.Contains(err.Error(), "ValidatingAdmissionPolicy") }
