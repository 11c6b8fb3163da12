// Package gitops makes of a repository's files the objects that a cluster would get. It builds kustomizations, follows Flux's
// Kustomizations and Argo CD's Applications within the repository, and names what it cannot render. It fetches and runs nothing.
package gitops

import (
	"io"
	"slices"

	"github.com/portico-k8s/portico/internal/kube/kustomize"
	"github.com/portico-k8s/portico/internal/kube/manifest"
)

// Options say which files are read, and how.
type Options struct {
	Paths   []string
	Exclude manifest.Globs
	// Vars come before the variables that the files give.
	Vars map[string]string
	// AllowUnread becomes the Set's Waived.
	AllowUnread bool
}

// File is one of those below Options.Paths, or one that they name.
type File = kustomize.File

// Input is the content of the files.
type Input struct {
	Files []*File
	// Outdated are the files that have changed since. Their objects count only if no other file defines them.
	Outdated map[*File]bool
	// Scan returns the file at a path that is not among Files, or the manifests in such a folder.
	Scan func(path string) []*File
}

// Result is what the files make.
type Result struct {
	manifest.Set

	// Built has the absolute paths of the files that bear on more than the objects written in them, as a patch does.
	Built map[string]bool
}

// Read renders the files as they are now. The path "-" stands for stdin.
func Read(options Options, stdin io.Reader) manifest.Set {
	scan := func(paths ...string) (files []*File) {
		for file := range (&manifest.Scanner{Paths: paths, Stdin: stdin, Exclude: options.Exclude}).Scan() {
			files = append(files, &File{File: file, Set: file.Written()})
		}
		return files
	}
	return Render(options, Input{Files: scan(options.Paths...), Scan: func(path string) []*File { return scan(path) }}).Set
}

type renderer struct {
	*tree

	repository *repository
	// shared are the objects that belong to no one cluster, in which a Kustomization may find its variables.
	shared []manifest.Object
}

// Render gives each file one role: it is built, it is read as it stands, or it is passed over.
func Render(options Options, input Input) Result {
	r := &renderer{tree: newTree(options, input)}
	r.repository = newRepository(r.tree)
	roots := r.findRoots()
	groups := r.buildRoots(roots)
	plain, outdated := r.readPlain(roots.plain)
	result := choose(groups)
	r.listCharts(&result, roots.charts)
	result.set.Add(r.leftOver(roots))
	set := manifest.Merge(append(plain, result.set.Admit()), outdated)
	set.Unread = append(set.Unread, unsupplied(&set, slices.Concat(result.releases, r.helmReleases(set.Objects)))...)
	set.Errors, set.Unread, set.Waived = distinct(set.Errors), distinct(set.Unread), options.AllowUnread
	return Result{Set: set, Built: r.built}
}

// readPlain returns the sets of the files that are read as they stand. One that a build has used after all is not.
func (r *renderer) readPlain(files []*File) (current, outdated []manifest.Set) {
	for _, file := range files {
		if r.isUsed(file) {
			continue
		}
		set := r.substitute(file.Set, r.outsideFlux())
		if !slices.EqualFunc(set.Objects, file.Set.Objects, func(a, b manifest.Object) bool { return a.Ref() == b.Ref() }) {
			r.built[manifest.Absolute(file.Path)] = true
		}
		if r.input.Outdated[file] {
			outdated = append(outdated, set.Admit())
		} else {
			current = append(current, set.Admit())
		}
	}
	return current, outdated
}

// leftOver counts the files that nothing has read.
func (r *renderer) leftOver(roots roots) (set manifest.Set) {
	for _, file := range roots.others {
		switch {
		case r.isUsed(file):
		case file.Err != nil: // It may be a folder, or the kustomization that would list the rest.
			set.Add(file.Set)
		case len(file.Set.Objects) > 0 && !roots.inChart(file):
			set.Unlisted = append(set.Unlisted, file.Path)
		default:
			set.Passed = append(set.Passed, file.Path)
		}
	}
	return set
}

// distinct drops repeats, which come of a base that several overlays use.
func distinct[T error](all []T) []T {
	seen := map[string]bool{}
	return slices.DeleteFunc(all, func(err T) bool {
		repeated := seen[err.Error()]
		seen[err.Error()] = true
		return repeated
	})
}
