package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

var archiveSystems = []string{"linux", "darwin", "windows"}

// artifact is a file of a release.
type artifact struct {
	name    string
	content []byte
}

func (a artifact) sum() string { return fmt.Sprintf("%x", sha256.Sum256(a.content)) }

// binary is the program for one platform.
type binary struct {
	system, architecture string
	content              []byte
}

// dist writes an archive and an SBOM for each platform, what krew needs, and then a list of their checksums that `sha256sum -c` reads.
func (r *release) dist() error {
	platforms := r.platformList()
	slices.Sort(platforms)
	if len(platforms) == 0 || slices.ContainsFunc(platforms, func(platform string) bool {
		system, architecture, _ := strings.Cut(platform, "/")
		return !slices.Contains(archiveSystems, system) || architecture == ""
	}) {
		return fmt.Errorf("DIST_PLATFORMS is %q; give a list like linux/amd64,darwin/arm64,windows/amd64", r.platforms)
	}
	if err := r.checkKrew(); err != nil {
		return err
	}
	var binaries []binary
	for _, platform := range slices.Compact(platforms) {
		built, err := r.binary(platform)
		if err != nil {
			return err
		}
		binaries = append(binaries, built)
	}
	artifacts, err := r.artifacts(binaries)
	if err != nil {
		return err
	}
	return r.write(artifacts)
}

func (r *release) binary(platform string) (built binary, err error) {
	built.system, built.architecture, _ = strings.Cut(platform, "/")
	path := filepath.Join(r.work, built.system, built.architecture, "portico")
	if err = r.compile(built.system, built.architecture, path); err == nil {
		built.content, err = os.ReadFile(path)
	}
	return built, err
}

func (r *release) artifacts(binaries []binary) (artifacts []artifact, err error) {
	licence, err := os.ReadFile("LICENSE")
	if err != nil {
		return nil, err
	}
	licenceEntry := entry{name: "LICENSE", content: licence, mode: 0o644}
	scripts, err := completions()
	if err != nil {
		return nil, err
	}
	for _, built := range binaries {
		archive, packErr := built.pack(r.baseName("portico", built), slices.Concat([]entry{licenceEntry}, scripts, built.entries()))
		sbom, err := r.sbom(built)
		if err := errors.Join(packErr, err); err != nil {
			return nil, err
		}
		artifacts = append(artifacts, archive, sbom)
	}
	if r.downloadURL == "" {
		return artifacts, nil
	}
	plugin, err := r.krew(binaries, licenceEntry)
	return append(artifacts, plugin...), err
}

func (r *release) write(artifacts []artifact) error {
	if err := os.MkdirAll(r.folder, 0o755); err != nil {
		return err
	}
	list := artifact{name: "portico_" + r.version + "_checksums.txt"}
	for _, one := range artifacts {
		list.content = fmt.Appendf(list.content, "%s  %s\n", one.sum(), one.name)
	}
	for _, one := range append(artifacts, list) {
		if err := os.WriteFile(filepath.Join(r.folder, one.name), one.content, 0o644); err != nil {
			return err
		}
	}
	fmt.Printf("Wrote %s and the files that it lists:\n\n%s", filepath.Join(r.folder, list.name), list.content)
	return nil
}

func (r *release) baseName(prefix string, built binary) string {
	return strings.Join([]string{prefix, r.version, built.system, built.architecture}, "_")
}

// pack makes the kind of archive that is usual on the binary's system.
func (b binary) pack(baseName string, entries []entry) (artifact, error) {
	if b.system == "windows" {
		packed, err := packZip(entries)
		return artifact{baseName + ".zip", packed}, err
	}
	packed, err := packTar(entries)
	return artifact{baseName + ".tar.gz", packed}, err
}

// entries has the program under each of its names. It tells from its file name whether kubectl started it, and what for.
func (b binary) entries() []entry {
	if b.system == "windows" { // Where making a link takes a privilege.
		return []entry{
			{name: "portico.exe", content: b.content, mode: 0o755},
			{name: "kubectl-portico.exe", content: b.content, mode: 0o755},
			{name: "kubectl_complete-portico.cmd", content: []byte("@\"%~dp0kubectl-portico.exe\" __complete %*\r\n"), mode: 0o755},
		}
	}
	return []entry{
		{name: "portico", content: b.content, mode: 0o755},
		{name: "kubectl-portico", linkTo: "portico", mode: 0o777},
		{name: "kubectl_complete-portico", linkTo: "portico", mode: 0o777},
	}
}

// completions returns the scripts that `portico completion` prints. Those only call the program, so its name is all they need.
func completions() ([]entry, error) {
	root := &cobra.Command{Use: "portico"}
	var bash, zsh, fish, powerShell bytes.Buffer
	err := errors.Join(root.GenBashCompletionV2(&bash, true), root.GenZshCompletion(&zsh),
		root.GenFishCompletion(&fish, true), root.GenPowerShellCompletionWithDesc(&powerShell))
	return []entry{
		{name: "completions/portico.bash", content: bash.Bytes(), mode: 0o644},
		{name: "completions/_portico", content: zsh.Bytes(), mode: 0o644},
		{name: "completions/portico.fish", content: fish.Bytes(), mode: 0o644},
		{name: "completions/portico.ps1", content: powerShell.Bytes(), mode: 0o644},
	}, err
}
