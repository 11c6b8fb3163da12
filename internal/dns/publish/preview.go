package publish

import (
	"context"
	"time"

	"github.com/portico-k8s/portico/internal/dns/connect"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/inventory"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// Preview is what a publisher that started now would find.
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

// Look makes a publisher's first pass, with the same code, and stops before writing.
// load must read into the inventory, or fail, each kind that it is given.
func Look(ctx context.Context, setup *Setup, shared *connect.Shared, inv *inventory.Inventory, load func([]object.Kind)) Preview {
	tracker, link := newTracker(inv), openLink(setup, shared)
	defer tracker.feed.Close()
	defer link.close()
	if setup.invalid != nil {
		return Preview{Report: newReport(setup, tracker, link)}
	}
	tracker.configure(setup, link)
	for tracker.absorb(); len(tracker.unread) > 0; tracker.absorb() {
		load(tracker.unread)
	}
	if link.backend != nil {
		link.kpc.look(ctx, setup, shared, tracker.planner)
		_ = link.read(ctx, setup, tracker.planner) // The link keeps the error for the report.
	}
	tracker.planner.Advance(time.Now())
	return Preview{
		Report: newReport(setup, tracker, link), Lines: tracker.planner.Lines(), Others: tracker.planner.Others(),
		Repair: link.repair, Unserved: link.unserved,
	}
}
