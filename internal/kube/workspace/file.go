package workspace

import (
	"fmt"
	"strings"
	"time"

	"github.com/portico-k8s/portico/internal/kube/gitops"
	"github.com/portico-k8s/portico/internal/kube/manifest"
)

const (
	// SettleTime is how long new content must stand still before it counts.
	SettleTime = 2 * time.Second
	// unfinishedTime takes its place for content that looks unfinished.
	unfinishedTime = 10 * time.Second
)

// content is what a path was found to hold.
type content struct {
	manifest.File

	gone bool
	// excluded stands, as an empty file, for one that had objects before --exclude matched it.
	excluded bool
	raw      *gitops.File
	parsed   *manifest.Set
}

func (c *content) written() *gitops.File {
	if c.raw == nil {
		c.raw = &gitops.File{File: c.File, Set: c.Written()}
	}
	return c.raw
}

func (c *content) set() manifest.Set {
	if c.parsed == nil {
		c.parsed = new(c.written().Set.Admit())
	}
	return *c.parsed
}

func (c *content) equal(other *content) bool {
	return other != nil && c.gone == other.gone && c.excluded == other.excluded &&
		c.Dangling == other.Dangling && c.Content == other.Content && fmt.Sprint(c.Err) == fmt.Sprint(other.Err)
}

func (c *content) isBlank() bool { return len(c.written().Set.Empty) > 0 || c.Dangling }

// isEmpty is also true of what stands in for manifests that cannot be seen: a link to nowhere, or a template.
func (c *content) isEmpty() bool { return c.isBlank() || c.written().Set.Doubtful }

// hasNothing is also true of YAML that is not meant for a cluster, such as an error message that was saved in place of a download.
func (c *content) hasNothing() bool {
	set := c.written().Set
	return len(set.Objects)+len(set.Errors)+len(set.Unread) == 0 && (!c.IsKustomization() || c.isEmpty() || c.gone)
}

func (c *content) ending() (end ending) {
	if objects := c.set().Objects; len(objects) > 0 {
		end.Object = objects[len(objects)-1].Ref().String()
	}
	end.LineLength = len(c.Content) - 1 - strings.LastIndex(strings.TrimSuffix(c.Content, "\n"), "\n")
	return end
}

// file is one path over time.
type file struct {
	past past
	// remembered says that past was read from the history, or is worth a place there.
	remembered bool
	// atStart is true until some content has settled, for a file that was there, or missing, at the first poll.
	atStart bool
	// outside says that it is not below the workspace's paths, and is followed because a build names it.
	outside bool
	// settled is the content that counts, and pending a newer one. Either may be nil.
	settled, pending *content
	// since is when pending last changed, and shortened how it lacks what the file had, if it does.
	since     time.Time
	shortened string
}

// see takes what the path holds at a poll. since is the time to count from if that is new.
func (f *file) see(found *content, since time.Time) {
	switch {
	case found.equal(f.settled):
		f.pending, f.past.Unfinished = nil, unfinished{}
	case !found.equal(f.pending) || (!found.gone && !found.Modified.Equal(f.pending.Modified)):
		f.pending, f.since = found, since
		f.shortened = f.howShortened()
		if !f.wasUnfinished() {
			f.past.Unfinished = unfinished{}
		}
	}
}

func (f *file) howShortened() string {
	switch {
	case f.pending.gone:
		return "is gone"
	case f.pending.isEmpty():
		return "is empty"
	case f.lostItsEnd():
		return "has lost its end"
	case f.wasUnfinished():
		return "looks unfinished"
	}
	return ""
}

// lostItsEnd compares with the content before, or else with what is remembered of it.
func (f *file) lostItsEnd() bool {
	if f.settled != nil && (len(f.settled.set().Objects) > 0 || (f.past.Built && !f.settled.isBlank())) {
		return lostItsEnd(f.settled.Content, f.pending.Content)
	}
	return len(f.pending.Content) < f.past.Size && f.pending.ending() != f.past.End
}

// wasUnfinished reports whether another process, or one before a restart, was waiting for the pending content.
func (f *file) wasUnfinished() bool {
	return f.atStart && !f.past.Unfinished.Since.IsZero() && f.past.Unfinished.Size == len(f.pending.Content)
}

// needsNoWait is true of a stream, and of a change that bears on no object, such as one of a status in the state folder.
func (f *file) needsNoWait() bool {
	hadNothing := len(f.past.Objects) == 0 && !f.past.Unknown && !f.past.Built
	return f.pending.Stream || (hadNothing && (f.pending.gone || (f.pending.hasNothing() && !f.pending.isEmpty())))
}

// wait says why the pending content does not count yet, or nothing. long says that it looks unfinished.
func (f *file) wait(now time.Time) (why string, long bool) {
	const counts = "%s, and counts once it has stood still for %s"
	switch still := now.Sub(f.since); {
	case f.needsNoWait():
		return "", false
	case f.shortened != "" && still < unfinishedTime:
		return fmt.Sprintf(counts, f.shortened, unfinishedTime), true
	case f.shortened != "" && hasWriter(f.pending.Path):
		return f.shortened + ", and is still open for writing", true
	case still < SettleTime:
		return fmt.Sprintf(counts, "has changed", SettleTime), false
	case still < unfinishedTime && hasWriter(f.pending.Path): // A program may keep a finished file open for good.
		return fmt.Sprintf(counts, "is still open for writing", unfinishedTime), true
	}
	return "", false
}

// settle lets the pending content count.
func (f *file) settle() {
	f.settled, f.pending = f.pending, nil
	set := f.settled.set()
	switch {
	case len(set.Errors) > 0:
		f.past.Objects = union(f.past.Objects, namesIn(set))
	case len(set.Objects) > 0:
		f.past = past{Objects: namesIn(set), Built: f.past.Built}
	case f.atStart && !f.remembered:
		f.past.Unknown = f.settled.isEmpty()
	}
	if !f.settled.hasNothing() {
		f.past.Size, f.past.End = len(f.settled.Content), f.settled.ending()
	}
	f.past.Unfinished = unfinished{}
	f.remembered, f.atStart = len(f.past.Objects) > 0 || f.past.Unknown || f.past.Built || f.settled.isEmpty(), false
}

// wasEmptied reports a file of a build that has lost all of its content. What goes with a patch or a Kustomization has no list.
func (f *file) wasEmptied() bool {
	return f.past.Built && f.past.Size > 0 && f.settled != nil &&
		(f.settled.isBlank() || (f.settled.hasNothing() && len(f.past.Objects) > 0 && !f.settled.IsKustomization()))
}
