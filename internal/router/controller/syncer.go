package controller

import (
	"cmp"
	"context"
	"crypto/sha256"
	"maps"
	"slices"
	"time"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/ownership/reserved"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/reconcile/runner"
	"github.com/portico-k8s/portico/internal/remote"
	"github.com/portico-k8s/portico/internal/remote/pfsense"
	"github.com/portico-k8s/portico/internal/router/haproxy"
	"github.com/portico-k8s/portico/internal/router/item"
	"github.com/portico-k8s/portico/internal/router/plan"
)

const (
	// maxRounds bounds the calls of one pass for one package. A round that is turned down narrows the next.
	maxRounds = 8
	kpcPoll   = 5 * time.Second
)

// syncer reads, plans and writes the packages of one Router. A worker and a preview each have one.
type syncer struct {
	store    *store.Store
	feed     *store.Feed
	limiters *remote.Limiters
	resync   time.Duration
	// saved is told of each change that was written. If it is nil, nothing is saved, whatever the spec says.
	saved func(plan.Write)

	setup    *setup
	client   *pfsense.Client
	failure  error
	version  string
	planner  *plan.Planner
	packages map[item.Package]*remotePackage
	policies reserved.Tracker
	// current is the plan for the objects as they were last drained, if all their kinds were known.
	current *plan.Plan
	// empty is nil unless a file was, at the last drain.
	empty *store.EmptyFiles
	// wildcards are the parents of the wildcard hosts at the last drain.
	wildcards map[string]bool
}

func (s *syncer) configure(next *setup) {
	previous := s.setup
	s.setup = next
	if previous != nil && previous.sameSpec(next) {
		return
	}
	if previous == nil || previous.router.Spec.Endpoint().URL != next.router.Spec.Endpoint().URL {
		s.planner = plan.New(next.router)
	}
	s.version, s.packages = "", map[item.Package]*remotePackage{}
	s.failure = next.unusable
	if s.failure == nil {
		s.client, s.failure = pfsense.NewClient(next.endpoint, s.limiters)
	}
	for name, err := range next.packages {
		if err == nil && s.failure == nil {
			s.packages[name] = &remotePackage{name: name, backoff: runner.BackendBackoff(), rejections: map[[sha256.Size]byte]rejection{}}
		}
	}
}

// forgetReads has the next pass read each package, unless the firewall has asked for a wait.
func (s *syncer) forgetReads() {
	for _, p := range s.packages {
		p.state, p.nextRead = nil, fault.NotBefore(p.err)
	}
}

// pass brings the firewall as close to the objects as it can.
func (s *syncer) pass(ctx context.Context, objects *haproxy.Objects) *Report {
	spec := &s.setup.router.Spec
	input := plan.Input{Router: s.setup.router, Selector: s.setup.selector, Peering: s.setup.peering, Objects: objects, Teardown: s.setup.teardown()}
	report := &Report{Router: s.setup.router, Failure: s.failure, Packages: maps.Clone(s.setup.packages), edits: map[item.Package]error{}}
	input.Local = s.setup.local
	input.Doubts, report.emptyFiles = s.emptied, s.empty.Notes()
	input.KPC, report.Waiting = s.setup.readKPC(ctx, s.store.Reader())
	for _, p := range s.packages {
		if !p.readDue() {
			continue
		}
		p.read(ctx, s.client, s.resync)
		if p.state != nil && s.version == "" {
			s.version, _ = s.client.Version(ctx) // It is only shown, and is asked for again.
		}
	}
	report.Plan = s.decide(input)
	// A kpc that runs writes the same lists. One that cannot be seen matters only until the first adoption.
	waits := report.KPCRuns() || (report.Waiting != nil && report.Plan.Own == 0)
	save := s.saved != nil && !spec.DryRun && !waits
	for _, name := range slices.Sorted(maps.Keys(s.packages)) {
		p := s.packages[name]
		report.Plan = s.apply(ctx, p, input, report.Plan, save)
		if p.state != nil {
			p.err, report.read = nil, append(report.read, name)
			p.backoff.Reset()
			if p.hasPendingEdit() && (len(report.Plan.Due(name)) > 0 || p.state.Repair != "") {
				report.edits[name] = fault.New(fault.EditPending, "%s", p.state.Waiting)
			}
			if p.state.Repair != "" {
				report.Repairs = append(report.Repairs, string(name)+": "+p.state.Repair)
			} else if p.state.Outage != "" {
				p.err = fault.New(fault.NotServed, "%s", p.state.Outage)
			}
		}
		report.Packages[name] = cmp.Or(p.err, invalidSpec(report.Plan.Failures[name]))
	}
	report.Version, report.Unreadable = s.version, slices.Compact(slices.Sorted(maps.Values(objects.Unknown)))
	return report
}

