//go:build integration

package policy_test

import (
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/helm"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func (s *sandbox) waitCreated() {
	s.Helper()
	program.Eventually(s, func() error { return s.Client.Get(s.Context(), client.ObjectKey{Name: s.name}, s.policy("{}")) })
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
	firstInstall := func() *harness.Operator {
		crds, err := manifest.CRDs()
		harness.Must(t, err)
		for _, crd := range crds {
			s.UninstallCRD(t, crd.Name)
		}
		installer.Run(release(on)...)
		_, kubeconfig := s.User(t, "system:serviceaccount:"+cluster.Namespace+":portico")
		return s.Operate("--kubeconfig", kubeconfig, "--parts", "policy")
	}
	if _, err := installer.Try(release("--set=policy.noExternalIPs=true")...); err == nil || !strings.Contains(err.Error(), "needs parts.policy.enabled") {
		t.Errorf("a policy that nothing enforces gave %v", err)
	}

	t.Log("switched off straight after the first install")
	operator := firstInstall()
	s.waitCreated()
	installer.Run(release(off)...)
	s.WaitGone(s.policy("{}"))
	s.waitGenerated(0)
	operator.Terminate()
	installer.Run("uninstall", "portico", "--namespace", cluster.Namespace, "--no-hooks") // Nothing here runs a Job.

	firstInstall()
	s.waitCreated()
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
