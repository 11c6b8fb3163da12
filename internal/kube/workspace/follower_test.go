package workspace_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portico-k8s/portico/internal/kube/config"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/kube/workspace"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const (
	// edit is long enough for an ordinary edit, pause too short for what looks unfinished, and long enough for anything.
	edit, pause, long = 3 * time.Second, 8 * time.Second, time.Minute
)

// disk is a folder of manifests, and a follower that polls it as `portico run` does.
type disk struct {
	t        *testing.T
	path     string
	space    *workspace.Workspace
	stdin    string
	follower *workspace.Follower
	files    *store.Files
}

// onDisk starts with a.yaml and b.yaml, which have long stood still.
func onDisk(t *testing.T, test func(*disk)) {
	synctest.Test(t, func(t *testing.T) {
		d := &disk{t: t, path: filepath.Join(t.TempDir(), "manifests")}
		var err error
		d.space, err = workspace.Open([]string{d.path}, t.TempDir())
		program.Must(t, err)
		d.write("a.yaml", services("a1", "a2"))
		d.write("b.yaml", services("b"))
		time.Sleep(time.Hour)
		d.start()
		d.want(0, "a1 a2 b", "")
		test(d)
	})
}

func services(names ...string) (text string) {
	for _, name := range names {
		text += fmt.Sprintf("---\napiVersion: v1\nkind: Service\nmetadata:\n  name: %s\nspec:\n  clusterIP: 192.0.2.10\n", name)
	}
	return text
}

func (d *disk) at(name string) string { return filepath.Join(d.path, name) }

// touch gives paths the time of the test's clock.
func (d *disk) touch(paths ...string) {
	for _, path := range paths {
		program.Must(d.t, os.Chtimes(path, time.Now(), time.Now()))
	}
}

func (d *disk) write(name, text string) {
	program.Must(d.t, os.MkdirAll(d.path, 0o700))
	program.Must(d.t, os.WriteFile(d.at(name), []byte(text), 0o600))
	d.touch(d.at(name), d.path)
}

func (d *disk) remove(names ...string) {
	for _, name := range names {
		program.Must(d.t, os.RemoveAll(d.at(name)))
		d.touch(filepath.Dir(d.at(name)))
	}
}

func (d *disk) start() {
	d.follower = d.space.Follow(strings.NewReader(d.stdin))
	d.poll()
}

func (d *disk) poll() {
	if d.follower.Poll() {
		d.files = d.follower.Files()
	}
	program.Must(d.t, d.follower.Save())
}

func (d *disk) load() *store.Files { return d.space.Load(strings.NewReader(d.stdin)) }

func unknownIn(files *store.Files) string {
	if err := errors.Join(append(slices.Clip(files.Errors), files.Unsettled)...); err != nil {
		return err.Error()
	}
	return ""
}

// want polls for a time, and then demands the objects that count, and a part of why there may be others.
func (d *disk) want(after time.Duration, names, unknown string) {
	d.t.Helper()
	for end := time.Now().Add(after); time.Now().Before(end); d.poll() {
		time.Sleep(500 * time.Millisecond)
	}
	var got []string
	for _, one := range d.files.Objects {
		got = append(got, one.Name)
	}
	slices.Sort(got)
	if cause := unknownIn(d.files); strings.Join(got, " ") != names || (cause == "") != (unknown == "") || !strings.Contains(cause, unknown) {
		d.t.Fatalf("got %q and %q, want %q and %q", got, cause, names, unknown)
	}
}

// wantTaken demands which of some Services may have vanished with an empty file, of the follower and of a command alike.
func (d *disk) wantTaken(want string) {
	d.t.Helper()
	for _, files := range []*store.Files{d.files, d.load()} {
		taken := slices.DeleteFunc([]string{"a1", "a2", "b", "stranger"}, func(name string) bool {
			return !files.EmptyFiles.Took(object.Ref{Kind: object.Service, Namespace: "default", Name: name})
		})
		if got := strings.Join(taken, " "); got != want {
			d.t.Fatalf("empty files took %q, want %q", got, want)
		}
	}
}

// slowInput ends only when any file would have settled.
type slowInput struct{}

func (slowInput) Read([]byte) (int, error) {
	time.Sleep(edit)
	return 0, io.EOF
}

