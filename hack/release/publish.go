package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

const chartFolder = "charts/portico"

var (
	semanticVersion = regexp.MustCompile(`^v?((0|[1-9]\d*)(\.(0|[1-9]\d*)){2}(-[0-9A-Za-z.-]+)?)$`)
	notAlphanumeric = regexp.MustCompile(`[^0-9A-Za-z]`)
)

// publish pushes <registry>/portico and then <registry>/charts/portico, so that no chart names an image that is missing.
func (r *release) publish() error {
	registry := strings.TrimSuffix(strings.TrimPrefix(r.registry, "oci://"), "/")
	options := []name.Option{name.StrictValidation}
	if r.plainHTTP {
		options = append(options, name.Insecure)
	}
	// Strict validation refuses a name with no host, which would otherwise mean Docker Hub.
	tag, err := name.NewTag(registry+"/portico:"+r.version, options...)
	if err != nil || strings.Contains(registry, "//") {
		return fmt.Errorf("REGISTRY is %q; give a host and an optional path in lower case, such as REGISTRY=registry.home.example/platform", r.registry)
	}
	if _, err := exec.LookPath(r.helm); err != nil {
		return fmt.Errorf("%w; install Helm, or name the program with HELM=", err)
	}
	index, err := r.build()
	if err != nil {
		return err
	}
	digest, err := index.Digest()
	if err != nil {
		return err
	}
	// With the digest, a node never runs an older image that it holds under the same tag.
	chart, err := r.packageChart(registry+"/portico", r.version+"@"+digest.String())
	if err != nil {
		return err
	}
	const hint = "log in so that ~/.docker/config.json has the login, or set PLAIN_HTTP=true if the registry has no TLS"
	if err := remote.WriteIndex(tag, index, remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return fmt.Errorf("pushing %s: %w\nCheck the address, %s", tag, err, hint)
	}
	charts := []string{"oci://" + registry + "/charts"}
	var transport string
	if r.plainHTTP {
		charts, transport = append(charts, "--plain-http"), " --plain-http"
	}
	if err := quietly(exec.Command(r.helm, append([]string{"push", chart}, charts...)...)); err != nil {
		return fmt.Errorf("%wCheck the address, %s", err, hint)
	}
	fmt.Printf("Pushed %s@%s and its chart. Install with:\n\n", tag, digest)
	fmt.Printf("  helm install portico %s/portico --version %s %s%s\n", charts[0], chartVersion(r.version), installFlags, transport)
	return nil
}

// packageChart returns the path of a chart archive that defaults to this image.
func (r *release) packageChart(repository, tag string) (string, error) {
	// Helm replaces the link to the CRDs with the files, which gives a copy that can be edited.
	if err := quietly(exec.Command(r.helm, "package", chartFolder, "--version", "0.0.0", "--destination", r.work)); err != nil {
		return "", err
	}
	if err := quietly(exec.Command("tar", "-xzf", filepath.Join(r.work, "portico-0.0.0.tgz"), "-C", r.work)); err != nil {
		return "", err
	}
	copied := filepath.Join(r.work, "portico")
	metadata, err := os.ReadFile(filepath.Join(copied, "Chart.yaml"))
	if err != nil {
		return "", err
	}
	metadata = fmt.Appendf(metadata, "annotations:\n  portico.dev/image-repository: %q\n  portico.dev/image-tag: %q\n", repository, tag)
	if err := os.WriteFile(filepath.Join(copied, "Chart.yaml"), metadata, 0o644); err != nil {
		return "", err
	}
	version := chartVersion(r.version)
	err = quietly(exec.Command(r.helm, "package", copied, "--version", version, "--app-version", r.version, "--destination", r.work))
	return filepath.Join(r.work, "portico-"+version+".tgz"), err
}

// chartVersion returns a semantic version, which Helm demands. An untagged commit becomes a pre-release of 0.0.0.
func chartVersion(version string) string {
	if match := semanticVersion.FindStringSubmatch(version); match != nil {
		return match[1]
	}
	return "0.0.0-g" + notAlphanumeric.ReplaceAllString(version, "-") // A pre-release of digits alone may not begin with 0.
}
