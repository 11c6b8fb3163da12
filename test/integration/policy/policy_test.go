//go:build integration

// Package policy_test runs ExposurePolicies on a real API server, with the operator under its generated RBAC.
package policy_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/policy/admission"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestPolicy(t *testing.T) {
	t.Parallel()
	running := cluster.Start(t)
	shared := newSandbox(t, running, "shared")
	operator := shared.operate()
	for _, test := range []struct {
		name string
		run  func(*sandbox)
	}{
		{"audit", func(s *sandbox) { audit(s, operator) }}, // First, while the cluster is empty.
		{"plan", planCommand},
		{"invalid", invalid},
		{"refusals", refusals},
		{"old-violations", oldViolations},
		{"namespaces", protectedNamespaces},
		{"largest", largest},
		{"warn", warn},
		{"ready", readyMeansEnforced},
		{"drift", func(s *sandbox) { drift(s, operator) }},
		{"hosts", hosts},
		{"largest-hosts", largestHosts},
		{"differential", differential},
		{"differential-hosts", differentialHosts},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(newSandbox(t, running, test.name)) })
	}
}

// sandbox gives each test a name, which is also that of its namespace, its user and its policy.
type sandbox struct {
	*harness.Sandbox

	name string
	// user may write what a policy guards, and has no exemption.
	user     client.Client
	warnings *warnings
}

func newSandbox(t testing.TB, running *cluster.Cluster, name string) *sandbox {
	t.Helper()
	s := &sandbox{Sandbox: &harness.Sandbox{TB: t, Cluster: running}, name: name, warnings: &warnings{}}
	config, _ := s.User(t, name)
	config.WarningHandlerWithContext = s.warnings
	var err error
	s.user, err = client.New(config, client.Options{Scheme: s.Client.Scheme()})
	harness.Must(t, err)
	s.Put(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, &rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{Name: "writer"},
		Rules: []rbacv1.PolicyRule{{
			APIGroups: []string{"", "discovery.k8s.io"}, Verbs: []string{"get", "create", "update", "patch", "delete"},
			Resources: []string{"services", "services/status", "endpoints", "endpointslices", "pods", "pods/ephemeralcontainers", "namespaces"},
		}, {
			APIGroups: []string{"networking.k8s.io", "gateway.networking.k8s.io", "externaldns.k8s.io", "traefik.io", "networking.istio.io", "route.openshift.io"},
			Verbs:     []string{"get", "create", "update", "patch", "delete"}, Resources: []string{"*"},
		}},
	})
	s.bind(name, "writer")
	s.waitAccess(name, authorizationv1.ResourceAttributes{Verb: "create", Resource: "services"}, true)
	return s
}

func (s *sandbox) bind(user, role string) {
	s.Helper()
	s.Put(&rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: user + "-" + role},
		Subjects:   []rbacv1.Subject{{Kind: "User", Name: user}}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: role},
	})
}

func (s *sandbox) waitAccess(user string, access authorizationv1.ResourceAttributes, allowed bool) {
	s.Helper()
	program.Eventually(s, func() error {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: user, ResourceAttributes: &access}}
		harness.Must(s, s.Client.Create(s.Context(), review))
		if review.Status.Allowed != allowed {
			return fmt.Errorf("%s is not yet allowed=%t to %v", user, allowed, access)
		}
		return nil
	})
}

// operator runs the policy part behind a proxy.
type operator struct {
	*harness.Operator

	proxy   *cluster.Proxy
	metrics string
}

const operatorUser = "portico"

func (s *sandbox) operate() operator {
	s.Helper()
	s.grantOperator()
	config, _ := s.User(s, operatorUser)
	o := operator{proxy: cluster.NewProxy(s, config), metrics: program.FreeAddress(s)}
	o.Operator = s.Operate("--kubeconfig", o.proxy.Kubeconfig, "--parts", "policy", "--metrics-listen", o.metrics)
	return o
}

// grantOperator gives the operator the chart's rights, less those on some resources.
func (s *sandbox) grantOperator(withheld ...string) {
	s.Helper()
	harness.Must(s, s.Grant(s.Context(), operatorUser, []string{"policy"}, withheld...))
	s.waitAccess(operatorUser, authorizationv1.ResourceAttributes{Verb: "list", Group: "portico.dev", Resource: "exposurepolicies"}, true)
}

type warnings struct {
	mutex sync.Mutex
	texts []string
}

func (w *warnings) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.texts = append(w.texts, text)
}

func (w *warnings) take() string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	all := strings.Join(w.texts, "\n")
	w.texts = nil
	return all
}

