//go:build integration

// Package sources_test runs the operator on each kind of source, against a real API server and under the generated RBAC.
// No controller runs there, so the tests write statuses and EndpointSlices themselves.
package sources_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestMain(m *testing.M) { harness.Main(m) }

// sandbox gives each test a domain, a namespace and a user of its own.
type sandbox struct {
	*harness.Sandbox

	namespace, domain string
	// proxy stands between the operator, which is that user, and the API server.
	proxy *cluster.Proxy
}

func TestSources(t *testing.T) {
	running := cluster.Start(t)
	for _, test := range []struct {
		name string
		run  func(*sandbox)
	}{
		// These three need a cluster without the Gateway API.
		{"failed-discovery", failedDiscovery},
		{"older-versions", olderVersions},
		{"late-and-deleted-crd", lateAndDeletedCRD},

		{"split-gateways", splitGateways},
		{"every-route-kind", everyRouteKind},
		{"gateway-trouble", gatewayTrouble},
		{"gateways-forbidden", gatewaysForbidden},
		{"node-ports", nodePorts},
		{"headless", headless},
		{"name-template", nameTemplate},
		{"dns-endpoints", dnsEndpoints},
		{"ingress-controller", ingressController},
		{"deleted-gateway-crd", deletedGatewayCRD},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := &sandbox{Sandbox: harness.NewSandbox(t, running), namespace: test.name, domain: test.name + ".home.example"}
			user, _ := s.User(t, s.namespace)
			s.proxy = cluster.NewProxy(t, user)
			s.grant()
			test.run(s)
		})
	}
}

// grant gives the test's user the chart's default rights, less those on some resources.
func (s *sandbox) grant(withheld ...string) {
	s.Helper()
	harness.Must(s, s.Grant(s.Context(), s.namespace, []string{"dns"}, withheld...))
}

func (s *sandbox) operate() *harness.Operator {
	s.Helper()
	return s.Operate("--kubeconfig", s.proxy.Kubeconfig, "--parts", "dns")
}

func (s *sandbox) host(label string) string { return label + "." + s.domain }

// target makes a DNSTarget that sees the test's namespace alone. Its deletionLimit is 0, so every inferred removal is held.
func (s *sandbox) target(name string, backend harness.Backend, edits ...func(*v1alpha1.DNSTargetSpec)) {
	s.Helper()
	target := harness.Target(name, s.domain, backend)
	target.Spec.DeletionLimit = new(int32(0))
	target.Spec.Select = &v1alpha1.Selection{
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"kubernetes.io/metadata.name": s.namespace}},
	}
	for _, edit := range edits {
		edit(&target.Spec)
	}
	s.Put(target)
}

func unlimited(spec *v1alpha1.DNSTargetSpec) { spec.DeletionLimit = new(int32(1000)) }

func (s *sandbox) expand(manifest string) []byte {
	return []byte(strings.NewReplacer("$NAMESPACE", s.namespace, "$DOMAIN", s.domain).Replace(manifest))
}

// apply stores manifests, with their statuses.
func (s *sandbox) apply(manifests ...string) {
	s.Helper()
	path := filepath.Join(s.TempDir(), "objects.yaml")
	harness.Must(s, os.WriteFile(path, s.expand(strings.Join(manifests, "\n---\n")), 0o600))
	harness.Must(s, s.Apply(s.Context(), path))
}

func (s *sandbox) object(manifest string) client.Object {
	s.Helper()
	object := &unstructured.Unstructured{}
	harness.Must(s, yaml.Unmarshal(s.expand(manifest), object))
	return object
}

// wait waits until the built-in server gives exactly these values.
func (s *sandbox) wait(label, recordType string, want ...string) {
	s.Helper()
	program.Eventually(s, func() error { return harness.Answers(s.DNS, s.host(label), recordType, want...) })
}

// still demands that the built-in server gives these addresses now.
func (s *sandbox) still(label string, want ...string) {
	s.Helper()
	harness.Must(s, harness.Answers(s.DNS, s.host(label), "A", want...))
}

func (s *sandbox) waitHeld(count int32) {
	s.Helper()
	s.WaitStatus("lan", func(status *v1alpha1.DNSTargetStatus) bool {
		return status.HeldRemovals != nil && status.HeldRemovals.Count == count
	})
}
