//go:build integration

package policy_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/cluster/assets"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const (
	managerUser         = "system:kube-controller-manager"
	endpointControllers = "endpoints-controller,endpointslice-controller,endpointslice-mirroring-controller"
)

func findControllerManager(t *testing.T) string {
	t.Helper()
	folder, err := assets.NodePrograms()
	if errors.Is(err, assets.ErrMissing) && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	harness.Must(t, err)
	return filepath.Join(folder, "kube-controller-manager")
}

func TestWithAControllerManager(t *testing.T) {
	t.Parallel()
	path := findControllerManager(t)
	s := newSandbox(t, cluster.Start(t), "managed")
	_, kubeconfig := s.User(t, managerUser)
	manage := func(flags ...string) *program.Process {
		return program.Start(t, exec.Command(path, append(flags, "--kubeconfig", kubeconfig, "--leader-elect=false", "--secure-port=0")...))
	}
	operator := s.operate()
	s.Put(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node"}})
	s.enforce(everySection)

	t.Log("with stock RBAC, and one identity for each controller")
	manager := manage("--use-service-account-credentials",
		"--controllers="+endpointControllers+",garbage-collector-controller,validatingadmissionpolicy-status-controller")
	s.wantBackends("own-identities", "10.244.0.5")
	s.wantRefused(s.try(badSlice))

	// Only the hand-written Endpoints count, not their mirror and not what the controllers wrote.
	program.Eventually(t, func() error {
		if found := s.waitPolicy("Compliant=False").Status.Violations; len(found) != 1 || found[0].Object != "Endpoints/managed/own-identities-by-hand" {
			return fmt.Errorf("the violations are %+v", found)
		}
		return nil
	})
	s.Command("plan").Want(t, 2, "No changes.", "Violations: 1.")

	program.Eventually(t, func() error {
		for _, generated := range s.waitGenerated(19) {
			if checked := generated.Status.TypeChecking; checked == nil || len(checked.ExpressionWarnings) > 0 {
				return fmt.Errorf("the type check of %s gave %+v", generated.Name, checked)
			}
		}
		return nil
	})

	t.Log("the garbage collector lifts a policy that is deleted while Portico is down")
	operator.Kill()
	s.Delete(s.policy("{}"))
	s.waitGenerated(0)
	operator.Start()
	s.enforce(everySection)

	t.Log("with one identity for all controllers")
	manager.Kill()
	for _, controller := range []string{"endpoint", "endpointslice", "endpointslicemirroring"} {
		s.bind(managerUser, "system:controller:"+controller+"-controller")
	}
	manage("--controllers=" + endpointControllers)
	s.wantBackends("shared-identity", "10.244.0.6")
}

// wantBackends makes a Service that selects a Pod, and one whose Endpoints an administrator writes, and waits for their endpoints.
func (s *sandbox) wantBackends(name, address string) {
	s.Helper()
	backend := s.object(name, pod+"metadata: {labels: {app: "+name+"}}\nspec: {nodeName: node, containers: [{name: app, image: app}]}")
	s.Put(backend,
		s.object(name+"-by-hand", service+"spec: {ports: [{port: 80}]}"),
		s.object(name+"-by-hand", endpoints+"subsets: [{addresses: [{ip: "+address+"}], ports: [{port: 80}]}]"))
	harness.Must(s, s.user.Create(s.Context(), s.object(name, service+"spec: {ports: [{port: 80}], selector: {app: "+name+"}}")))
	harness.Must(s, s.Client.Status().Patch(s.Context(), backend, mergePatch(fmt.Sprintf(
		`{"status":{"phase":"Running","podIP":%q,"podIPs":[{"ip":%[1]q}],"conditions":[{"type":"Ready","status":"True"}]}}`, address))))

	program.Eventually(s, func() error {
		written := s.object(name, endpoints)
		if err := s.Client.Get(s.Context(), client.ObjectKeyFromObject(written), written); err != nil || !strings.Contains(fmt.Sprint(written), address) {
			return errors.Join(err, fmt.Errorf("the Endpoints %s lack %s", name, address))
		}
		for _, owner := range []string{name, name + "-by-hand"} {
			var slices discoveryv1.EndpointSliceList
			harness.Must(s, s.Client.List(s.Context(), &slices, client.MatchingLabels{discoveryv1.LabelServiceName: owner}))
			if !strings.Contains(slices.String(), address) {
				return fmt.Errorf("no slice of %s has %s", owner, address)
			}
		}
		return nil
	})
}