func TestASlowPollIsNoTimeInWhichAFileStoodStill(t *testing.T) {
	onDisk(t, func(d *disk) {
		d.write("c.yaml", services("c1"))
		d.space.Paths = append(d.space.Paths, "-")
		d.follower = d.space.Follow(slowInput{})
		d.poll()
		d.want(0, "a1 a2 b", "c.yaml: has changed")
		d.want(time.Second, "a1 a2 b c1", "")
	})
}

func TestAnOrdinaryEditCountsWithinSeconds(t *testing.T) {
	onDisk(t, func(d *disk) {
		d.write("a.yaml", services("a2"))
		d.want(time.Second, "a1 a2 b", "a.yaml: has changed")
		d.want(edit, "a2 b", "")

		info, err := os.Stat(d.at("b.yaml"))
		program.Must(t, err)
		d.write("b.yaml", services("c"))
		program.Must(t, os.Chtimes(d.at("b.yaml"), info.ModTime(), info.ModTime()))
		d.want(edit, "a2 c", "")

		program.Must(t, os.Rename(d.at("b.yaml"), d.at("c.yaml")))
		d.want(edit, "a2 c", "")
	})
}

func TestWhatLooksUnfinishedWaitsLonger(t *testing.T) {
	for name, test := range map[string]struct {
		damage        func(*disk)
		cause, atLast string
	}{
		"between documents": {func(d *disk) { d.write("a.yaml", services("a1")) }, "a.yaml: has lost its end", "a1 b"},
		"in an address":     {func(d *disk) { d.write("a.yaml", strings.TrimSuffix(services("a1", "a2"), "0\n")) }, "a.yaml: has lost its end", "a1 a2 b"},
		"no bytes":          {func(d *disk) { d.write("a.yaml", "") }, "a.yaml: is empty", "b"},
		"renamed away":      {func(d *disk) { d.remove("a.yaml") }, "a.yaml: is gone", "b"},
		"an empty folder":   {func(d *disk) { d.remove("a.yaml", "b.yaml") }, "manifests: is empty", ""},
	} {
		t.Run(name, func(t *testing.T) {
			onDisk(t, func(d *disk) {
				test.damage(d)
				d.want(pause, "a1 a2 b", test.cause)
				if unknownIn(d.load()) == "" {
					t.Error("a command does not wait with the operator")
				}
				d.write("a.yaml", services("a1", "a2"))
				d.write("b.yaml", services("b"))
				d.want(time.Second, "a1 a2 b", "")

				test.damage(d)
				d.start()
				for range 2 { // A second restart does not end the wait either.
					time.Sleep(pause / 2)
					d.start()
					if cause := errors.Join(d.files.Errors...); cause == nil || len(d.files.Objects) > 1 {
						t.Fatalf("a start takes it for whole: %v", d.files.Objects)
					}
				}
				d.want(long, test.atLast, "")
			})
		})
	}
}

func TestAStartDoesNotWaitForWhatHasStoodStill(t *testing.T) {
	onDisk(t, func(d *disk) {
		d.write("a.yaml", services("a2"))
		d.start()
		d.want(0, "b", "a.yaml: has changed")
		d.want(edit, "a2 b", "")

		d.write("a.yaml", "")
		d.remove("b.yaml")
		time.Sleep(time.Hour)
		d.start()
		d.want(0, "", "")
		d.wantTaken("a2")
	})
}

func TestAFileThatIsOpenForWritingWaits(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells")
	}
	onDisk(t, func(d *disk) {
		begin := func(name, text string) *os.File {
			writer, err := os.Create(d.at(name))
			program.Must(t, err)
			_, err = writer.WriteString(text)
			program.Must(t, err)
			return writer
		}
		writer := begin("c.yaml", services("c"))
		d.want(pause, "a1 a2 b", "c.yaml: is still open for writing")
		d.want(long, "a1 a2 b c", "")
		program.Must(t, writer.Close())

		writer = begin("a.yaml", services("a1"))
		d.want(2*long, "a1 a2 b c", "a.yaml: has lost its end, and is still open for writing")
		program.Must(t, writer.Close())
		d.want(edit, "a1 b c", "")
	})
}

