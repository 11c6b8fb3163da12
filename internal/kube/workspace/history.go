package workspace

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/state"
)

const (
	historyName    = "files"
	historyVersion = 1
)

// history is what the files held, so that a restart or a command can tell an emptied file from a placeholder.
// It has no content, and no hash of any, since files hold Secrets.
type history struct {
	Version int `json:"version"`
	// Files is by absolute path.
	Files map[string]past `json:"files"`
	// Deleted are the objects that were taken out of other files while one has an unknown past.
	Deleted []string `json:"deleted,omitempty"`
}

// past is what is remembered of one file.
type past struct {
	// Size and End are those of its last content that was not empty.
	Size int    `json:"size"`
	End  ending `json:"end,omitzero"`
	// Objects outlast a content that is empty or broken.
	Objects []string `json:"objects,omitempty"`
	// Unknown means that it was empty when Portico first saw it, at a start.
	Unknown bool `json:"unknown,omitzero"`
	// Built means that it bears on more than the objects written in it: a kustomization lists it, or it is one, or it deploys others.
	Built bool `json:"built,omitzero"`
	// Unfinished is set while the file has content that looks so.
	Unfinished unfinished `json:"unfinished,omitzero"`
}

// ending tells a file that was cut from one that an edit has made shorter.
type ending struct {
	Object     string `json:"object"`
	LineLength int    `json:"lineLength"`
}

type unfinished struct {
	Size  int       `json:"size"`
	Since time.Time `json:"since"`
}

func readHistory(dir string) (history, error) {
	h := history{Version: historyVersion}
	err := read(state.Folder(dir), historyName, &h)
	if err == nil && h.Version != historyVersion {
		err = StateError{fmt.Errorf("%s has version %d; use a later Portico, or remove it", filepath.Join(dir, historyName+".json"), h.Version)}
	}
	return h, err
}

// objects returns all that any file is remembered to have.
func (h history) objects() (all []string) {
	for one := range maps.Values(h.Files) {
		all = append(all, one.Objects...)
	}
	return all
}

// succeededBy returns the history that has these files.
func (h history) succeededBy(files map[string]past) history {
	next := history{Version: historyVersion, Files: files}
	if next.hasUnknownPast() {
		remaining := setOf(next.objects())
		next.Deleted = slices.DeleteFunc(union(h.Deleted, h.objects()), func(name string) bool { return remaining[name] })
	}
	return next
}

func (h history) hasUnknownPast() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(h.Files)), func(one past) bool { return one.Unknown })
}

// namesIn returns the objects as a history names them.
func namesIn(set manifest.Set) (names []string) {
	for _, one := range set.Objects {
		if ref := one.Ref(); ref.Name != "" && (!isConfiguration(ref) || one.GVK.Group == v1alpha1.GroupVersion.Group) {
			names = append(names, ref.String())
		}
	}
	return union(names, nil)
}

func isConfiguration(ref object.Ref) bool {
	return ref.Kind == object.DNSTarget || ref.Kind == object.Router
}

func refsOf(names []string) (refs []object.Ref) {
	for _, name := range names {
		if ref, valid := object.ParseRef(name); valid {
			refs = append(refs, ref)
		}
	}
	return refs
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