// decide plans, and leaves out the objects whose changes the firewall is known to turn down.
func (s *syncer) decide(input plan.Input) *plan.Plan {
	input.Stored, input.Rejected = map[item.Package][]item.Stored{}, map[object.Ref]string{}
	for name, p := range s.packages {
		if p.state != nil {
			input.Stored[name] = p.state.Items
		}
	}
	for {
		decided, known := s.planner.Decide(input, time.Now()), len(input.Rejected)
		for name, p := range s.packages {
			for _, one := range groupsOf(decided.Due(name)) {
				if rejected, ok := p.rejections[one.digest]; ok {
					input.Rejected[one.object] = rejected.cause
				}
			}
		}
		if len(input.Rejected) == known {
			if len(input.Objects.Unknown) == 0 {
				s.current = decided
			}
			return decided
		}
	}
}

// apply writes one package's changes, or without save has them checked. It returns the plan for what is there afterwards.
func (s *syncer) apply(ctx context.Context, p *remotePackage, input plan.Input, decided *plan.Plan, save bool) *plan.Plan {
	for round := 0; p.state != nil; round++ {
		due := decided.Due(p.name)
		if (save && (p.hasPendingEdit() || len(due) == 0 && p.state.Repair == "")) || (!save && (len(due) == 0 || p.hasChecked(due))) {
			break
		}
		if round == maxRounds {
			p.fail(fault.New(fault.WriteFailed, "the lists of the package %s keep changing: look for another program that writes them", p.name))
			return s.decide(input)
		}
		written := p.send(ctx, s.client, due, save) && save
		decided = s.decide(input)
		if !written {
			continue
		}
		for _, one := range due {
			s.saved(one)
		}
		if p.rejectUnstored(due, decided) {
			decided = s.decide(input)
		}
	}
	return decided
}

// rejectUnstored stops an endless round of saves, where pfSense reads back something else than was written.
func (p *remotePackage) rejectUnstored(written []plan.Write, decided *plan.Plan) (found bool) {
	due := decided.Due(p.name)
	for _, left := range due {
		i := slices.IndexFunc(written, func(one plan.Write) bool { return one.Key == left.Key && one.Object == left.Object })
		for field, value := range left.Fields {
			if i < 0 || value.IsEmpty() || !value.Equal(written[i].Fields[field]) {
				continue
			}
			groups := groupsOf(due)
			digest := groups[slices.IndexFunc(groups, func(one group) bool { return one.object == left.Object })].digest
			cause := "pfSense does not store the field " + field + " of " + left.String() + " as it is written"
			p.rejections[digest] = rejection{cause, time.Now().Add(costlyRetry)}
			found = true
		}
	}
	return found
}

// nextPass returns when there is something to do although no object changed.
func (s *syncer) nextPass(report *Report) time.Time {
	times := []time.Time{time.Now().Add(s.resync)}
	if report.Waiting != nil && !s.setup.router.Spec.DryRun {
		times = append(times, time.Now().Add(kpcPoll))
	}
	if report.pendingEdit() != nil && !s.setup.router.Spec.DryRun {
		times = append(times, time.Now().Add(runner.EditPoll))
	}
	if !report.Plan.Review.IsZero() {
		times = append(times, report.Plan.Review)
	}
	for _, p := range s.packages {
		times = append(times, p.nextRead)
	}
	return slices.MinFunc(times, time.Time.Compare)
}
