//go:build integration

package chart_test

import (
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/operator"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/cluster/assets"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/helm"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestOlderKubernetesIsRefused(t *testing.T) {
	t.Parallel()
	if !strings.HasPrefix(assets.Oldest, operator.OldestKubernetes+".") {
		t.Errorf("the operator runs from %s, and the tests from %s", operator.OldestKubernetes, assets.Oldest)
	}
	client, parent := helm.New(t, ""), umbrella(t, "")
	for version, supported := range map[string]bool{
		"v1.30.14": false, "v1.30.3-gke.100": false, "v1.9.0": false,
		"v1.31.0-eks-1": true, "v1.31.4-gke.100": true, "v1.31.4+k3s1": true,
	} {
		for _, args := range [][]string{{chart, anyImage, "--set=crds.install=false"}, {parent, "--set=Way_In.crds.install=false"}} {
			_, err := client.Try(append([]string{"template", "--kube-version", version}, args...)...)
			if (err == nil) != supported || (err != nil && !strings.Contains(err.Error(), ">="+operator.OldestKubernetes+".0-0")) {
				t.Errorf("%s on %s gave %v", args[0], version, err)
			}
		}
	}
}

func TestEachEndOfTheSupportedVersions(t *testing.T) {
	t.Parallel()
	for _, version := range []string{assets.Oldest, assets.Newest} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			// A server that believes it has a peer serves a new CRD five seconds late, for which Helm does not wait.
			s := newSandbox(t, cluster.StartWith(t, cluster.Options{Version: version, NoCRDs: true, APIServerFlags: []string{"--apiserver-count=2"}}))
			installEverything(s)
			everySectionRefuses(s)
			typeChecksPass(s, version)
			if version == assets.Newest {
				queriesHaveResults(s)
			}
		})
	}
}

func installEverything(s *sandbox) {
	flags := []string{"--create-namespace", "--set=dnsService.enabled=true,policy.noExternalIPs=true,grafanaDashboard.enabled=true"}
	for _, part := range operator.PartNames() {
		flags = append(flags, "--set=parts."+part+".enabled=true")
	}
	s.release(chart, flags...)
	for _, crd := range s.crds() {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(crd.Spec.Names.ListKind))
		program.Eventually(s, func() error { return s.Client.List(s.Context(), &list) })
	}
	harness.Must(s, s.Apply(s.Context(), "testdata/objects.yaml"))
	s.operate()
	container := s.operatorPod().Spec.Containers[0]
	for _, probe := range []*corev1.Probe{container.ReadinessProbe, container.LivenessProbe} {
		program.Eventually(s, func() error {
			_, err := harness.Fetch("http://" + s.http + probe.HTTPGet.Path)
			return err
		})
	}
	for _, want := range []struct {
		kind, name string
		ready      int
	}{
		{"DNSTarget", "lan", 1},
		{"ExposurePolicy", "all", 1},
		{"ExposurePolicy", "portico-no-external-ips", 1},
		{"Router", "firewall", 0},
		{"IngressController", "public", 0},
		{"ClusterDNS", "default", 0},
	} {
		series := fmt.Sprintf("portico_ready{kind=%q,name=%q} %d\n", want.kind, want.name, want.ready)
		program.Eventually(s, func() error {
			if page, err := harness.Scrape(s.http); !strings.Contains(string(page), series) {
				return fmt.Errorf("/metrics lacks %s(error: %w)", series, err)
			}
			return nil
		})
	}
}

