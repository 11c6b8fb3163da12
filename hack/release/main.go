// Command release is `make image`, `make publish` and `make dist`. It runs at the root of the repository.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/portico-k8s/portico/hack/release/image"
)

const installFlags = "--namespace portico-system --create-namespace"

type release struct {
	version   string
	platforms string
	// work is a temporary folder.
	work string

	repository string
	tarball    string

	registry  string
	plainHTTP bool
	helm      string

	folder      string
	downloadURL string
}

func main() {
	var r release
	flag.StringVar(&r.version, "version", "dev", "The program's version and the image's tag")
	flag.StringVar(&r.platforms, "platforms", "linux/amd64,linux/arm64", "The platforms of the image or the archives")
	flag.StringVar(&r.repository, "repository", "localhost/portico", "image: its name in the tarball")
	flag.StringVar(&r.tarball, "tarball", "dist/portico.tar", "image: the file to write")
	flag.StringVar(&r.registry, "registry", "", "publish: a registry's host, with an optional path")
	flag.BoolVar(&r.plainHTTP, "plain-http", false, "publish: the registry has no TLS")
	flag.StringVar(&r.helm, "helm", "helm", "publish: the helm program")
	flag.StringVar(&r.folder, "folder", "dist", "dist: where the archives go")
	flag.StringVar(&r.downloadURL, "download-url", "", "dist: the folder from which users will download them, for krew's manifest")
	flag.Parse()
	if err := r.run(flag.Arg(0)); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func (r *release) run(command string) (err error) {
	if _, err := name.NewTag("localhost/portico:"+r.version, name.StrictValidation); err != nil {
		return fmt.Errorf("VERSION is %q, which cannot be an image's tag; use one like v1.2.3", r.version)
	}
	if r.work, err = os.MkdirTemp("", "portico-release-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(r.work)) }()
	switch command {
	case "image":
		return r.save()
	case "publish":
		return r.publish()
	case "dist":
		return r.dist()
	}
	return fmt.Errorf("the command is %q; use image, publish or dist", command)
}

func (r *release) save() error {
	if _, err := name.NewRepository(r.repository); err != nil || !strings.Contains(r.repository, "/") {
		return fmt.Errorf("IMAGE is %q; give a host and a path in lower case with no tag, such as localhost/portico", r.repository)
	}
	index, err := r.build()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(r.tarball), 0o755); err != nil {
		return err
	}
	if err := image.Save(index, r.repository+":"+r.version, r.tarball); err != nil {
		return err
	}
	fmt.Printf("Wrote %s. Import it on every node, then install:\n\n", r.tarball)
	fmt.Printf("  ctr -n k8s.io images import %s\n", r.tarball)
	fmt.Printf("  helm install portico %s %s --set-string image.repository=%s,image.tag=%s\n", chartFolder, installFlags, r.repository, r.version)
	return nil
}

func (r *release) build() (v1.ImageIndex, error) {
	var programs []image.Program
	for _, platform := range r.platformList() {
		architecture, ok := strings.CutPrefix(platform, "linux/")
		if !ok {
			return nil, fmt.Errorf("PLATFORMS has %q; give a list like linux/amd64,linux/arm64", platform)
		}
		programs = append(programs, image.Program{Path: filepath.Join(r.work, architecture, "portico"), Architecture: architecture})
	}
	if len(programs) == 0 {
		return nil, errors.New("PLATFORMS is empty; give a list like linux/amd64,linux/arm64")
	}
	for _, program := range programs {
		if err := r.compile("linux", program.Architecture, program.Path); err != nil {
			return nil, err
		}
	}
	return image.Build(programs...)
}

func (r *release) platformList() []string {
	return strings.Fields(strings.ReplaceAll(r.platforms, ",", " "))
}

// compile gives the same bytes for the same source, version and Go release, wherever the checkout is.
func (r *release) compile(system, architecture, path string) error {
	fmt.Printf("Building portico %s for %s/%s.\n", r.version, system, architecture)
	cmd := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-o", path,
		"-ldflags=-s -w -X github.com/portico-k8s/portico/internal/version.release="+r.version, "./cmd/portico")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+architecture)
	return quietly(cmd)
}

// quietly runs a program, and shows its output only if it fails.
func quietly(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}
