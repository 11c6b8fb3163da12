package workspace

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/portico-k8s/portico/internal/kube/gitops"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/object"
)

var errUnsettled = errors.New("has not settled")

// render builds what has settled, so that a build never sees a file that is being written.
func (f *Follower) render() {
	asked := map[string]bool{}
	input := gitops.Input{Outdated: map[*gitops.File]bool{}, Scan: func(path string) []*gitops.File {
		asked[path] = true
		return f.settledAt(path)
	}}
	for _, key := range f.order {
		if one := f.files[key]; one.settled != nil && !one.outside && !one.settled.excluded {
			input.Files, input.Outdated[one.settled.written()] = append(input.Files, one.settled.written()), one.pending != nil
		}
	}
	result := gitops.Render(f.space.Options, input)
	f.rendered = result.Set
	f.noteBuilt(result)
	f.doubtAfterEmptying()
	if len(result.Errors) == 0 { // Otherwise the build may not have got as far as it will.
		f.followOnly(asked)
	}
}

// noteBuilt remembers the objects of a built file under the names that they ended up with.
func (f *Follower) noteBuilt(result gitops.Result) {
	made := map[string][]manifest.Object{}
	if len(result.Built) > 0 {
		for _, one := range result.Objects {
			made[keyOf(one.File)] = append(made[keyOf(one.File)], one)
		}
	}
	for key, one := range f.files {
		switch {
		case one.settled == nil || one.wasEmptied():
		case result.Built[key]:
			one.past.Built, one.past.Objects = true, union(one.past.Objects, namesIn(manifest.Set{Objects: made[key]}))
			if len(made[key])+len(result.Errors) == 0 { // A patch only looks like an object.
				one.past.Objects = nil
			}
			if !one.settled.isBlank() && one.settled.Err == nil {
				one.past.Size, one.past.End, one.past.Unknown, one.remembered = len(one.settled.Content), one.settled.ending(), false, true
			}
		case len(result.Errors) == 0 && one.past.Built:
			one.past.Built, one.remembered = false, len(one.past.Objects) > 0 || one.settled.isEmpty()
		}
	}
}

// doubtAfterEmptying keeps objects from being published without what an emptied patch, overlay or Kustomization did to them.
func (f *Follower) doubtAfterEmptying() {
	deploys := func(ref object.Ref) bool {
		return ref.Kind == "Kustomization" || strings.HasPrefix(string(ref.Kind), "Application")
	}
	for _, key := range f.order {
		if one := f.files[key]; one.wasEmptied() && (len(one.past.Objects) == 0 || slices.ContainsFunc(refsOf(one.past.Objects), deploys)) {
			for i := range f.rendered.Objects {
				f.rendered.Objects[i].Doubt = "may lack the changes of " + one.settled.Path + ", which was emptied; restore that, or delete it"
			}
			return
		}
	}
}

// settledAt returns the files at or below a path that a build names. From then on they are followed like those of the workspace.
func (f *Follower) settledAt(path string) (files []*gitops.File) {
	if !f.outside[path] {
		f.outside[path] = true
		for _, found := range f.scanOutside(path) {
			if key := keyOf(found.Path); f.files[key] == nil {
				f.start(key, found)
			}
		}
	}
	folder := keyOf(path)
	for _, key := range f.order {
		switch one := f.files[key]; {
		case !manifest.Within(key, folder), one.settled != nil && one.settled.excluded:
		case one.settled != nil:
			files = append(files, one.settled.written())
		case !one.pending.gone:
			files = append(files, (&content{File: manifest.File{Path: one.pending.Path, Err: errUnsettled}}).written())
		}
	}
	return files
}

// start takes a file that a build has just named as one that was there at a start.
func (f *Follower) start(key string, found *content) {
	before, remembered := f.history.Files[key]
	one, now := &file{past: before, remembered: remembered, atStart: true, outside: true}, time.Now()
	one.past.Built = true
	one.see(found, stillSince(found, before.Unfinished, now))
	f.files[key], f.order = one, append(f.order, key)
	if why := f.wait(one, now, time.Time{}); why != "" {
		f.waits = append(f.waits, found.Path+": "+why)
	} else {
		one.settle()
	}
}

func (f *Follower) scanOutside(path string) (all []*content) {
	for found := range (&manifest.Scanner{Paths: []string{path}, Exclude: f.space.Exclude, Cache: f.scanner.Cache}).Scan() {
		if !errors.Is(found.Err, fs.ErrNotExist) {
			all = append(all, &content{File: found})
		}
	}
	return all
}

// followOnly forgets the files outside the workspace that no build names any more.
func (f *Follower) followOnly(paths map[string]bool) {
	if maps.Equal(f.outside, paths) {
		return
	}
	f.outside = paths
	folders := slices.Collect(maps.Keys(paths))
	maps.DeleteFunc(f.files, func(key string, one *file) bool {
		return one.outside && !slices.ContainsFunc(folders, func(path string) bool { return manifest.Within(key, keyOf(path)) })
	})
	f.order = slices.DeleteFunc(f.order, func(key string) bool { return f.files[key] == nil })
}
