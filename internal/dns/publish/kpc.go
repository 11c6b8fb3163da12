package publish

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
	// kpcInterval is the least time between two looks at kpc, unless the backend is read.
	kpcInterval = 3 * time.Second
	kpcTimeout  = 15 * time.Second
)

// kpcWatch is the last look at the installation of kubernetes-pfsense-controller in adopt.kpc.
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

// followKPC sees to it that no pass decides on old news of kpc.
func (p *publisher) followKPC(ctx context.Context) {
	link := p.link
	if link.backend == nil || (time.Now().Before(link.nextRead) && time.Since(link.kpc.at) < kpcInterval) {
		return
	}
	waited := link.kpc.wait != nil
	if link.kpc.look(ctx, p.setup, p.options.Shared, p.tracker.planner); waited && link.kpc.wait == nil && link.current {
		link.nextRead = time.Time{} // It may have written until it stopped.
	}
}

func (w *kpcWatch) look(ctx context.Context, setup *Setup, shared *connect.Shared, planner *plan.Planner) {
	from := setup.adoptsKPC()
	if from == nil {
		planner.SetKPC(nil)
		return
	}
	known := &plan.KPC{}
	state, err := readKPC(ctx, shared, *from)
	if w.wait, w.at = err, time.Now(); err == nil {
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

// nextLook returns the zero time unless something is waited for.
func (w *kpcWatch) nextLook() time.Time {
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
