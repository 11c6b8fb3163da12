package controller

import (
	"context"
	"time"

	"github.com/portico-k8s/portico/internal/dns/connect"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/store"
)

// Preview is what a worker that started now would find.
type Preview struct {
	*Report
	// Lines has the claims even when the backend could not be read, but then its states mean nothing.
	Lines []plan.Line
	// Repair is how what the backend serves differs from what it has saved.
	Repair string
	// Unserved are the names that Repair is about, if the backend can tell.
	Unserved []string
	// Others are the backend's records at names that have no line.
	Others map[string]record.Sets
}

// NewPreview makes a worker's first pass, with the same code, and stops before writing.
func NewPreview(ctx context.Context, setup *Setup, shared *connect.Shared, objects *store.Store) Preview {
	tracker, conn := newTracker(objects.Subscribe()), connectTo(setup, shared)
	defer tracker.feed.Close()
	defer conn.close()
	if setup.invalid != nil {
		return Preview{Report: newReport(setup, tracker, conn)}
	}
	tracker.configure(setup, conn)
	for tracker.drain(); tracker.unread; tracker.drain() {
		objects.Load(ctx, tracker.needs...)
	}
	if conn.backend != nil {
		conn.kpc.read(ctx, setup, shared, tracker.planner)
		_ = conn.read(ctx, setup, tracker.planner) // The connection keeps the error for the report.
	}
	tracker.planner.Advance(time.Now())
	return Preview{
		Report: newReport(setup, tracker, conn), Lines: tracker.planner.Lines(), Others: tracker.planner.Others(),
		Repair: conn.repair, Unserved: conn.unserved,
	}
}
