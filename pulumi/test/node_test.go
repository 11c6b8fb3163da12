package pulumi_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// assignedAddress is what a load balancer gets when it asks for none. Nothing connects to it.
const assignedAddress = "198.51.100.7"

// node plays the kubelet, the workload controllers and MetalLB. It runs the commands of the chart's pods as
// processes, under their ServiceAccounts. No engine runs.
type node struct {
	*cluster.Cluster

	// owner outlives the steps of a test, as the operator must.
	owner    testing.TB
	portico  string
	operator *program.Process
	// operated is the UID and the generation of the Deployment that operator stands for.
	operated string

	noPods, noAddresses bool
	// hooksRun counts the Jobs that ran to their end.
	hooksRun int
}

func newNode(t testing.TB, running *cluster.Cluster) *node {
	return &node{Cluster: running, owner: t, portico: built(t, "dist/pulumi/portico")}
}

// removeCRDs leaves a cluster that knows nothing of Portico.
func (n *node) removeCRDs() {
	crds, err := manifest.CRDs()
	must(n.owner, err)
	for _, crd := range crds {
		n.UninstallCRD(n.owner, crd.Name)
	}
}

// operate starts the operator, with every port on loopback.
func (n *node) operate(args ...string) {
	http := program.FreeAddress(n.owner)
	args = append(args, "--leader-elect=false", "--dns-listen=", "--reader-listen=", "--metrics-listen", http, "--health-listen", http)
	n.operator = program.Start(n.owner, exec.Command(n.portico, args...))
}

func (n *node) arguments(namespace string, pod corev1.PodSpec) []string {
	_, kubeconfig := n.User(n.owner, "system:serviceaccount:"+namespace+":"+pod.ServiceAccountName)
	return append(slices.Clone(pod.Containers[0].Args), "--kubeconfig", kubeconfig)
}

func (n *node) work(ctx context.Context) error {
	return errors.Join(n.rollOut(ctx), n.assignAddresses(ctx), n.runJobs(ctx))
}

func (n *node) rollOut(ctx context.Context) error {
	var deployments appsv1.DeploymentList
	if err := n.Client.List(ctx, &deployments); err != nil || n.noPods {
		return err
	}
	var wanted *appsv1.Deployment
	revision := ""
	for _, deployment := range deployments.Items {
		count := *deployment.Spec.Replicas
		if deployment.Name == "portico" && count > 0 {
			wanted, revision = &deployment, fmt.Sprint(deployment.UID, deployment.Generation)
		}
		if deployment.Status.ObservedGeneration == deployment.Generation {
			continue
		}
		rolled := deployment.DeepCopy()
		rolled.Status = appsv1.DeploymentStatus{
			ObservedGeneration: deployment.Generation, Replicas: count, UpdatedReplicas: count, ReadyReplicas: count, AvailableReplicas: count,
		}
		if err := n.Client.Status().Patch(ctx, rolled, client.MergeFrom(&deployment)); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	if revision != n.operated {
		if n.operated != "" {
			n.operator.Kill()
		}
		n.operated = revision
		if wanted != nil {
			n.operate(n.arguments(wanted.Namespace, wanted.Spec.Template.Spec)...)
		}
	}
	return nil
}

func (n *node) assignAddresses(ctx context.Context) error {
	var services corev1.ServiceList
	if err := n.Client.List(ctx, &services); err != nil || n.noAddresses {
		return err
	}
	for _, service := range services.Items {
		address := cmp.Or(service.Annotations["metallb.io/loadBalancerIPs"], assignedAddress)
		if points := service.Status.LoadBalancer.Ingress; service.Spec.Type != corev1.ServiceTypeLoadBalancer || len(points) > 0 && points[0].IP == address {
			continue
		}
		assigned := service.DeepCopy()
		assigned.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: address}}
		if err := n.Client.Status().Patch(ctx, assigned, client.MergeFrom(&service)); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

func (n *node) runJobs(ctx context.Context) error {
	var jobs batchv1.JobList
	if err := n.Client.List(ctx, &jobs); err != nil || n.noPods {
		return err
	}
	for _, job := range jobs.Items {
		if job.Status.Succeeded > 0 {
			continue
		}
		if output, err := exec.CommandContext(ctx, n.portico, n.arguments(job.Namespace, job.Spec.Template.Spec)...).CombinedOutput(); err != nil {
			return fmt.Errorf("the Job %s: %w\n%s", job.Name, err, output)
		}
		now := metav1.Now()
		job.Status = batchv1.JobStatus{StartTime: &now, CompletionTime: &now, Succeeded: 1, Conditions: []batchv1.JobCondition{
			{Type: batchv1.JobSuccessCriteriaMet, Status: corev1.ConditionTrue}, {Type: batchv1.JobComplete, Status: corev1.ConditionTrue},
		}}
		if err := n.Client.Status().Update(ctx, &job); err != nil {
			return err
		}
		n.hooksRun++
	}
	return nil
}
