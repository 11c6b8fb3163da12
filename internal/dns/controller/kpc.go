package controller

import (
	"context"
	"slices"
	"time"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/connect"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership/kpc"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

const (
	// kpcInterval is the least time between two reads of kpc, unless the backend is read.
	kpcInterval = 3 * time.Second
	kpcTimeout  = 15 * time.Second
)

// kpcWatch is the last read of the installation of kubernetes-pfsense-controller in adopt.kpc.
type kpcWatch struct {
	// wait is nil once kpc is known to have stopped.
	wait error
	at   time.Time
}

// adoptsKPC returns nil also where kpc cannot have written.
func (s *Setup) adoptsKPC() *v1alpha1.KPCAdoption {
	if spec := &s.target.Spec; spec.Adopt != nil && spec.Router != nil && !s.rules.Teardown {
		return spec.Adopt.KPC
	}
	return nil
}

// followKPC reads the state of kpc before a pass, unless it has just been read.
func (w *worker) followKPC(ctx context.Context) {
	conn := w.conn
	if conn.backend == nil || (time.Now().Before(conn.nextRead) && time.Since(conn.kpc.at) < kpcInterval) {
		return
	}
	waited := conn.kpc.wait != nil
	conn.kpc.read(ctx, w.setup, w.Shared, w.tracker.planner)
	if waited && conn.kpc.wait == nil && conn.current {
		conn.nextRead = time.Time{} // It may have written until it stopped.
	}
}

func (w *kpcWatch) read(ctx context.Context, setup *Setup, shared *connect.Shared, planner *plan.Planner) {
	from := setup.adoptsKPC()
	if from == nil {
		planner.SetKPC(nil)
		return
	}
	known := &plan.KPC{}
	state, err := readKPC(ctx, shared, *from)
	w.wait, w.at = err, time.Now()
	if err == nil {
		known, w.wait = setup.listedIn(state.Store), state.Running
	}
	// A dry run is made while kpc still runs, to show what will be taken over.
	if w.wait != nil && (err != nil || !setup.target.Spec.DryRun) {
		known.WaitReason, known.WaitMessage = fault.ReasonOf(w.wait), w.wait.Error()
	}
	planner.SetKPC(known)
}

func readKPC(ctx context.Context, shared *connect.Shared, from v1alpha1.KPCAdoption) (kpc.State, error) {
	if shared.Objects == nil {
		return kpc.State{}, fault.New(kpc.Unreadable, "files cannot tell whether kpc still runs; run Portico on kpc's cluster, or remove adopt.kpc")
	}
	ctx, cancel := context.WithTimeout(ctx, kpcTimeout)
	defer cancel()
	return kpc.Read(ctx, shared.Objects, from)
}

// nextRead returns the zero time unless something is waited for.
func (w *kpcWatch) nextRead() time.Time {
	if w.wait == nil {
		return time.Time{}
	}
	return w.at.Add(kpcInterval)
}

func (w *kpcWatch) unreadable() bool { return fault.ReasonOf(w.wait) == kpc.Unreadable }

func (s *Setup) listedIn(store *kpc.Store) *plan.KPC {
	listed := &plan.KPC{Rows: map[string][]string{}, Expected: map[string]bool{}}
	add := func(name, row string, expected bool) {
		name = dnsname.Fold(name)
		listed.Rows[name] = append(listed.Rows[name], dnsname.Fold(row))
		slices.Sort(listed.Rows[name])
		listed.Expected[name] = listed.Expected[name] || expected
	}
	for name := range store.ServiceHosts {
		add(name, name, s.selector.Selects(object.Service))
	}
	for name := range store.IngressHosts {
		add(name, name, s.selector.Selects(object.Ingress))
	}
	for parent, aliases := range store.Aliases {
		for _, name := range aliases {
			add(name, parent, s.target.Spec.Mirrored != nil)
		}
	}
	return listed
}
