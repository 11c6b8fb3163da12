package workspace

import (
	"io"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/portico-k8s/portico/internal/kube/filecache"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/parallel"
	"github.com/portico-k8s/portico/internal/kube/state"
)

// gatherTime is how much longer a file that has stood still waits for others that are changing, so that a checkout counts whole.
const gatherTime = 3 * time.Second

// Follower reads the manifests again and again, and passes on only content that has stood still. It is for one goroutine.
type Follower struct {
	space   *Workspace
	scanner manifest.Scanner
	// once is for a command, which cannot wait.
	once bool

	// files is by absolute path. order has the same keys, as the last poll found them, and is nil before the first.
	files map[string]*file
	order []string
	// waits says of each file that has not settled why not.
	waits []string
	// outside are the paths that builds name, and rendered is what the settled files make.
	outside  map[string]bool
	rendered manifest.Set

	history, saved history
	historyErr     error
}

// Follow reads no manifest until Poll.
func (w *Workspace) Follow(stdin io.Reader) *Follower {
	scanner := manifest.Scanner{Paths: w.Paths, Stdin: stdin, Exclude: w.Exclude, Cache: &filecache.Cache{}}
	f := &Follower{space: w, scanner: scanner, files: map[string]*file{}, outside: map[string]bool{}}
	f.history, f.historyErr = readHistory(w.Dir)
	f.saved = f.history
	for key, remembered := range f.history.Files {
		if slices.ContainsFunc(w.Paths, func(path string) bool { return manifest.Within(key, keyOf(path)) }) || f.excludes(key) {
			f.files[key] = &file{past: remembered, remembered: true}
		}
	}
	return f
}

// Poll reads the files, and reports whether Files has changed.
func (f *Follower) Poll() (changed bool) {
	// The time is taken first, since nothing shows that a file stood still while others were read and parsed.
	first, now, waits := f.order == nil, time.Now(), []string{}
	f.scan()
	// Files that are gone come last, so defined has those that settle in this poll.
	lastChange, defined := f.lastChange(), sync.OnceValue(f.defined)
	for _, key := range f.order {
		one := f.files[key]
		if one.pending == nil {
			continue
		}
		renamed := one.pending.gone && !one.past.Built && !slices.ContainsFunc(one.past.Objects, func(name string) bool { return !defined()[name] })
		if why := f.wait(one, now, lastChange); why != "" && !renamed {
			waits = append(waits, one.pending.Path+": "+why)
			continue
		}
		changed = changed || !one.needsNoWait() || one.remembered || (one.settled != nil && !one.settled.hasNothing()) ||
			len(f.rendered.Errors) > 0 // A build may have missed it.
		f.settle(key)
	}
	f.order = slices.DeleteFunc(f.order, func(key string) bool { return f.files[key] == nil })
	changed = changed || first || !slices.Equal(waits, f.waits)
	f.waits = waits
	if changed {
		f.render()
	}
	if changed || len(f.waits) > 0 {
		f.remember()
	}
	return changed
}

