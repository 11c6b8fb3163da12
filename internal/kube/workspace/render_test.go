package workspace_test

import (
	"os"
	"testing"
	"time"

	"github.com/portico-k8s/portico/test/fixtures/program"
)

const (
	overlay = "resources: [a.yaml, ../base]\npatches: [{path: rename.json, target: {name: a1}}]\n"
	rename  = `[{"op": "replace", "path": "/metadata/name", "value": "patched"}]` + "\n"
)

// onBuild has a kustomization with a patch, and a base outside the followed folder.
func onBuild(t *testing.T, test func(*disk)) {
	onDisk(t, func(d *disk) {
		program.Must(t, os.Mkdir(d.at("../base"), 0o700))
		d.write("../base/kustomization.yaml", "namePrefix: base-\nresources: [c.yaml]\n")
		d.write("../base/c.yaml", services("c"))
		d.write("rename.json", rename)
		d.write("kustomization.yaml", overlay)
		d.want(long, "a2 base-c patched", "")
		test(d)
	})
}

func TestEveryFileOfABuildMustStandStill(t *testing.T) {
	for _, test := range []struct{ file, text, names string }{
		{"kustomization.yaml", "resources: [b.yaml]\nnamePrefix: new-\n", "new-b"},
		{"rename.json", `[{"op": "replace", "path": "/metadata/name", "value": "other"}]` + "\n", "a2 base-c other"},
		{"../base/c.yaml", services("d"), "a2 base-d patched"},
		{"../base/kustomization.yaml", "namePrefix: next-\nresources: [c.yaml]\n", "a2 next-c patched"},
	} {
		onBuild(t, func(d *disk) {
			d.write(test.file, test.text)
			d.want(time.Second, "a2 base-c patched", "has changed")
			d.want(edit, test.names, "")
		})
	}
}

func TestAKustomizationThatIsCutOrGoneIsWaitedFor(t *testing.T) {
	onBuild(t, func(d *disk) {
		d.write("kustomization.yaml", "resources: [a.yaml, ../base]\n")
		d.want(pause, "a2 base-c patched", "has lost its end")
		d.remove("kustomization.yaml")
		d.want(pause, "a2 base-c patched", "is gone")
		d.write("kustomization.yaml", overlay)
		d.remove("../base/kustomization.yaml")
		d.want(pause, "a2 base-c patched", "is gone")
		d.want(long, "a2 patched", "has no kustomization.yaml")
		d.write("../base/kustomization.yaml", "resources: [c.yaml]\n")
		d.want(long, "a2 c patched", "")
	})
}

func TestAnEmptiedFileOfABuildIsBroken(t *testing.T) {
	for file, names := range map[string]string{"rename.json": "a1 a2 base-c", "a.yaml": "base-c", "../base/c.yaml": "a2 patched"} {
		onBuild(t, func(d *disk) {
			d.write(file, "")
			d.want(long, names, "was emptied, and was part of a build")
			d.start()
			d.want(long, names, "was emptied, and was part of a build")
			if actedOn := d.files.Objects[0].Unknown() == nil; actedOn == (file == "rename.json") {
				t.Errorf("without %s, the other objects are acted on: %t", file, actedOn)
			}
			d.write("kustomization.yaml", "resources: [b.yaml]\n")
			d.remove(file)
			d.want(long, "b", "")
		})
	}
}

func TestAPatchThatComesLateIsUsed(t *testing.T) {
	onDisk(t, func(d *disk) {
		d.write("kustomization.yaml", "resources: [a.yaml]\npatches: [{path: rename.json, target: {name: a1}}]\n")
		d.want(long, "a1 a2", "rename.json does not exist")
		d.write("rename.json", rename)
		d.want(long, "a2 patched", "")
	})
}

func TestWhatIsPassedOverHoldsWhatItsFileHad(t *testing.T) {
	for _, replace := range []func(*disk){
		func(d *disk) { d.write("a.yaml", "<html>Bad gateway</html>\n") },
		func(d *disk) { d.write("a.yaml", "apiVersion: v1\nkind: {{ kind }}\n") },
		func(d *disk) {
			d.remove("a.yaml")
			program.Must(t, os.Symlink("gone", d.at("a.yaml")))
		},
	} {
		onDisk(t, func(d *disk) {
			replace(d)
			d.want(long, "b", "")
			d.wantTaken("a1 a2")
		})
	}
}

func TestALinkToNowhereAtAStartMayHaveHeldAnything(t *testing.T) {
	onDisk(t, func(d *disk) {
		program.Must(t, os.Symlink("unmounted", d.at("apps")))
		d.start()
		d.want(long, "a1 a2 b", "")
		d.wantTaken("stranger")
	})
}

func TestWhatAnExcludedFileHadIsHeld(t *testing.T) {
	for _, built := range []bool{false, true} {
		onDisk(t, func(d *disk) {
			if built {
				d.write("kustomization.yaml", "resources: [a.yaml, b.yaml]\n")
				d.want(long, "a1 a2 b", "")
			}
			d.space.Exclude = []string{"a.*"}
			for range 2 {
				d.start()
				d.want(long, "b", "")
				d.wantTaken("a1 a2")
			}
			d.remove("a.yaml")
			d.want(long, "b", "")
			d.wantTaken("")
		})
	}
}
