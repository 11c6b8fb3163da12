//go:build integration

package chart_test

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/helm"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func publish(t *testing.T, client *helm.Helm, variables ...string) (string, error) {
	t.Helper()
	cmd := exec.Command(program.Find(t, "make", "make"),
		append([]string{"publish", "HELM=" + client.Path, "PLATFORMS=linux/" + runtime.GOARCH}, variables...)...)
	cmd.Dir, cmd.Env = "../../..", append(os.Environ(), client.Env...)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

var login = &authn.Basic{Username: "publisher", Password: "for-tests"}

// startRegistry returns the address of a registry that demands the login.
func startRegistry(t *testing.T) string {
	store := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if username, password, _ := r.BasicAuth(); username != login.Username || password != login.Password {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		store.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestPublishedChartNamesThePublishedImage(t *testing.T) {
	t.Parallel()
	client, host := helm.New(t, ""), startRegistry(t)
	client.Run("registry", "login", host, "--plain-http", "--username", login.Username, "--password", login.Password, "--registry-config", client.DockerConfig)
	output, err := publish(t, client, "REGISTRY="+host+"/team/", "PLAIN_HTTP=true", "VERSION=0123abc-dirty")
	_, line, found := strings.Cut(output, "helm install ")
	if err != nil || !found {
		t.Fatalf("%v:\n%s", err, output)
	}

	line, _, _ = strings.Cut(line, "\n")
	// Helm prints what it pulled ahead of the first document.
	_, rendered, _ := strings.Cut(client.Run(append([]string{"template"}, strings.Fields(line)...)...), "---")
	var deployment appsv1.Deployment
	decode(t, rendered, "Deployment", "portico", &deployment)
	decode(t, rendered, "CustomResourceDefinition", "dnstargets.portico.dev", &apiextensionsv1.CustomResourceDefinition{})
	reference := deployment.Spec.Template.Spec.Containers[0].Image
	if !strings.HasPrefix(reference, host+"/team/portico:0123abc-dirty@sha256:") {
		t.Fatalf("the chart's image is %s", reference)
	}
	defaults := client.Run("show", "values", "oci://"+host+"/team/charts/portico", "--version", "0.0.0-g0123abc-dirty", "--plain-http")
	if _, defaults, _ = strings.Cut(defaults, "image:\n"); defaults == "" || strings.Contains(defaults, "0123abc") {
		t.Errorf("--reuse-values would carry this version's image into the next:\n%s", defaults)
	}
	digest, err := name.NewDigest(reference)
	harness.Must(t, err)
	_, err = remote.Image(digest, remote.WithAuth(login), remote.WithPlatform(v1.Platform{OS: "linux", Architecture: runtime.GOARCH}))
	harness.Must(t, err)
}

func TestPublishRefusesBadSettings(t *testing.T) {
	t.Parallel()
	client, host := helm.New(t, ""), program.FreeAddress(t)
	for setting, want := range map[string]string{
		"REGISTRY=":                `REGISTRY is ""`,
		"REGISTRY=https://" + host: "give a host",
		"VERSION=1+2":              "cannot be an image's tag",
		"PLATFORMS=amd64":          "linux/amd64",
		"HELM=" + filepath.Join(t.TempDir(), "helm"): "install Helm",
	} {
		// With no platform there is nothing to push, even if the check in question fails.
		if output, err := publish(t, client, "REGISTRY="+host, "PLATFORMS=", setting); err == nil || !strings.Contains(output, want) {
			t.Errorf("%s gave %v, want %q in:\n%s", setting, err, want, output)
		}
	}
}
