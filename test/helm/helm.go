// Package helm finds or installs the real helm, and runs it apart from the user's own settings.
package helm

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/test/cluster/assets"
)

const version = "4.2.0"

// Find returns the path of helm: PORTICO_HELM, else one in the user's cache, which it
// installs with micromamba where that is on PATH, and else builds from source.
func Find() (string, error) {
	if chosen := os.Getenv("PORTICO_HELM"); chosen != "" {
		return exec.LookPath(chosen)
	}
	folder, err := assets.Conda([]string{"kubernetes-helm=" + version}, "helm")
	if errors.Is(err, assets.ErrMissing) {
		folder, err = assets.Cached("helm", version, build)
	}
	if err != nil {
		return "", fmt.Errorf("%w\nset PORTICO_HELM to use a helm that is installed already", err)
	}
	return filepath.Join(folder, "helm"), nil
}

func build(folder string) error {
	cmd := exec.Command("go", "install", "helm.sh/helm/v4/cmd/helm@v"+version)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOBIN="+folder)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}

// Helm runs helm for one test.
type Helm struct {
	// Path is the program's.
	Path string
	// Env adds to the environment, and keeps helm away from the user's cluster, logins and plugins.
	Env []string
	// DockerConfig is the config.json that Env points at, where helm and `make publish` both look for logins.
	DockerConfig string

	t testing.TB
}

// New returns a Helm for the cluster in a kubeconfig file, or for none if that is "".
func New(t testing.TB, kubeconfig string) *Helm {
	t.Helper()
	path, err := Find()
	if err != nil {
		t.Fatal(err)
	}
	home := t.TempDir()
	if kubeconfig == "" {
		kubeconfig = filepath.Join(home, "no-cluster")
	}
	env := []string{"KUBECONFIG=" + kubeconfig, "HELM_KUBEAPISERVER=", "HELM_KUBECONTEXT=", "HELM_NAMESPACE="}
	for _, variable := range []string{"HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME", "DOCKER_CONFIG", "KUBECACHEDIR"} {
		env = append(env, variable+"="+filepath.Join(home, variable))
	}
	return &Helm{Path: path, Env: env, DockerConfig: filepath.Join(home, "DOCKER_CONFIG", "config.json"), t: t}
}

// Try returns the standard output of a helm command. Its error holds the standard error.
func (h *Helm) Try(args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command(h.Path, args...) // With no context, so that it also works during clean-up.
	cmd.Env, cmd.Stderr = append(os.Environ(), h.Env...), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("helm %s: %w\n%s", strings.Join(args, " "), err, stderr.String())
	}
	return string(stdout), err
}

// Run is Try, and fails the test on an error.
func (h *Helm) Run(args ...string) string {
	h.t.Helper()
	stdout, err := h.Try(args...)
	if err != nil {
		h.t.Fatalf("%v%s", err, stdout)
	}
	return stdout
}