// scan shows each file what its path holds now.
func (f *Follower) scan() {
	f.scanner.Cache.NextPoll()
	first, order := f.order == nil, []string{}
	see := func(key string, found *content) {
		if f.files[key] == nil {
			f.files[key] = &file{}
		}
		one, since := f.files[key], time.Now()
		if first {
			one.atStart, since = true, stillSince(found, one.past.Unfinished, since)
		}
		one.see(found, since)
		order = append(order, key)
	}
	for found := range f.contents(first) {
		key := keyOf(found.Path)
		see(key, found)
		f.files[key].outside = false
	}
	present := setOf(order)
	for _, path := range slices.Sorted(maps.Keys(f.outside)) {
		for _, found := range f.scanOutside(path) {
			if key := keyOf(found.Path); !present[key] {
				if f.files[key] == nil {
					f.files[key] = &file{past: past{Built: true}}
				}
				see(key, found)
				present[key], f.files[key].outside = true, true
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(f.files)) {
		switch one := f.files[key]; {
		case present[key]:
		case len(one.past.Objects) > 0 && f.excludes(key): // A pattern may match more than was meant.
			one.past.Built = false
			see(key, &content{File: manifest.File{Path: key}, excluded: true})
		default:
			see(key, &content{File: manifest.File{Path: key}, gone: true})
		}
	}
	f.order = order
}

// contents yields what the workspace's paths hold. At the first poll all of it is new, and is parsed side by side.
func (f *Follower) contents(first bool) iter.Seq[*content] {
	found := func(yield func(*content) bool) {
		f.scanner.Scan()(func(file manifest.File) bool { return yield(&content{File: file}) })
	}
	if !first {
		return found
	}
	all := slices.Collect(found)
	parallel.Each(all, func(_ int, one *content) { one.set() })
	return slices.Values(all)
}

// excludes reports whether a file is there, and is left out.
func (f *Follower) excludes(key string) bool {
	if !slices.ContainsFunc(f.space.Paths, func(top string) bool { return f.space.Exclude.Match(top, key) }) {
		return false
	}
	_, err := os.Stat(key)
	return err == nil
}

// stillSince returns when content that is found at a start last changed. For a missing path, its folder tells.
func stillSince(found *content, before unfinished, now time.Time) time.Time {
	if !before.Since.IsZero() && before.Size == len(found.Content) && !found.Modified.After(before.Since) {
		return before.Since
	}
	since := found.Modified
	for path := keyOf(found.Path); since.IsZero() && found.gone && path != filepath.Dir(path); {
		path = filepath.Dir(path)
		if info, err := os.Stat(path); err == nil {
			since = info.ModTime()
		}
	}
	if since.After(now) {
		return now
	}
	return since
}

func (f *Follower) lastChange() (last time.Time) {
	for _, one := range f.files {
		if one.pending != nil && !one.needsNoWait() && one.since.After(last) {
			last = one.since
		}
	}
	return last
}

// wait says why a file's pending content does not count yet, or nothing.
func (f *Follower) wait(one *file, now, lastChange time.Time) string {
	if f.once && !one.wasUnfinished() {
		return ""
	}
	why, long := one.wait(now)
	one.past.Unfinished = unfinished{}
	if long {
		one.past.Unfinished = unfinished{Size: len(one.pending.Content), Since: one.since.UTC()}
	}
	if why == "" && !f.once && !one.needsNoWait() && now.Sub(lastChange) < SettleTime && now.Sub(one.since) < SettleTime+gatherTime {
		return "has changed, and waits for other files that are changing"
	}
	return why
}

// defined returns the objects of the files that have settled and are not broken.
func (f *Follower) defined() map[string]bool {
	var names []string
	for _, one := range f.files {
		if one.pending == nil && !one.settled.hasNothing() && len(one.settled.set().Errors) == 0 {
			names = append(names, one.past.Objects...)
		}
	}
	return setOf(names)
}

func (f *Follower) settle(key string) {
	one := f.files[key]
	if !one.pending.gone {
		one.settle()
		return
	}
	delete(f.files, key)
	// A folder is among the files only while it is empty or cannot be read. That is no deletion, so it takes over what the file held.
	for folder := filepath.Dir(key); folder != key; key, folder = folder, filepath.Dir(folder) {
		if heir := f.files[folder]; heir != nil {
			heir.past.Objects, heir.remembered = union(heir.past.Objects, one.past.Objects), true
			if one.past.Built {
				heir.past.Built, heir.past.Size = true, max(heir.past.Size, one.past.Size)
			}
			return
		}
	}
}

// remember brings the history up to date. An object that has moved is no longer its empty file's.
func (f *Follower) remember() {
	elsewhere, files := f.defined(), map[string]past{}
	for key, one := range f.files {
		if one.settled != nil && one.settled.hasNothing() && !one.past.Built {
			one.past.Objects = slices.DeleteFunc(slices.Clone(one.past.Objects), func(name string) bool { return elsewhere[name] })
		}
		if one.remembered {
			files[key] = one.past
		}
	}
	f.history = f.history.succeededBy(files)
}

// Save stores what the files held, if that has changed. It takes the Lock.
func (f *Follower) Save() error {
	if f.historyErr != nil || reflect.DeepEqual(f.history, f.saved) {
		return f.historyErr
	}
	f.saved = f.history
	return write(state.Folder(f.space.Dir), historyName, f.history)
}

func keyOf(path string) string {
	if path == "-" || path == manifest.StdinName {
		return manifest.StdinName
	}
	return manifest.Absolute(path)
}
