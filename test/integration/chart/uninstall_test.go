//go:build integration

package chart_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const otherFinalizer = "example.test/backup"

func uninstall(s *sandbox) {
	server := bind.Start(s.TB, "home.example")
	targets := []*v1alpha1.DNSTarget{
		harness.Target("bind", "home.example", s.BIND("tsig", server)), harness.Target("builtin", "home.example", harness.Builtin),
	}
	key := harness.Secret("tsig", map[string]string{"secret": server.Secret})
	key.Namespace = namespace
	s.Put(key, harness.Ingress("default", "app", "app.home.example", "192.0.2.1"))
	for _, target := range targets {
		target.Spec.DeletionPolicy, target.Finalizers = v1alpha1.DeletionPolicyDelete, []string{otherFinalizer}
		s.Put(target)
	}
	// It starts first and goes on through the removal. If it could lead, it would, and would put the finalizers back.
	answering := s.startDNSPod()
	pod, operator := s.createPod(s.operatorPod()), s.operate()
	harness.WaitA(s, answering, "app.home.example", "192.0.2.1")
	harness.WaitA(s, server.Address, "app.home.example", "192.0.2.1")
	harness.WaitA(s, s.DNS, "app.home.example", "192.0.2.1")
	for _, target := range targets {
		if finalizers := s.Target(target.Name).Finalizers; !slices.Contains(finalizers, v1alpha1.RecordsFinalizer) {
			s.Fatalf("%s has only the finalizers %q, so there is nothing to get stuck on", target.Name, finalizers)
		}
	}
	zone, stored := server.Dump("home.example"), s.storedRecords()

	s.uninstall("portico", func() {
		operator.Terminate()
		s.Delete(pod)
	}, "Released DNSTarget bind", "Released DNSTarget builtin")

	if roles := s.releaseRoles(); len(roles) > 0 {
		s.Errorf("the ClusterRoles %q are left", roles)
	}
	if differences := s.crdDifferences(); differences != "" {
		s.Errorf("the CRDs changed:\n%s", differences)
	}
	for _, target := range targets {
		if left := s.Target(target.Name); !slices.Equal(left.Finalizers, []string{otherFinalizer}) ||
			left.Spec.DeletionPolicy != v1alpha1.DeletionPolicyDelete {
			s.Fatalf("%s has the finalizers %q and deletionPolicy %s", left.Name, left.Finalizers, left.Spec.DeletionPolicy)
		}
		harness.Must(s, s.Client.Patch(s.Context(), target, client.RawPatch(types.JSONPatchType, []byte(`[{"op":"remove","path":"/metadata/finalizers/0"}]`))))
	}
	s.Delete(targets[0])
	s.WaitGone(targets[0])
	for _, crd := range s.crds() {
		s.UninstallCRD(s, crd.Name)
	}
	if diff := cmp.Diff(zone, server.Dump("home.example")) + cmp.Diff(stored, s.storedRecords()); diff != "" {
		s.Errorf("uninstalling changed records:\n%s", diff)
	}
}

// plainManifests installs again, without Helm. The stored records are answered before there is any DNSTarget.
func plainManifests(s *sandbox) {
	s.InstallCRDs(s, s.crds()...)
	path := filepath.Join(s.TempDir(), "portico.yaml")
	rendered := s.helm.Run("template", "portico", chart, anyImage, "--namespace", namespace, "--no-hooks", "--set=crds.install=false")
	if strings.Contains(rendered, "kind: Job") || strings.Contains(rendered, "kind: CustomResourceDefinition") {
		s.Fatalf("the manifests have the hook or a CRD:\n%s", rendered)
	}
	harness.Must(s, os.WriteFile(path, []byte(rendered), 0o644))
	harness.Must(s, s.Apply(s.Context(), path))
	s.operate()
	harness.WaitA(s, s.DNS, "app.home.example", "192.0.2.1")
}

