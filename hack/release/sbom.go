package main

import (
	"bytes"
	"cmp"
	"debug/buildinfo"
	"encoding/json"
	"fmt"
	"strings"
)

// cycloneDX has no time and no serial number, so the same program gives the same bytes.
type cycloneDX struct {
	BOMFormat   string `json:"bomFormat"`
	SpecVersion string `json:"specVersion"`
	Version     int    `json:"version"`
	Metadata    struct {
		Component component `json:"component"`
	} `json:"metadata"`
	Components []component `json:"components"`
}

type component struct {
	Type    string `json:"type"`
	Name    string `json:"name"`
	Version string `json:"version"`
	PURL    string `json:"purl"`
	Hashes  []hash `json:"hashes,omitempty"`
}

type hash struct {
	Algorithm string `json:"alg"`
	Content   string `json:"content"`
}

func goComponent(kind, path, version string) component {
	return component{Type: kind, Name: path, Version: version, PURL: "pkg:golang/" + path + "@" + strings.ReplaceAll(version, "+", "%2B")}
}

// sbom lists the modules that the linker recorded in a program, and Go's standard library.
func (r *release) sbom(built binary) (artifact, error) {
	info, err := buildinfo.Read(bytes.NewReader(built.content))
	if err != nil {
		return artifact{}, fmt.Errorf("reading the modules of the program for %s/%s: %w", built.system, built.architecture, err)
	}
	document := cycloneDX{BOMFormat: "CycloneDX", SpecVersion: "1.6", Version: 1}
	document.Metadata.Component = goComponent("application", info.Main.Path, r.version)
	document.Metadata.Component.Hashes = []hash{{"SHA-256", artifact{content: built.content}.sum()}}
	goVersion, _, _ := strings.Cut(strings.TrimPrefix(info.GoVersion, "go"), " ") // Experiments follow a space.
	document.Components = []component{goComponent("library", "stdlib", goVersion)}
	for _, module := range info.Deps {
		module = cmp.Or(module.Replace, module)
		document.Components = append(document.Components, goComponent("library", module.Path, module.Version))
	}
	text, err := json.MarshalIndent(document, "", "  ")
	return artifact{r.baseName("portico", built) + ".cdx.json", append(text, '\n')}, err
}
