package filecache_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portico-k8s/portico/internal/kube/filecache"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const interval = 500 * time.Millisecond

// polled is a file whose content the test sets apart from what a stat shows.
type polled struct {
	t     *testing.T
	cache filecache.Cache
	path  string
	info  fs.FileInfo
	text  string
	reads int
}

// poll runs a test on a clock that is ahead of the file system's.
func poll(t *testing.T, test func(*polled)) {
	later := time.Now().Add(time.Hour)
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(later))
		p := &polled{t: t, path: filepath.Join(t.TempDir(), "file"), text: "first"}
		p.write()
		test(p)
	})
}

// write keeps the size, the inode and the time of modification.
func (p *polled) write() {
	program.Must(p.t, os.WriteFile(p.path, []byte("text"), 0o600))
	program.Must(p.t, os.Chtimes(p.path, time.Time{}, time.Unix(1, 0)))
	info, err := os.Stat(p.path)
	program.Must(p.t, err)
	p.info = info
}

func (p *polled) after(wait time.Duration) (text string) {
	for ; wait > 0; wait -= interval {
		time.Sleep(interval)
		p.cache.NextPoll()
		var err error
		text, err = p.cache.Get(p.path, p.info, func() (string, error) { p.reads++; return p.text, nil })
		program.Must(p.t, err)
	}
	return text
}

func TestAFileThatStandsStillIsSeldomRead(t *testing.T) {
	poll(t, func(p *polled) {
		p.after(5 * time.Second)
		if p.reads = 0; p.after(time.Minute) != "first" || p.reads != 6 {
			t.Errorf("%d reads in a minute", p.reads)
		}
		if p.text = "other"; p.after(10*time.Second) != "other" {
			t.Error("an edit that changed no time was not seen")
		}
	})
}

func TestAnEditWithinOneTickOfTheClockIsSeenAtOnce(t *testing.T) {
	poll(t, func(p *polled) {
		p.after(2*time.Second + interval)
		if p.text = "other"; p.after(interval) != "other" {
			t.Error("it was not")
		}
	})
}

func TestAnEditThatSetsTheTimeBackIsSeenAtOnce(t *testing.T) {
	poll(t, func(p *polled) {
		p.after(5 * time.Second)
		for before := p.info; reflect.DeepEqual(before.Sys(), p.info.Sys()); { // Until the file system's clock ticks.
			p.write()
		}
		if p.text = "other"; p.after(interval) != "other" {
			t.Error("it was not")
		}
	})
}
