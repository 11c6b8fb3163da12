// Package filecache spares a poll the reading of files whose size, times and inode show that they have not changed.
package filecache

import (
	"io/fs"
	"os"
	"time"
)

const (
	// racyTime is more than the coarsest tick of a file system's clock. A second edit within one tick leaves the times as they were.
	racyTime = 3 * time.Second
	// maxAge bounds how long an edit goes unseen that changes no time at all, as one through a memory mapping may.
	maxAge = 10 * time.Second
)

// Cache holds a text for each path: its content, or something made from that. The zero value is ready, and a nil one holds nothing.
// It is for one goroutine.
type Cache struct{ current, previous map[string]*entry }

type entry struct {
	info fs.FileInfo
	text string
	// since is when the file was first found with this info, and readAt is when the last read began.
	since, readAt time.Time
}

// Get returns what read does, and calls it unless the file is known to be as it was. info must have been taken just before.
func (c *Cache) Get(path string, info fs.FileInfo, read func() (string, error)) (string, error) {
	if c == nil || !info.Mode().IsRegular() {
		return read()
	}
	kept, now := c.previous[path], time.Now()
	if kept == nil || !same(kept.info, info) {
		kept = &entry{info: info, since: now}
	}
	if !kept.holdsAt(now) {
		text, err := read()
		if err != nil {
			return "", err
		}
		if text != kept.text { // The caller may hold the old text, which two copies would double.
			kept.text, kept.since = text, now
		}
		kept.readAt = now
	}
	if c.current == nil {
		c.current = map[string]*entry{}
	}
	c.current[path] = kept
	return kept.text, nil
}

// NextPoll forgets the paths that were not asked for since the last call.
func (c *Cache) NextPoll() { c.previous, c.current = c.current, nil }

// holdsAt needs a read from after the tick of the last edit. The file's clock may be another machine's, so since must show that too.
func (e *entry) holdsAt(now time.Time) bool {
	changed, known := changeTime(e.info)
	return known && e.readAt.Sub(changed) >= racyTime && e.readAt.Sub(e.since) >= racyTime && now.Sub(e.readAt) < maxAge
}

// same includes the time of the inode's last change, since programs such as `cp -p` set the other time back.
func same(a, b fs.FileInfo) bool {
	changedA, _ := changeTime(a)
	changedB, _ := changeTime(b)
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && changedA.Equal(changedB)
}