// everySectionRefuses fails for a section of the CRD that it has no request for.
func everySectionRefuses(s *sandbox) {
	tenant := s.as("tenant")
	create := func(version, kind, rest string) func() error {
		return func() error {
			object := &unstructured.Unstructured{}
			text := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: trial, namespace: tenant}, %s}", version, kind, rest)
			harness.Must(s, yaml.Unmarshal([]byte(text), object))
			return tenant.Create(s.Context(), object, client.DryRunAll)
		}
	}
	requests := map[string]func() error{
		"hosts":                 create("networking.k8s.io/v1", "Ingress", "spec: {rules: [{host: www.shop.example}]}"),
		"serviceTypes":          create("v1", "Service", "spec: {type: ExternalName, externalName: elsewhere.example}"),
		"externalIPs":           create("v1", "Service", "spec: {ports: [{port: 80}], externalIPs: [192.0.2.1]}"),
		"loadBalancerIPs":       create("v1", "Service", "spec: {ports: [{port: 80}], type: LoadBalancer, loadBalancerIP: 198.51.100.1}"),
		"restrictedEndpoints":   create("v1", "Endpoints", "subsets: [{addresses: [{ip: 10.244.0.5}], ports: [{port: 80}]}]"),
		"limitSecretReferences": create("v1", "Pod", "spec: {containers: [{name: app, image: app, envFrom: [{secretRef: {name: key}}]}]}"),
		"loadBalancerStatus": func() error {
			patch := client.RawPatch(types.MergePatchType, []byte(`{"status": {"loadBalancer": {"ingress": [{"ip": "198.51.100.1"}]}}}`))
			return tenant.Status().Patch(s.Context(), &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "tenant", Name: "balancer"}}, patch, client.DryRunAll)
		},
		"protectedNamespaces": func() error {
			return tenant.Delete(s.Context(), &corev1.Namespace{ObjectMeta: named("tenant")}, client.DryRunAll)
		},
	}
	for _, crd := range s.crds() {
		if crd.Spec.Names.Kind != "ExposurePolicy" {
			continue
		}
		sections := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties
		// These two only change what the sections do.
		delete(sections, "action")
		delete(sections, "anyHostNamespaces")
		if got, want := slices.Sorted(maps.Keys(requests)), slices.Sorted(maps.Keys(sections)); !slices.Equal(got, want) {
			s.Errorf("there are requests for %q, and the CRD has %q; add the section here and to testdata/objects.yaml", got, want)
		}
	}
	for section, send := range requests {
		// An expression that cannot be evaluated refuses too, but without Portico's message.
		if err := send(); err == nil || !strings.Contains(err.Error(), "("+section+") does not permit") {
			s.Errorf("a request against %s gave %v", section, err)
		}
	}
	harness.Must(s, create("v1", "Service", "spec: {ports: [{port: 80}], type: LoadBalancer, loadBalancerIP: 192.0.2.2}")())
	harness.Must(s, create("networking.k8s.io/v1", "Ingress", "spec: {rules: [{host: myshop.example}]}")())
}

// typeChecksPass runs the controller that checks the admission policies, those of the IngressController included.
func typeChecksPass(s *sandbox, version string) {
	const name = "kube-controller-manager"
	folder, err := assets.Conda([]string{"kubernetes-server=" + version}, name)
	harness.Must(s, err)
	defer program.Start(s, exec.Command(filepath.Join(folder, name), "--kubeconfig", s.Kubeconfig, "--leader-elect=false", "--secure-port=0",
		"--controllers=validatingadmissionpolicy-status-controller")).Kill()
	program.Eventually(s, func() error {
		var policies admissionv1.ValidatingAdmissionPolicyList
		harness.Must(s, s.Client.List(s.Context(), &policies))
		if !slices.ContainsFunc(policies.Items, func(one admissionv1.ValidatingAdmissionPolicy) bool {
			return one.Labels[v1alpha1.IngressControllerLabel] != ""
		}) {
			return fmt.Errorf("none of %d admission policies is the IngressController's", len(policies.Items))
		}
		for _, policy := range policies.Items {
			switch checked := policy.Status.TypeChecking; {
			case checked == nil:
				return fmt.Errorf("%s is not type-checked yet", policy.Name)
			case len(checked.ExpressionWarnings) > 0:
				s.Fatalf("the type check of %s gave %+v", policy.Name, checked.ExpressionWarnings)
			}
		}
		return nil
	})
}
