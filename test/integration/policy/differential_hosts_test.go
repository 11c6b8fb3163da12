//go:build integration

package policy_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/policy/plan"
	"github.com/portico-k8s/portico/test/fixtures/harness"
)

const objectsOfEachKind = 16

// differentialHosts gives doctor, as files, the objects that it sends to the API server. Both must refuse the same.
func differentialHosts(s *sandbox) {
	g := generator{rand.New(rand.NewPCG(*seed, 1))}
	s.installHostKinds()
	var names []string
	var namespaces []client.Object
	for i := range 4 {
		names = append(names, fmt.Sprint(s.name, "-", i))
		namespaces = append(namespaces, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: names[i], Labels: map[string]string{tenantLabel: fmt.Sprint(i < 2)}}})
	}
	s.Put(namespaces...)
	verdicts := map[string]int{}
	for range policies {
		policy := s.policy("{}")
		g.reserve(&policy.Spec, names)
		s.apply(policy)
		s.waitPolicy("Ready=True")
		trials := g.hostTrials(names)
		var sending errgroup.Group
		sending.SetLimit(parallelClients)
		files := append(slices.Clone(namespaces), &v1alpha1.ExposurePolicy{ObjectMeta: metav1.ObjectMeta{Name: s.name}, Spec: policy.Spec})
		for _, trial := range trials {
			files = append(files, trial.object)
			sending.Go(func() error {
				trial.answer = s.user.Create(s.Context(), trial.object.DeepCopyObject().(client.Object), client.DryRunAll)
				return nil
			})
		}
		harness.Must(s, sending.Wait())
		caught := s.violationsIn(files)
		for _, trial := range trials {
			cause := caught[trial.object.GetName()]
			switch {
			case apierrors.IsInvalid(trial.answer) && !isDenial(trial.answer):
			case trial.answer == nil && cause == "", cause != "" && s.refusal(trial.answer, "("+string(trial.section)+")") == nil:
				verdicts[fmt.Sprint(trial.section, " ", trial.object.GetObjectKind().GroupVersionKind().GroupKind(), " refused=", cause != "")]++
			default:
				sent, _ := json.Marshal(trial.object)
				s.Fatalf("seed %d: doctor says %q and admission says %v\nobject: %s\npolicy: %+v", *seed, cause, trial.answer, sent, policy.Spec)
			}
		}
	}
	s.Log(verdicts)
	if len(verdicts) != 2*(len(plan.HostKinds)+1) {
		s.Error("each kind must be admitted and refused")
	}
}

func (g generator) hostTrials(namespaces []string) (trials []*trial) {
	add := func(section plan.Section, generated client.Object) {
		generated.SetNamespace(pick(g, namespaces...))
		generated.SetName(fmt.Sprint("trial-", len(trials)))
		trials = append(trials, &trial{section: section, object: generated})
	}
	for range objectsOfEachKind {
		for _, kind := range append(plan.KindsWithHosts(), object.Ingress, "IngressRoute") {
			add(plan.Hosts, g.withHosts(kind))
		}
		add(plan.ServiceTypes, g.typedService())
	}
	return trials
}

// violationsIn returns the causes of doctor's PolicyViolated, by the object's name.
func (s *sandbox) violationsIn(objects []client.Object) map[string]string {
	var text strings.Builder
	for _, one := range objects {
		kind, err := s.Client.GroupVersionKindFor(one)
		harness.Must(s, err)
		one.GetObjectKind().SetGroupVersionKind(kind)
		document, err := json.Marshal(one)
		harness.Must(s, err)
		fmt.Fprintf(&text, "---\n%s\n", document)
	}
	path := filepath.Join(s.TempDir(), "objects.yaml")
	harness.Must(s, os.WriteFile(path, []byte(text.String()), 0o600))
	var report doctor.Report
	harness.Must(s, json.Unmarshal([]byte(s.Command("doctor", "-f", path, "-o", "json").Stdout), &report))
	causes := map[string]string{}
	for _, finding := range report.Findings {
		if finding.Code == doctor.PolicyViolated {
			causes[finding.Object[strings.LastIndex(finding.Object, "/")+1:]] = finding.Cause
		}
	}
	return causes
}
