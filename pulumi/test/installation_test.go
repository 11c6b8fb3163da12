package pulumi_test

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/helm"
)

const installationProgram = `
resources:
  portico:
    type: portico:Installation
    properties:
      namespace: first
      values:
        image: {repository: example.test/portico}
        logFormat: json
        parts: {policy: {enabled: true}}
        policy: {noExternalIPs: true}
    options: {customTimeouts: {create: 5m, update: 5m, delete: 5m}}
`

func TestInstallation(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	s.removeCRDs()
	s.declare("resources: {early: {type: 'portico:IngressController'}}")
	s.initialise()
	s.fails(up, "has no kind IngressController; add an Installation")
	s.declare(installationProgram)
	s.follow(
		step{"install", install},
		step{"upgrade", upgrade},
		step{"move", move},
		step{"import", importRelease},
		step{"namesake", namesakeRelease},
		step{"without-the-hook", withoutTheHook},
	)
}

func (s *stack) operatorArguments(namespace string) string {
	s.Helper()
	return strings.Join(get[appsv1.Deployment](s, namespace, "portico").Spec.Template.Spec.Containers[0].Args, " ")
}

func install(s *stack) {
	s.fails(preview, "set image.repository and image.tag")
	s.noPods = true
	s.edit("example.test/portico}", "example.test/portico, tag: v1}", "create: 5m", "create: 5s")
	s.fails(up, "timed out", "the Deployment first/portico has not rolled out")
	s.contains(s.pulumi(refresh...), "has not rolled out")
	s.contains(s.state(), "portico:index:Installation", "initErrors")
	get[corev1.ConfigMap](s, "first", "portico-no-external-ips") // It asks the operator for the policy.

	s.noPods = false
	s.edit("create: 5s", "create: 5m")
	s.pulumi(up...)
	s.contains(s.operatorArguments("first"), "--log-format=json", "--parts=dns,policy")
	get[v1alpha1.ExposurePolicy](s, "", "portico-no-external-ips")
	s.pulumi(unchanged...)
}

func upgrade(s *stack) {
	// Another chart, as a plugin of another version would have installed, and another value.
	helm.New(s, s.Kubeconfig).Run("upgrade", "portico", built(s, "charts/portico"), "--namespace=first", "--reuse-values", "--set=replicas=2",
		"--force-conflicts")
	s.pulumi(refresh...)
	s.edit("        logFormat: json\n", "")
	s.plans("update portico chartVersion:update values.logFormat:delete values.replicas:delete")
	s.pulumi(up...)
	s.contains(s.operatorArguments("first"), "--log-format=text")
	s.want("replicas", *get[appsv1.Deployment](s, "first", "portico").Spec.Replicas, 1)
}

func move(s *stack) {
	target := &v1alpha1.DNSTarget{
		ObjectMeta: metav1.ObjectMeta{Name: "lan"},
		Spec:       v1alpha1.DNSTargetSpec{Owner: "homelab", Domains: []string{"home.example"}, Builtin: &v1alpha1.BuiltinBackend{}},
	}
	must(s, s.Client.Create(s.Context(), target))
	s.edit("namespace: first", "namespace: second")
	s.fails(up, "set takeOwnership")
	s.edit("namespace: second", "namespace: second\n      takeOwnership: true")
	s.pulumi(up...)
	s.want("runs of the uninstall hook", s.hooksRun, 1)
	s.absent(&appsv1.Deployment{}, "first", "portico")
	s.contains(s.operatorArguments("second"), "--namespace=second")
	s.want("the UID of the target, which stays", get[v1alpha1.DNSTarget](s, "", "lan").UID, target.UID)
}

func importRelease(s *stack) {
	s.pulumi("state", "delete", "--yes", "urn:pulumi:test::ingress::portico:index:Installation::portico")
	s.fails(up, "already exists", "pulumi import portico:index:Installation portico second")
	s.edit("      takeOwnership: true\n", "")
	s.pulumi("import", "--yes", "--skip-preview", "--protect=false", "portico:index:Installation", "portico", "second")
	s.plans()
}

func namesakeRelease(s *stack) {
	byHand := helm.New(s, s.Kubeconfig)
	byHand.Run("uninstall", "portico", "--namespace=second", "--no-hooks")
	byHand.Run("install", "portico", built(s, "charts/portico"), "--namespace=second", "--set=image.repository=example.test/other,image.tag=v2")
	s.fails(destroy, "Helm release portico is not the one in the stack")
	s.edit("tag: v1", "tag: v3")
	s.fails(up, "Helm release portico is not the one in the stack")
	s.want("the image", get[appsv1.Deployment](s, "second", "portico").Spec.Template.Spec.Containers[0].Image, "example.test/other:v2")
	s.pulumi(refresh...)
}

func withoutTheHook(s *stack) {
	s.edit("delete: 5m", "delete: 2s")
	s.pulumi(up...)
	s.noPods = true
	s.fails(destroy, "set skipUninstallHook")
	must(s, s.Client.DeleteAllOf(s.Context(), &batchv1.Job{}, client.InNamespace("second"), client.PropagationPolicy(metav1.DeletePropagationBackground)))
	s.noPods = false

	s.edit("namespace: second", "namespace: second\n      skipUninstallHook: true", "delete: 2s", "delete: 5m")
	s.pulumi(up...)
	s.pulumi(destroy...)
	s.want("runs of the uninstall hook", s.hooksRun, 1)
	s.absent(&appsv1.Deployment{}, "second", "portico")
	get[corev1.Namespace](s, "", "second")
	get[apiextensionsv1.CustomResourceDefinition](s, "", "dnstargets.portico.dev")
}
