//go:build integration

package chart_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func (s *sandbox) crds() []*apiextensionsv1.CustomResourceDefinition {
	s.Helper()
	crds, err := manifest.CRDs()
	harness.Must(s, err)
	return crds
}

// install begins with a cluster that has no CRDs, and a chart whose CRDs lack a field, as an earlier release's would.
func install(s *sandbox) {
	restricted := &corev1.Namespace{ObjectMeta: named(namespace)}
	restricted.Labels = map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}
	s.Put(restricted)

	root := s.TempDir()
	for _, folder := range []string{"charts/portico", "api/crds"} {
		harness.Must(s, os.CopyFS(filepath.Join(root, folder), os.DirFS("../../../"+folder)))
	}
	path := filepath.Join(root, "api/crds/portico.dev_dnstargets.yaml")
	text, err := os.ReadFile(path)
	harness.Must(s, err)
	harness.Must(s, os.WriteFile(path, bytes.ReplaceAll(text, []byte(" hostRegex:"), []byte(" earlierName:")), 0o644))
	s.release(filepath.Join(root, "charts/portico"))

	if s.crdDifferences() == "" {
		s.Fatal("the earlier chart has today's CRDs, so the upgrade would show nothing")
	}
	s.createPod(s.operatorPod(), client.DryRunAll)
	if args := s.operatorPod().Spec.Containers[0].Args; !slices.Contains(args, "--parts=dns") || !slices.Contains(args, "--dns-listen=") {
		s.Errorf("by default the arguments are %q", args)
	}
}

func (s *sandbox) crdDifferences() (differences string) {
	for _, want := range s.crds() {
		differences += cmp.Diff(want.Spec.Versions, get(s, want.Name, &apiextensionsv1.CustomResourceDefinition{}).Spec.Versions)
	}
	return differences
}

func secondReleaseIsRefused(s *sandbox) {
	_, err := s.helm.Try("install", "other", chart, "--namespace", "default", anyImage, "--set=crds.install=false")
	if err == nil || !strings.Contains(err.Error(), "invalid ownership metadata") {
		s.Errorf("a second release, which would fight the first over every DNSTarget, gave: %v", err)
	}
}

func upgrade(s *sandbox) {
	s.release(chart, valuesFile(s, `
replicas: 2
dnsService: {enabled: true, clusterIP: 10.96.0.53, loadBalancerIP: 192.0.2.53, loadBalancerSourceRanges: [198.51.100.0/24]}
sidecars:
  - {name: provider, image: "example.test/provider:1", volumeMounts: [{name: ca, mountPath: /ca}]}
extraVolumes: [{name: ca, configMap: {name: ca}}]
extraArgs: [--resync=2s]
`))
	if differences := s.crdDifferences(); differences != "" {
		s.Errorf("the installed CRDs differ from api/crds:\n%s", differences)
	}

	pod := s.createPod(s.operatorPod(), client.DryRunAll)
	operator, provider := pod.Spec.Containers[0], pod.Spec.Containers[1]
	if len(provider.VolumeMounts) != 1 {
		s.Errorf("the sidecar was given more than its own volume: %v", provider.VolumeMounts)
	}
	unavailable := get(s, "portico", &appsv1.Deployment{}).Spec.Strategy.RollingUpdate.MaxUnavailable
	if unavailable.IntValue() != 0 || !slices.Contains(operator.Args, "--dns-drain=25s") || *pod.Spec.TerminationGracePeriodSeconds <= 25 {
		s.Errorf("a rolling upgrade would drop queries: maxUnavailable %s, %v", unavailable, operator.Args)
	}

	service := get(s, "portico-dns", &corev1.Service{}).Spec
	var reached []string
	for _, port := range service.Ports {
		for _, target := range operator.Ports {
			if target.Name == port.TargetPort.StrVal && target.Protocol == port.Protocol &&
				slices.Contains(operator.Args, fmt.Sprintf("--dns-listen=:%d", target.ContainerPort)) {
				reached = append(reached, fmt.Sprintf("%d/%s", port.Port, port.Protocol))
			}
		}
	}
	got := fmt.Sprintln(reached, service.ClusterIP, service.LoadBalancerIP, service.LoadBalancerSourceRanges)
	if want := "[53/UDP 53/TCP] 10.96.0.53 192.0.2.53 [198.51.100.0/24]\n"; got != want {
		s.Errorf("the DNS Service has %s, want %s", got, want)
	}
	for name, selector := range map[string]map[string]string{
		"DNS Service":       service.Selector,
		"metrics Service":   get(s, "portico-metrics", &corev1.Service{}).Spec.Selector,
		"disruption budget": get(s, "portico", &policyv1.PodDisruptionBudget{}).Spec.Selector.MatchLabels,
		"spreading":         pod.Spec.TopologySpreadConstraints[0].LabelSelector.MatchLabels,
	} {
		if len(selector) == 0 || !labels.SelectorFromSet(selector).Matches(labels.Set(pod.Labels)) {
			s.Errorf("the %s selects %v, which the pod's %v do not match", name, selector, pod.Labels)
		}
	}

	answering := s.createPod(s.dnsPod(), client.DryRunAll)
	if len(answering.Spec.Containers) != 1 || len(answering.Spec.Volumes) != 1 || !labels.SelectorFromSet(service.Selector).Matches(labels.Set(answering.Labels)) {
		s.Errorf("a broken sidecar would leave the DNS Service, which selects %v, without a pod: %+v", service.Selector, answering)
	}
}

func (s *sandbox) dnsPod() corev1.PodTemplateSpec {
	s.Helper()
	return get(s, "portico-dns", &appsv1.Deployment{}).Spec.Template
}

// startDNSPod runs the command of the pods without sidecars, and returns the address at which it answers.
func (s *sandbox) startDNSPod() string {
	s.Helper()
	address, health := program.FreeAddress(s), program.FreeAddress(s)
	harness.Run(s, append(s.command(s.dnsPod())[1:], "--dns-listen", address, "--dns-drain=0", "--metrics-listen", health, "--health-listen", health)...)
	program.Eventually(s, func() error {
		_, err := harness.Fetch("http://" + health + "/readyz")
		return err
	})
	return address
}