// kubectlAppliesTheHook is `helm template | kubectl apply` without --no-hooks.
func kubectlAppliesTheHook(s *sandbox) {
	rendered := s.helm.Run("template", "portico", chart, anyImage, "--namespace", namespace, "--show-only=templates/uninstall.yaml")
	var applied []client.Object
	for _, parsed := range manifest.Parse("rendered", rendered).Objects {
		object := &unstructured.Unstructured{}
		harness.Must(s, parsed.Decode(object))
		harness.Must(s, s.Client.Create(s.Context(), object, client.FieldOwner("kubectl-client-side-apply")))
		applied = append(applied, object)
	}
	command := s.command(get(s, "portico-uninstall", &batchv1.Job{}).Spec.Template)
	program.Eventually(s, func() error {
		if result := harness.Command(s, "", command...); strings.Contains(result.Stderr, "forbidden") {
			return fmt.Errorf("the roles are not in force yet: %+v", result)
		}
		return nil
	})
	harness.Command(s, "", command...).Want(s, 0, "Did nothing", "--no-hooks")
	if *get(s, "portico", &appsv1.Deployment{}).Spec.Replicas == 0 {
		s.Error("the hook stopped the operator")
	}
	for _, object := range applied {
		harness.Must(s, s.Client.Delete(s.Context(), object, client.PropagationPolicy(metav1.DeletePropagationBackground)))
	}
}

func alreadyStuck(s *sandbox) {
	target := harness.Target("stuck", "home.example", harness.Builtin)
	target.Finalizers = []string{v1alpha1.RecordsFinalizer}
	s.Put(target)
	s.Delete(target, get(s, "portico", &appsv1.Deployment{}))
	s.Command("prepare-uninstall", "--namespace", namespace).Want(s, 0, "There is no Deployment", "Released DNSTarget stuck")
	s.WaitGone(target)
}

func helmTakesOver(s *sandbox) {
	s.release(chart, "--take-ownership")
	if annotations := get(s, "dnstargets.portico.dev",
		&apiextensionsv1.CustomResourceDefinition{}).Annotations; annotations["helm.sh/resource-policy"] != "keep" {
		s.Errorf("the CRD has the annotations %v", annotations)
	}
}

func (s *sandbox) storedRecords() map[string]map[string]string {
	s.Helper()
	var list corev1.ConfigMapList
	harness.Must(s, s.Client.List(s.Context(), &list, client.InNamespace(namespace), client.MatchingLabels{"portico.dev/state": "records"}))
	if len(list.Items) == 0 {
		s.Fatal("no records are stored")
	}
	stored := map[string]map[string]string{}
	for _, configMap := range list.Items {
		stored[configMap.Name] = configMap.Data
	}
	return stored
}

// uninstall stands in for the Job and Deployment controllers. It calls endPod once the hook has asked for no replicas.
func (s *sandbox) uninstall(release string, endPod func(), hookSays ...string) {
	uninstalled := make(chan error, 1)
	go func() {
		_, err := s.helm.Try("uninstall", release, "--namespace", namespace)
		uninstalled <- err
	}()
	job := &batchv1.Job{}
	program.Eventually(s, func() error {
		return s.Client.Get(s.Context(), client.ObjectKey{Namespace: namespace, Name: "portico-uninstall"}, job)
	})
	hookPod := s.createPod(job.Spec.Template)
	// A Service sends nothing to a pod that lacks the port which it names.
	service := get(s, "portico-dns", &corev1.Service{}).Spec
	numbered := slices.ContainsFunc(service.Ports, func(port corev1.ServicePort) bool { return port.TargetPort.StrVal == "" })
	if labels.SelectorFromSet(service.Selector).Matches(labels.Set(hookPod.Labels)) && (numbered || len(hookPod.Spec.Containers[0].Ports) > 0) {
		s.Error("the DNS Service would send queries to the hook's pod")
	}
	command := s.command(job.Spec.Template)

	// While the operator's pod is there, the hook must wait rather than release anything.
	program.Eventually(s, func() error {
		result := harness.Command(s, "", append(command, "--timeout=2s")...)
		if *get(s, "portico", &appsv1.Deployment{}).Spec.Replicas != 0 || !strings.Contains(result.Stdout, "Scaled the Deployment") {
			return fmt.Errorf("the Deployment is not scaled down: %+v", result)
		}
		result.Want(s, 1, "the operator's pods")
		return nil
	})
	endPod()
	harness.Command(s, "", command...).Want(s, 0, hookSays...)

	now := metav1.Now()
	job.Status = batchv1.JobStatus{StartTime: &now, CompletionTime: &now, Succeeded: 1, Conditions: []batchv1.JobCondition{
		{Type: batchv1.JobSuccessCriteriaMet, Status: corev1.ConditionTrue}, {Type: batchv1.JobComplete, Status: corev1.ConditionTrue},
	}}
	harness.Must(s, s.Client.Status().Update(s.Context(), job))
	harness.Must(s, <-uninstalled)
}
