//go:build integration

package migration_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/helm"
)

func TestChartRunsTheImportedSidecar(t *testing.T) {
	t.Parallel()
	const lastField = "              port: http-webhook\n"
	result := harness.Command(t, exampleFile(t, "external-dns.yaml", lastField, lastField+
		"          volumeMounts: [{name: ca, mountPath: /ca}]\n      volumes: [{name: ca, configMap: {name: router-ca}}]\n",
	), "import", "external-dns", "-f", "-", "--values")
	result.Want(t, 0)
	values := filepath.Join(t.TempDir(), "sidecars.yaml")
	harness.Must(t, os.WriteFile(values, []byte(result.Stdout), 0o600))

	rendered := helm.New(t, "").Run("template", "portico", "../../../charts/portico", "-f", values,
		"--set", "image.repository=registry.example/portico,image.tag=v1")
	set := manifest.Read([]string{"-"}, strings.NewReader(rendered))
	harness.Must(t, errors.Join(set.Errors...))
	var deployment appsv1.Deployment
	for _, object := range set.Objects {
		if object.GVK.Kind == "Deployment" {
			harness.Must(t, object.Decode(&deployment))
		}
	}
	pod := deployment.Spec.Template.Spec
	if len(pod.Containers) != 2 || pod.Containers[1].Name != "lan-webhook" ||
		pod.Containers[1].VolumeMounts[0].Name != pod.Volumes[len(pod.Volumes)-1].Name {
		t.Errorf("the pod lacks the sidecar or its volume: %+v", pod)
	}
}
