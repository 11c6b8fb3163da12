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

// dist writes an archive for each platform, and then a list of their checksums that `sha256sum -c` reads.
func (r *release) dist() error {
	platforms := r.platformList()
	slices.Sort(platforms)
	if len(platforms) == 0 || slices.ContainsFunc(platforms, func(platform string) bool {
		system, architecture, _ := strings.Cut(platform, "/")
		return !slices.Contains(archiveSystems, system) || architecture == ""
	}) {
		return fmt.Errorf("DIST_PLATFORMS is %q; give a list like linux/amd64,darwin/arm64,windows/amd64", r.platforms)
	}
	common, err := commonEntries()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(r.folder, 0o755); err != nil {
		return err
	}
	var checksums []byte
	for _, platform := range slices.Compact(platforms) {
		name, packed, err := r.archive(platform, common)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(r.folder, name), packed, 0o644); err != nil {
			return err
		}
		checksums = fmt.Appendf(checksums, "%x  %s\n", sha256.Sum256(packed), name)
	}
	list := filepath.Join(r.folder, "portico_"+r.version+"_checksums.txt")
	if err := os.WriteFile(list, checksums, 0o644); err != nil {
		return err
	}
	fmt.Printf("Wrote %s and the archives that it lists:\n\n%s", list, checksums)
	return nil
}

func (r *release) archive(platform string, common []entry) (name string, packed []byte, err error) {
	system, architecture, _ := strings.Cut(platform, "/")
	path := filepath.Join(r.work, system, architecture, "portico")
	if err := r.compile(system, architecture, path); err != nil {
		return "", nil, err
	}
	program, err := os.ReadFile(path)
	if err != nil {
		return "", nil, err
	}
	name = strings.Join([]string{"portico", r.version, system, architecture}, "_")
	// The program tells from its file name whether kubectl started it, and what for.
	if system == "windows" { // Where making a link takes a privilege.
		packed, err = packZip(slices.Concat(common, []entry{
			{name: "portico.exe", content: program, mode: 0o755},
			{name: "kubectl-portico.exe", content: program, mode: 0o755},
			{name: "kubectl_complete-portico.cmd", content: []byte("@\"%~dp0kubectl-portico.exe\" __complete %*\r\n"), mode: 0o755},
		}))
		return name + ".zip", packed, err
	}
	packed, err = packTar(slices.Concat(common, []entry{
		{name: "portico", content: program, mode: 0o755},
		{name: "kubectl-portico", linkTo: "portico", mode: 0o777},
		{name: "kubectl_complete-portico", linkTo: "portico", mode: 0o777},
	}))
	return name + ".tar.gz", packed, err
}

// commonEntries has the licence, and the scripts that `portico completion` prints. Those only call the program, so its name is all they need.
func commonEntries() ([]entry, error) {
	licence, err := os.ReadFile("LICENSE")
	root := &cobra.Command{Use: "portico"}
	var bash, zsh, fish, powerShell bytes.Buffer
	err = errors.Join(err, root.GenBashCompletionV2(&bash, true), root.GenZshCompletion(&zsh),
		root.GenFishCompletion(&fish, true), root.GenPowerShellCompletionWithDesc(&powerShell))
	return []entry{
		{name: "LICENSE", content: licence, mode: 0o644},
		{name: "completions/portico.bash", content: bash.Bytes(), mode: 0o644},
		{name: "completions/_portico", content: zsh.Bytes(), mode: 0o644},
		{name: "completions/portico.fish", content: fish.Bytes(), mode: 0o644},
		{name: "completions/portico.ps1", content: powerShell.Bytes(), mode: 0o644},
	}, err
}
