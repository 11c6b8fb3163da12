//go:build integration

package policy_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/helm"
)

// rollOut stands in for the Deployment's controller until ctx ends.
func (s *sandbox) rollOut(ctx context.Context) {
	rolledOut := client.RawPatch(types.MergePatchType, []byte(`{"status": {"observedGeneration": 1,
		"replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1,
		"conditions": [{"type": "Available", "status": "True"}, {"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"}]}}`))
	operator := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: "portico"}}
	for ctx.Err() == nil && s.Client.Status().Patch(ctx, operator, rolledOut) != nil {
		time.Sleep(100 * time.Millisecond)
	}
}

func TestTheChartGivesOpenShiftsDefault(t *testing.T) {
	t.Parallel()
	const on, off = "--set=parts.policy.enabled=true,policy.noExternalIPs=true", "--set=parts.policy.enabled=true"
	s := newSandbox(t, cluster.Start(t), "portico-no-external-ips")
	installer := helm.New(t, s.Kubeconfig)
	release := func(values string) []string {
		return []string{
			"upgrade", "--install", "portico", "../../../charts/portico", "--namespace", cluster.Namespace,
			"--set-string=image.repository=example.test/portico,image.tag=1", values,
		}
	}
	firstInstall := func() {
		crds, err := manifest.CRDs()
		harness.Must(t, err)
		for _, crd := range crds {
			s.UninstallCRD(t, crd.Name)
		}
		var rolling sync.WaitGroup
		defer rolling.Wait()
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		rolling.Go(func() { s.rollOut(ctx) })
		installer.Run(append(release(on), "--wait")...)
	}
	if _, err := installer.Try(release("--set=policy.noExternalIPs=true")...); err == nil || !strings.Contains(err.Error(), "needs parts.policy.enabled") {
		t.Errorf("a policy that nothing enforces gave %v", err)
	}

	t.Log("switched off straight after the first install")
	firstInstall()
	installer.Run(release(off)...)
	s.WaitGone(s.policy("{}"))
	installer.Run("uninstall", "portico", "--namespace", cluster.Namespace, "--no-hooks") // Nothing here runs a Job.

	firstInstall()
	_, kubeconfig := s.User(t, "system:serviceaccount:"+cluster.Namespace+":portico")
	s.Operate("--kubeconfig", kubeconfig, "--parts", "policy")
	installed := s.waitPolicy("Ready=True/Enforced")
	s.wantRefused(s.try(exposed("192.0.2.1")), "It allows none")

	installer.Run(release(on)...)
	if upgraded := s.waitPolicy("Ready=True/Enforced"); upgraded.UID != installed.UID {
		t.Error("an upgrade made the policy anew, which lifts it for a moment")
	}
	installer.Run(release(off)...)
	s.WaitGone(installed)
	s.waitGenerated(0)
}
