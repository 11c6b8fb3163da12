//go:build !linux

package filecache

import (
	"io/fs"
	"time"
)

// changeTime is unknown here, so every poll reads every file.
func changeTime(fs.FileInfo) (changed time.Time, known bool) { return time.Time{}, false }
