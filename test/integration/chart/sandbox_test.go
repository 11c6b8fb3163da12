//go:build integration

// Package chart_test installs the chart with the real helm on a real API server. That cluster has no
// kubelet, so the tests start each container's command as a process, under its pod's ServiceAccount.
package chart_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/helm"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const (
	chart    = "../../../charts/portico"
	anyImage = "--set-string=image.repository=example.test/portico,image.tag=1"
	// namespace is not the default one, and is a number to YAML unless it is quoted.
	namespace = "1234"
)

func TestMain(m *testing.M) { harness.Main(m) }

type sandbox struct {
	*harness.Sandbox

	helm *helm.Helm
	// http is where the operator that operate starts serves metrics and health.
	http string
}

func newSandbox(t *testing.T, running *cluster.Cluster) *sandbox {
	return &sandbox{
		Sandbox: &harness.Sandbox{TB: t, Cluster: running, DNS: program.FreeAddress(t)},
		helm:    helm.New(t, running.Kubeconfig), http: program.FreeAddress(t),
	}
}

// TestRelease follows one release through its life, so each step builds on those before it.
func TestRelease(t *testing.T) {
	t.Parallel()
	running := cluster.StartWith(t, cluster.Options{NoCRDs: true})
	for _, step := range []struct {
		name string
		run  func(*sandbox)
	}{
		{"install", install},
		{"secrets-stay-in-the-namespace", secretsStayInTheNamespace},
		{"second-release-is-refused", secondReleaseIsRefused},
		{"parts-bring-their-own-rights", partsBringTheirOwnRights},
		{"upgrade", upgrade},
		{"uninstall", uninstall},
		{"plain-manifests", plainManifests},
		{"kubectl-applies-the-hook", kubectlAppliesTheHook},
		{"already-stuck", alreadyStuck},
		{"helm-takes-over", helmTakesOver},
		{"subchart", subchart},
	} {
		// t.Run also reports true for a skipped step, which leaves nothing to build on.
		finished := false
		passed := t.Run(step.name, func(t *testing.T) {
			step.run(newSandbox(t, running))
			finished = true
		})
		if !passed {
			return
		}
		if !finished {
			t.Skipf("the steps after %s build on it, and it was skipped", step.name)
		}
	}
}

func (s *sandbox) release(chartFolder string, flags ...string) {
	s.Helper()
	s.helm.Run(append([]string{"upgrade", "--install", "portico", chartFolder, "--namespace", namespace, anyImage}, flags...)...)
}

func get[T client.Object](s *sandbox, name string, into T) T {
	s.Helper()
	harness.Must(s, s.Client.Get(s.Context(), client.ObjectKey{Namespace: namespace, Name: name}, into))
	return into
}

func (s *sandbox) operatorPod() corev1.PodTemplateSpec {
	s.Helper()
	return get(s, "portico", &appsv1.Deployment{}).Spec.Template
}

// createPod has the API server validate a template as a pod, and hold it to the namespace's restricted profile.
func (s *sandbox) createPod(template corev1.PodTemplateSpec, options ...client.CreateOption) *corev1.Pod {
	s.Helper()
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.GenerateName = namespace, "portico-"
	harness.Must(s, s.Client.Create(s.Context(), pod, options...))
	return pod
}

func account(name string) string { return "system:serviceaccount:" + namespace + ":" + name }

// command returns the arguments of a pod's first container, with its ServiceAccount's credentials.
func (s *sandbox) command(pod corev1.PodTemplateSpec) []string {
	_, kubeconfig := s.User(s, account(pod.Spec.ServiceAccountName))
	return append(slices.Clone(pod.Spec.Containers[0].Args), "--kubeconfig", kubeconfig)
}

// operate runs the Deployment's command, on loopback ports.
func (s *sandbox) operate() *harness.Operator {
	s.Helper()
	return harness.Run(s, append(s.command(s.operatorPod())[1:], "--dns-listen", s.DNS, "--dns-drain=0", "--metrics-listen", s.http,
		"--health-listen", s.http, "--reader-listen=")...)
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }

func valuesFile(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "values.yaml")
	harness.Must(t, os.WriteFile(path, []byte(text), 0o644))
	return "--values=" + path
}

// decode reads one object out of the output of `helm template`.
func decode(t testing.TB, rendered, kind, name string, into client.Object) {
	t.Helper()
	set := manifest.Read([]string{"-"}, strings.NewReader(rendered))
	for _, object := range set.Objects {
		if object.GVK.Kind == kind && object.Name == name {
			harness.Must(t, object.Decode(into))
			return
		}
	}
	t.Fatalf("no %s %s among %d objects; errors: %v", kind, name, len(set.Objects), set.Errors)
}
