package plan_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/policy/plan"
)

func parse(t *testing.T, spec string) (*plan.Policy, error) {
	t.Helper()
	source := &v1alpha1.ExposurePolicy{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
	if err := yaml.UnmarshalStrict([]byte(spec), &source.Spec); err != nil {
		t.Fatal(err)
	}
	return plan.Parse(source)
}

func mustParse(t *testing.T, spec string) *plan.Policy {
	t.Helper()
	policy, err := parse(t, spec)
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func snapshot(policy *plan.Policy, objects ...runtime.Object) plan.Snapshot {
	result := plan.Snapshot{}
	for _, kind := range policy.Kinds() {
		result[kind] = plan.NewListing()
	}
	for _, whole := range objects {
		subject := plan.Reduce(whole)
		result[subject.Ref.Kind].Subjects[subject.Ref] = subject
	}
	return result
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "shop", Name: name} }

func wantCaught(t *testing.T, report plan.Report, want ...string) {
	t.Helper()
	var got []string
	for _, violation := range report.Violations {
		got = append(got, violation.Object.Name)
	}
	if !slices.Equal(got, want) {
		t.Errorf("caught %q, want %q: %+v", got, want, report)
	}
}

func TestAddresses(t *testing.T) {
	const spec = `externalIPs: {allow: [192.0.2.0/24, "::/0"], deny: [192.0.2.1/32]}`
	for _, test := range []struct{ spec, address, want string }{
		{spec, "192.0.2.2", ""},
		{spec, "2001:DB8:0:0::1", ""},
		{spec, "192.0.2.1", "denied network"},
		{spec, "198.51.100.1", "no allowed network"},
		{spec, "192.0.2.002", "standard form"},
		{spec, "::ffff:192.0.2.1", "standard form"},
		{spec, "fe80::1%eth0", "standard form"},
		{`externalIPs: {}`, "192.0.2.2", "no allowed network"},
		{`externalIPs: {deny: [192.0.2.1/32]}`, "192.0.2.2", "no allowed network"},
		{`loadBalancerIPs: {}`, "192.0.2.2", ""},
	} {
		policy := mustParse(t, test.spec)
		service := &corev1.Service{ObjectMeta: named("web"), Spec: corev1.ServiceSpec{ExternalIPs: []string{test.address}}}
		got := policy.Audit(snapshot(policy, service)).Violations
		if (test.want == "") != (len(got) == 0) || !strings.Contains(fmt.Sprint(got), test.want) {
			t.Errorf("%s under %s gave %v, want %q", test.address, test.spec, got, test.want)
		}
	}
}

func TestALabelDoesNotHideHandWrittenEndpoints(t *testing.T) {
	slice := func(service, manager string) runtime.Object {
		slice := &discoveryv1.EndpointSlice{
			ObjectMeta: named(service + "-by-" + manager), Endpoints: []discoveryv1.Endpoint{{Addresses: []string{"10.244.0.5"}}},
		}
		slice.Labels = map[string]string{discoveryv1.LabelServiceName: service, discoveryv1.LabelManagedBy: manager}
		return slice
	}
	const controller = "endpointslice-controller.k8s.io"
	policy := mustParse(t, `restrictedEndpoints: {networks: [10.244.0.0/16]}`)
	wantCaught(t, policy.Audit(snapshot(policy,
		&corev1.Service{ObjectMeta: named("selecting"), Spec: corev1.ServiceSpec{Selector: map[string]string{"app": "web"}}},
		&corev1.Service{ObjectMeta: named("plain")},
		slice("selecting", controller), slice("selecting", "hand"), slice("plain", controller), slice("deleted", controller),
	)), "plain-by-"+controller, "selecting-by-hand")
}

func TestSecrets(t *testing.T) {
	pod := func(namespace, name, mounted, pulled string) runtime.Object {
		return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: corev1.PodSpec{
			Volumes:          []corev1.Volume{{VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: mounted}}}},
			ImagePullSecrets: []corev1.LocalObjectReference{{Name: pulled}},
		}}
	}
	objects := []runtime.Object{
		&corev1.ServiceAccount{
			ObjectMeta: named("default"), Secrets: []corev1.ObjectReference{{Name: "key"}}, ImagePullSecrets: []corev1.LocalObjectReference{{Name: "registry"}},
		},
		pod("shop", "listed", "key", "registry"), pod("shop", "mounts-pull-secret", "registry", ""), pod("shop", "pulls-with-key", "", "key"),
		pod("kube-system", "add-on", "other", ""), pod("unlisted", "no-account", "key", ""),
	}
	everywhere := mustParse(t, `limitSecretReferences: {}`)
	wantCaught(t, everywhere.Audit(snapshot(everywhere, objects...)), "mounts-pull-secret", "pulls-with-key", "no-account")

	labelled := mustParse(t, `limitSecretReferences: {namespaceSelector: {matchLabels: {tenant: "yes"}}}`)
	report := labelled.Audit(snapshot(labelled, append(objects,
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "kube-system"}})...))
	wantCaught(t, report)
	if len(report.Gaps) != 1 || !strings.Contains(report.Gaps[0].String(), "Namespace unlisted") {
		t.Errorf("got the gaps %v, want one for the missing Namespace", report.Gaps)
	}
}

func TestAnUnknownKindIsAGap(t *testing.T) {
	policy := mustParse(t, `{externalIPs: {}, restrictedEndpoints: {networks: [10.0.0.0/8]}, limitSecretReferences: {}}`)
	for _, kind := range policy.Kinds() {
		read := snapshot(policy)
		read[kind] = plan.Listing{Err: errors.New("forbidden")}
		if gaps := policy.Audit(read).Gaps; !strings.Contains(fmt.Sprint(gaps), "forbidden") {
			t.Errorf("%s could not be listed, and the gaps are %v", kind, gaps)
		}
		delete(read, kind)
		if len(policy.Audit(read).Gaps) == 0 {
			t.Errorf("%s was never read, and there is no gap", kind)
		}
	}
}

func TestKindsAreOnlyThoseNeeded(t *testing.T) {
	for spec, want := range map[string][]object.Kind{
		`protectedNamespaces: [ingress]`:                                    nil,
		`{externalIPs: {}, loadBalancerStatus: {}}`:                         {object.Service},
		`limitSecretReferences: {namespaceSelector: {}}`:                    {object.Pod, object.ServiceAccount},
		`limitSecretReferences: {namespaceSelector: {matchLabels: {a: b}}}`: {object.Namespace, object.Pod, object.ServiceAccount},
	} {
		if got := mustParse(t, spec).Kinds(); !slices.Equal(got, want) {
			t.Errorf("%s reads %v, want %v", spec, got, want)
		}
	}
}

func TestParseNamesEveryFault(t *testing.T) {
	_, err := parse(t, `{externalIPs: {allow: [192.0.2.1/24], deny: [nonsense]},
		limitSecretReferences: {namespaceSelector: {matchExpressions: [{key: a, operator: Near}]}}}`)
	for _, want := range []string{"spec.externalIPs.allow", "spec.externalIPs.deny", "namespaceSelector"} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want a fault in %s", err, want)
		}
	}
}
