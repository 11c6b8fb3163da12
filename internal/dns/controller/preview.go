package controller

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/portico-k8s/portico/internal/dns/connect"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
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
	tracker.drainAll(ctx, objects)
	if conn.backend != nil {
		conn.kpc.read(ctx, setup, shared, tracker.planner)
		_ = conn.read(ctx, setup, tracker.planner) // The connection keeps the error for the report.
		tracker.drainAll(ctx, objects)             // Stored records may point at further names.
	}
	tracker.planner.Advance(time.Now())
	return Preview{
		Report: newReport(setup, tracker, conn), Lines: tracker.planner.Lines(), Others: tracker.planner.Others(),
		Repair: conn.repair, Unserved: conn.unserved,
	}
}

// drainAll drains until every kind that is needed has been listed.
func (t *tracker) drainAll(ctx context.Context, objects *store.Store) {
	for t.drain(); t.unread; t.drain() {
		objects.Load(ctx, t.needs...)
	}
}

// previewForCommand decides here, from what the operator has read if it can be asked.
func previewForCommand(ctx context.Context, setup *Setup, shared *connect.Shared, objects *store.Store) Preview {
	var reading *connect.Reading
	var unasked, unseenKey error
	if shared.Operator != nil && setup.invalid == nil {
		reading, unasked = shared.Operator.ReadTarget(ctx, setup.target, setup.place)
	}
	if reading != nil {
		setup.access, setup.inaccessible, setup.untransferable = reading, setup.keyless, reading.Untransferable.Err()
	} else if apierrors.IsForbidden(setup.untransferable) { // That is no fault of the target's.
		unseenKey, setup.untransferable = setup.untransferable, nil
	}
	preview := NewPreview(ctx, setup, shared, objects)
	preview.Failure = fault.Unasked(preview.Failure, unasked)
	if unseenKey != nil {
		preview.Unreadable = append(slices.Clip(preview.Unreadable), fault.Unasked(unseenKey, unasked).Error())
	}
	return preview
}

// Read is the operator's half of a command's preview.
func (s *Setup) Read(ctx context.Context, shared *connect.Shared) *connect.Reading {
	conn := connectTo(s, shared)
	defer conn.close()
	reading := &connect.Reading{Failure: fault.TextOf(conn.err), Untransferable: fault.TextOf(s.untransferable)}
	if conn.backend != nil {
		reading.Take(ctx, conn.backend)
	}
	return reading
}
