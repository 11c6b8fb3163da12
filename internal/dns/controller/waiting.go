package controller

import (
	"fmt"
	"time"

	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/events"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/reconcile/runner"
)

// editWait is what has been said of a wait for an administrator's edit.
type editWait struct {
	// since is when the names got their first Event, and lastRead is the last read that found the edit.
	since, lastRead time.Time
	names           map[string]bool
}

// awaitEdit takes the place of a write while the firewall has an edit that is saved and not applied.
func (w *worker) awaitEdit() {
	conn := w.conn
	conn.succeed()
	conn.nextRead = reconcile.Earliest(conn.nextRead, conn.lastRead.Add(runner.EditPoll))
	if !time.Now().Before(conn.nextRead) {
		conn.current = false // The edit may have been applied long ago.
	} else if !w.wait.lastRead.Equal(conn.lastRead) {
		w.announceWait()
	}
}

// announceWait adds an Event to the objects whose names wait, once for each wait and now and then while it lasts.
func (w *worker) announceWait() {
	conn := w.conn
	if time.Since(w.wait.since) > events.ReminderInterval {
		w.wait = editWait{since: time.Now(), names: map[string]bool{}}
	}
	w.wait.lastRead = conn.lastRead
	for _, change := range w.tracker.planner.Changes() {
		if name := change.Name(); !w.wait.names[name] {
			w.wait.names[name] = true
			for _, holder := range change.After.Mark.Holders {
				w.addEvent(holder, true, string(fault.EditPending), fmt.Sprintf("%s on DNSTarget %s: %s", name, w.Name, conn.waiting))
			}
		}
	}
}