func TestACheckoutCountsWholeButABusyFileHoldsUpNoOther(t *testing.T) {
	onDisk(t, func(d *disk) {
		d.write("b.yaml", services("b", "c"))
		d.want(1500*time.Millisecond, "a1 a2 b", "b.yaml")
		d.write("a.yaml", services("a0", "a1", "a2"))
		d.want(1500*time.Millisecond, "a1 a2 b", "b.yaml: has changed, and waits for other files")
		d.want(1500*time.Millisecond, "a0 a1 a2 b c", "")

		d.write("b.yaml", services("b", "c", "d"))
		for i := range 7 {
			d.write("a.yaml", services(fmt.Sprint("busy", i), "a1", "a2"))
			time.Sleep(time.Second)
			d.poll()
		}
		d.want(0, "a0 a1 a2 b c d", "a.yaml: has changed")
	})
}

func TestAnObjectMayMoveOutOfAFileThatIsWaitedFor(t *testing.T) {
	onDisk(t, func(d *disk) {
		d.write("a.yaml", "# moved\n")
		d.write("b.yaml", services("b")+strings.ReplaceAll(services("a1", "a2"), ".10", ".11"))
		d.want(edit, "a1 a2 b", "a.yaml: is empty")
		if len(d.files.Errors) > 0 {
			t.Errorf("got %v", d.files.Errors)
		}
		d.want(long, "a1 a2 b", "")
		d.wantTaken("")
	})
}

func TestWhatAnEmptiedFileHeldIsRemembered(t *testing.T) {
	for _, text := range []string{"", " \n", "# Source: chart\n---\n", "404: Not Found"} {
		onDisk(t, func(d *disk) {
			d.write("a.yaml", "kind: [")
			d.want(long, "b", "a.yaml")
			d.write("a.yaml", text)
			d.want(long, "b", "")
			d.wantTaken("a1 a2")
			d.start()
			d.wantTaken("a1 a2")
			d.write("a.yaml", services("a1", "a2"))
			d.want(edit, "a1 a2 b", "")
			d.wantTaken("")
		})
	}
}

func TestAFolderThatIsMissingOrEmptyIsNoDeletion(t *testing.T) {
	onDisk(t, func(d *disk) {
		d.remove(".")
		d.want(pause, "a1 a2 b", "a.yaml: is gone")
		d.want(long, "", "manifests: no such file")
		d.write("notes.txt", "")
		d.want(long, "", "")
		d.wantTaken("a1 a2 b")
		d.write("a.yaml", services("a1", "a2"))
		d.want(pause, "a1 a2", "manifests: is gone")
		d.write("b.yaml", services("b"))
		d.want(edit, "a1 a2 b", "")
	})
}

func TestAPlaceholderCastsNoDoubtOnOtherFiles(t *testing.T) {
	onDisk(t, func(d *disk) {
		d.write("later.yaml", "")
		d.want(long, "a1 a2 b", "")
		d.wantTaken("")

		// Portico has not seen this one's past, so it may have held any object that no other file had.
		d.write("unseen.yaml", "")
		d.start()
		d.remove("b.yaml")
		d.want(long, "a1 a2", "")
		d.wantTaken("stranger")
		d.start()
		d.wantTaken("stranger")
	})
}

func TestEmptyStandardInputIsAnEmptiedFile(t *testing.T) {
	onDisk(t, func(d *disk) {
		d.space.Paths, d.stdin = []string{"-", d.at("b.yaml")}, services("a1")
		d.start()
		d.want(0, "a1 b", "")
		d.stdin = ""
		d.start()
		d.want(0, "b", "")
		d.wantTaken("a1")
	})
}

func TestAStateFolderAmongTheManifestsUnsettlesNothing(t *testing.T) {
	onDisk(t, func(d *disk) {
		d.space.Dir = d.at("state")
		d.start()
		for range 3 {
			d.write("status.json", fmt.Sprintf(`{"names": %d}`, time.Now().Unix()))
			if time.Sleep(time.Second); d.follower.Poll() {
				t.Fatalf("it changed to %q", d.follower.Waits())
			}
		}
	})
}

func TestAHistoryThatCannotBeUsedIsAnError(t *testing.T) {
	for text, want := range map[string]string{"{": "files.json is damaged", `{"version": 2}`: "files.json has version 2"} {
		space := open(t, t.TempDir())
		program.Must(t, os.WriteFile(filepath.Join(space.Dir, "files.json"), []byte(text), 0o600))
		err := store.OfFiles(space.Load(strings.NewReader("---"+dump)), "portico-system").Reload(t.Context(), config.Targets)
		if err = workspace.StateErrorIn(err); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", text, err)
		}
	}
}
