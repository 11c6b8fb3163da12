package cli

import (
	"cmp"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/kube/manifest"
)

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region sarifRegion `json:"region"`
	} `json:"physicalLocation"`
	Logical []sarifLogicalLocation `json:"logicalLocations"`
}

type sarifRegion struct {
	StartLine   int `json:"startLine"`
	StartColumn int `json:"startColumn"`
	EndLine     int `json:"endLine"`
	EndColumn   int `json:"endColumn"`
}

type sarifLogicalLocation struct {
	Name string `json:"fullyQualifiedName"`
	Kind string `json:"kind"`
}

// sarifLocator gives every finding a URI and a region, without which GitHub refuses the whole file.
type sarifLocator struct {
	// origin is the folder that stands for objects with no file.
	origin string
	uris   map[string]string
}

func (l sarifLocator) locate(finding doctor.Finding) sarifLocation {
	location := sarifLocation{Logical: []sarifLogicalLocation{{finding.Object, "resource"}}}
	if finding.File != "" && l.uris[finding.File] == "" {
		l.uris[finding.File] = fileURI(finding.File)
	}
	location.Physical.Artifact.URI = cmp.Or(l.uris[finding.File], (&url.URL{Path: l.origin + "/" + finding.Object}).String())
	line := max(finding.Line, 1)
	location.Physical.Region = sarifRegion{line, 1, line, 2}
	return location
}

// fileURI is relative to the root of the Git checkout, as GitHub takes it to be, or else to the working directory.
// A file outside both has an absolute one.
func fileURI(path string) string {
	here, path := manifest.RealPath("."), manifest.RealPath(path)
	for _, root := range []string{manifest.Checkout(here), manifest.Checkout(filepath.Dir(path)), here} {
		if relative, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(relative) {
			return (&url.URL{Path: filepath.ToSlash(relative)}).String()
		}
	}
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}
