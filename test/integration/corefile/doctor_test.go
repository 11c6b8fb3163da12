//go:build integration

package corefile_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestDoctorInACluster(t *testing.T) {
	t.Parallel()
	s := harness.NewSandbox(t, cluster.Start(t))
	s.Command("doctor").Want(t, 0, "No findings.")

	stock, err := os.ReadFile("../../../internal/clusterdns/corefile/testdata/stock/kubeadm")
	must(t, err)
	named, labels := metav1.ObjectMeta{Namespace: "kube-system", Name: "coredns"}, map[string]string{"k8s-app": "kube-dns"}
	service := &corev1.Service{ObjectMeta: named, Spec: corev1.ServiceSpec{Selector: labels, Ports: []corev1.ServicePort{{Port: 53}}}}
	must(t, s.Client.Create(t.Context(), service))
	s.Put(&corev1.ConfigMap{ObjectMeta: named, Data: map[string]string{"Corefile": string(stock)}}, &appsv1.Deployment{
		ObjectMeta: named,
		Spec: appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec: corev1.PodSpec{
				DNSPolicy: corev1.DNSDefault,
				Containers: []corev1.Container{{
					Name: "coredns", Image: "coredns", VolumeMounts: []corev1.VolumeMount{{Name: "main", MountPath: "/etc/coredns"}},
				}},
				Volumes: []corev1.Volume{{Name: "main", VolumeSource: corev1.VolumeSource{
					ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: "coredns"}},
				}}},
			},
		}},
	})
	s.Command("doctor").Want(t, 0, "No findings.")

	s.Put(&corev1.ConfigMap{
		ObjectMeta: named, Data: map[string]string{"Corefile": strings.Replace(string(stock), "/etc/resolv.conf", service.Spec.ClusterIP, 1)},
	})
	s.Command("doctor").Want(t, 2, "error CorefileBroken  ConfigMap/kube-system/coredns", "Corefile, line 13: ", "leads to the DNS Service")

	// This role was enough for doctor before it knew of CoreDNS.
	user := metav1.ObjectMeta{Name: "auditor"}
	s.Put(
		&rbacv1.ClusterRole{ObjectMeta: user, Rules: []rbacv1.PolicyRule{{APIGroups: []string{"*"}, Verbs: []string{"get", "list"}, Resources: []string{
			"services", "ingresses", "ingressclasses", "endpointslices", "deployments", "dnstargets", "routers", "ingresscontrollers", "exposurepolicies",
		}}}},
		&rbacv1.ClusterRoleBinding{
			ObjectMeta: user, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: user.Name}, Subjects: []rbacv1.Subject{{Kind: "User", Name: user.Name}},
		},
	)
	var result harness.Result
	program.Eventually(t, func() error {
		if result = s.Command("doctor", "--as", user.Name); result.Status != 0 {
			return errors.New(result.Stdout + result.Stderr)
		}
		return nil
	})
	result.Want(t, 0, "skipped (corefile): you may not read", "skipped (conditions): you may not list ClusterDNS")
}
