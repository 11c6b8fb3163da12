package manifest_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/reconcile/background"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o644))
}

func read(paths ...string) manifest.Set { return manifest.Read(paths, nil) }

func TestFoldersAreSearched(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "in/a.yaml", service("a"))
	write(t, "in/b.YML", service("b"))
	write(t, "in/deep/er.yaml/c.Json", serviceJSON("c"))
	write(t, "out/d.yaml", service("d"))
	for _, name := range []string{".hidden.yaml", ".git/x.yaml", "a.yaml~", "#a.yaml#", "a.yaml.swp", "a.yaml.orig", "notes.txt"} {
		write(t, "in/"+name, service("skipped"))
	}
	must(t, os.Symlink("editor@host.1", "in/.#a.yaml"))
	must(t, os.Symlink("../out", "in/linked"))
	must(t, os.Symlink("..", "in/deep/loop"))
	expect(t, read("in"), "a b c d")
	expect(t, read("in/notes.txt", "in/.git"), "skipped")
}

func TestAFileReadsOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	// The layout of a mounted ConfigMap. A second reading would repeat the error.
	write(t, "..2026_01_02/a.yaml", service("a")+"---\nkind: Broken")
	must(t, os.Symlink("..2026_01_02", "..data"))
	must(t, os.Symlink("..data/a.yaml", "a.yaml"))
	absolute, err := filepath.Abs("a.yaml")
	must(t, err)
	expect(t, read(".", "a.yaml", absolute, "..data"), "a", "a.yaml: line 6: Broken needs an apiVersion")
}

func TestConflictNamesBothFilesAndKeepsTheFirst(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "one.yaml", service("a"))
	write(t, "two.yaml", service("a")+"spec: {}\n---\n"+service("a")+"  namespace: other")
	set := read(".")
	expect(t, set, "a a", "two.yaml: Service/a: already defined in one.yaml")
	if set.Objects[0].File != "one.yaml" {
		t.Errorf("kept the one from %s", set.Objects[0].File)
	}
}

func TestWhatCannotBeReadIsAnError(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "good.yaml", service("a"))
	write(t, "huge.yaml", "")
	must(t, os.Truncate("huge.yaml", manifest.MaxFileSize+1))
	must(t, os.Symlink("gone", ".apps"))
	expect(t, read(".apps", ".", "absent", "-"), "a",
		"apps: no such file", "huge.yaml: larger than 256 MiB", "absent: no such file", "standard input: not available")
}

func TestForbiddenPathsAreErrors(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root can read everything")
	}
	t.Chdir(t.TempDir())
	write(t, "a.yaml", "")
	must(t, os.Mkdir("empty", 0o755))
	for _, path := range []string{"a.yaml", "empty"} {
		must(t, os.Chmod(path, 0))
		expect(t, read(path), "", path+": permission denied")
	}
}

func TestAStreamGivesTheSameAtEachScan(t *testing.T) {
	out, in, err := os.Pipe()
	must(t, err)
	_, err = in.WriteString(service("a"))
	must(t, err)
	must(t, in.Close())
	scanner := manifest.Scanner{Paths: []string{fmt.Sprint("/dev/fd/", out.Fd()), "-"}, Stdin: strings.NewReader(service("b"))}
	for range 2 {
		var sets []manifest.Set
		for file := range scanner.Scan() {
			sets = append(sets, file.Parse())
		}
		expect(t, manifest.Merge(sets, nil), "a b")
	}
	must(t, out.Close())
}

func TestAFileThatChangesDuringTheReadIsAnError(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.yaml")
	write(t, path, strings.Repeat("\n", 8<<20))
	defer background.Go(t.Context(), func(ctx context.Context) {
		for size := int64(0); ctx.Err() == nil; size++ {
			_ = os.Truncate(path, 8<<20+size%1000) // A failure shows below.
		}
	})()
	program.Eventually(t, func() error {
		files := slices.Collect((&manifest.Scanner{Paths: []string{path}}).Scan())
		if files[0].Err == nil || files[0].Err.Error() != "changed while it was read" {
			return fmt.Errorf("the read gave the error %w", files[0].Err)
		}
		return nil
	})
}

func TestEmptyFilesAreNamed(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"a": "", "b": " \r\n\n", "c": "\ufeff# later\n---\n# too\n---", "full": service("a"), "values": "replicas: 2"} {
		write(t, "in/"+name+".yaml", text)
	}
	write(t, "unmounted/notes.txt", "")
	write(t, "twice/a.yaml", service("b"))
	set := manifest.Read([]string{"in", "unmounted", "twice/a.yaml", "twice", "-"}, strings.NewReader("\n"))
	expect(t, set, "a b")
	if want := []string{"in/a.yaml", "in/b.yaml", "in/c.yaml", "unmounted", "standard input"}; !slices.Equal(set.Empty, want) {
		t.Errorf("the empty ones are %q", set.Empty)
	}
}

func TestAnOutdatedDefinitionYields(t *testing.T) {
	old, moved := manifest.Parse("old.yaml", service("a")+"---\n"+service("b")), manifest.Parse("new.yaml", service("b")+"spec: {}")
	expect(t, manifest.Merge([]manifest.Set{moved}, []manifest.Set{old}), "b a")
}

func TestTheProcessDoesNotReadItsOwnOutput(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "a.yaml", service("a"))
	output, err := os.Create("plan.json")
	must(t, err)
	stdout := os.Stdout
	os.Stdout = output
	set := read(".")
	os.Stdout = stdout
	must(t, output.Close())
	if len(set.Empty) > 0 {
		t.Errorf("it read %q", set.Empty)
	}
}
