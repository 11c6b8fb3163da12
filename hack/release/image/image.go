// Package image wraps programs as OCI images, with no daemon and no base image. The same input gives the same bytes.
package image

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"io"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

const (
	// User is numeric, so that the kubelet can tell that it is not root.
	User = "65532:65532"
	// RootsPath is the first place where Go programs on Linux look for certificate authorities.
	RootsPath = "/etc/ssl/certs/ca-certificates.crt"
)

// Program is a Linux executable. In the image it is /<its file name>, and the entry point.
type Program struct {
	Path string
	// Architecture is spelled like GOARCH.
	Architecture string
	// Files maps further paths in the image to files on this machine, such as a dynamic loader.
	Files map[string]string
}

// Build returns an index with one image for each program.
func Build(programs ...Program) (v1.ImageIndex, error) {
	index := mutate.IndexMediaType(empty.Index, types.OCIImageIndex)
	for _, program := range programs {
		image, err := program.image()
		if err != nil {
			return nil, fmt.Errorf("making an image of %s: %w", program.Path, err)
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{
			Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: program.Architecture}},
		})
	}
	return index, nil
}

func (p Program) image() (v1.Image, error) {
	entrypoint := "/" + filepath.Base(p.Path)
	executable, err := os.ReadFile(p.Path)
	if err != nil {
		return nil, err
	}
	files := archive{entrypoint: {executable, 0o755}, RootsPath: {roots(), 0o644}}
	for inside, outside := range p.Files {
		content, err := os.ReadFile(outside)
		if err != nil {
			return nil, err
		}
		files[inside] = file{content, 0o755}
	}
	var packed bytes.Buffer
	if err := files.write(&packed); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed.Bytes())), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	base, err = mutate.ConfigFile(base, &v1.ConfigFile{
		OS:           "linux",
		Architecture: p.Architecture,
		RootFS:       v1.RootFS{Type: "layers"},
		Config:       v1.Config{Entrypoint: []string{entrypoint}, User: User, Env: []string{"PATH=/"}},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

// roots returns Mozilla's certificate authorities, at the version in go.mod rather than that of the building machine.
func roots() []byte {
	var text []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil { // A PEM file cannot say that a root is distrusted after a date.
			text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return text
}