func (s *sandbox) policy(spec string) *v1alpha1.ExposurePolicy {
	s.Helper()
	policy := &v1alpha1.ExposurePolicy{ObjectMeta: metav1.ObjectMeta{Name: s.name}}
	harness.Must(s, yaml.UnmarshalStrict([]byte(spec), &policy.Spec))
	return policy
}

// apply puts the test's policy in place until the test ends.
func (s *sandbox) apply(policy *v1alpha1.ExposurePolicy) {
	s.Helper()
	s.Put(policy)
	s.Cleanup(func() {
		harness.Must(s, client.IgnoreNotFound(s.Client.Delete(s.Lasting(), policy)))
		s.waitGenerated(0)
	})
}

func (s *sandbox) enforce(spec string) {
	s.Helper()
	s.apply(s.policy(spec))
	s.waitPolicy("Ready=True")
}

// waitPolicy waits for a condition of the present generation, written as for harness.HasCondition.
func (s *sandbox) waitPolicy(want string, fragments ...string) *v1alpha1.ExposurePolicy {
	s.Helper()
	var policy *v1alpha1.ExposurePolicy
	program.Eventually(s, func() error {
		policy = &v1alpha1.ExposurePolicy{}
		harness.Must(s, s.Client.Get(s.Context(), client.ObjectKey{Name: s.name}, policy))
		if policy.Status.ObservedGeneration != policy.Generation || !harness.HasCondition(policy.Status.Conditions, want, fragments...) {
			return fmt.Errorf("want %s %q at generation %d, have %+v", want, fragments, policy.Generation, policy.Status.Conditions)
		}
		return nil
	})
	return policy
}

// waitGenerated waits until the test's policy has this many admission policies and bindings in all.
func (s *sandbox) waitGenerated(want int) []admissionv1.ValidatingAdmissionPolicy {
	s.Helper()
	var policies admissionv1.ValidatingAdmissionPolicyList
	program.Eventually(s, func() error {
		var bindings admissionv1.ValidatingAdmissionPolicyBindingList
		ours := client.MatchingLabels{admission.PolicyLabel: s.name}
		harness.Must(s, s.Client.List(s.Lasting(), &policies, ours))
		harness.Must(s, s.Client.List(s.Lasting(), &bindings, ours))
		if got := len(policies.Items) + len(bindings.Items); got != want {
			return fmt.Errorf("there are %d generated objects, want %d", got, want)
		}
		return nil
	})
	return policies.Items
}

// Manifests that lack only a name. Each is the start of a YAML document.
const (
	service   = "apiVersion: v1\nkind: Service\n"
	endpoints = "apiVersion: v1\nkind: Endpoints\n"
	slice     = "apiVersion: discovery.k8s.io/v1\nkind: EndpointSlice\n"
	pod       = "apiVersion: v1\nkind: Pod\n"
	account   = "apiVersion: v1\nkind: ServiceAccount\n"
)

func (s *sandbox) object(name, manifest string) client.Object {
	s.Helper()
	object := &unstructured.Unstructured{}
	harness.Must(s, yaml.Unmarshal([]byte(manifest), object))
	object.SetNamespace(s.name)
	object.SetName(name)
	return object
}

func exposed(address string) string {
	return service + fmt.Sprintf("spec: {ports: [{port: 80}], externalIPs: [%q]}", address)
}

// try is the user's dry-run create.
func (s *sandbox) try(manifest string) error {
	return s.user.Create(s.Context(), s.object("trial", manifest), client.DryRunAll)
}

// tryPatch is the user's dry-run merge patch, which is written in YAML.
func (s *sandbox) tryPatch(object client.Object, subresource, patch string) error {
	s.Helper()
	body, err := yaml.YAMLToJSON([]byte(patch))
	harness.Must(s, err)
	return s.user.SubResource(subresource).Patch(s.Context(), object.DeepCopyObject().(client.Object),
		client.RawPatch(types.MergePatchType, body), client.DryRunAll)
}

// refusal returns nil if err is the refusal of the test's policy, with all the fragments.
func (s *sandbox) refusal(err error, fragments ...string) error {
	for _, fragment := range append(fragments, fmt.Sprintf("ExposurePolicy %q", s.name)) {
		if !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), fragment) {
			return fmt.Errorf("want a refusal with %q, got: %s", fragment, fmt.Sprint(err))
		}
	}
	return nil
}

func (s *sandbox) wantRefused(err error, fragments ...string) {
	s.Helper()
	if err := s.refusal(err, fragments...); err != nil {
		s.Error(err)
	}
}
