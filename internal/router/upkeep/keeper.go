package upkeep

import (
	"cmp"
	"context"
	"crypto/sha256"
	"maps"
	"slices"
	"time"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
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

// keeper looks after one Router. Only its own goroutine uses it.
type keeper struct {
	Options

	// preview keeps it from saving, whatever the spec says.
	preview bool
	setup   *setup
	client  *pfsense.Client
	failure error
	version string
	planner *plan.Planner
	links   map[item.Package]*link
	// current is the plan for the objects as they were last drained, if all their kinds were known.
	current *plan.Plan
}

func (k *keeper) configure(next *setup) {
	previous := k.setup
	k.setup = next
	if previous != nil && previous.sameWishes(next) {
		return
	}
	if previous == nil || previous.router.Spec.Endpoint().URL != next.router.Spec.Endpoint().URL {
		k.planner = plan.New(next.router)
	}
	k.version, k.links = "", map[item.Package]*link{}
	if k.failure = next.unusable; k.failure == nil {
		k.client, k.failure = pfsense.NewClient(next.endpoint, k.Gates)
	}
	for name, err := range next.packages {
		if err == nil && k.failure == nil {
			k.links[name] = &link{name: name, rejections: map[[sha256.Size]byte]rejection{}}
		}
	}
}

// pass brings the firewall as close to the objects as it can.
func (k *keeper) pass(ctx context.Context, objects *haproxy.Objects) *Report {
	spec := &k.setup.router.Spec
	input := plan.Input{Router: k.setup.router, Selector: k.setup.selector, Peering: k.setup.peering, Objects: objects, Teardown: k.setup.teardown()}
	report := &Report{Router: k.setup.router, Failure: k.failure, Packages: maps.Clone(k.setup.packages)}
	input.KPC, report.Waiting = k.setup.readKPC(ctx, k.Reader)
	for _, l := range k.links {
		if time.Now().Before(l.nextRead) {
			continue
		}
		if l.read(ctx, k.client, k.Resync); l.state != nil && k.version == "" {
			k.version, _ = k.client.Version(ctx) // It is only shown, and is asked for again.
		}
	}
	report.Plan = k.decide(input)
	// A kpc that runs writes the same lists. One that cannot be seen matters only until the first adoption.
	waits := report.KPCRuns() || (report.Waiting != nil && len(report.Plan.Own) == 0)
	save := !k.preview && !spec.DryRun && !waits
	for _, name := range slices.Sorted(maps.Keys(k.links)) {
		l := k.links[name]
		report.Plan = k.apply(ctx, l, input, report.Plan, save)
		if l.state != nil {
			l.err, l.failures, report.read = nil, 0, append(report.read, name)
			if l.state.Repair != "" {
				report.Repairs = append(report.Repairs, string(name)+": "+l.state.Repair)
			} else if l.state.Outage != "" {
				l.err = fault.New(fault.NotServed, "%s", l.state.Outage)
			}
		}
		report.Packages[name] = cmp.Or(l.err, invalidSpec(report.Plan.Failures[name]))
	}
	report.Version, report.Unreadable = k.version, slices.Compact(slices.Sorted(maps.Values(objects.Unknown)))
	return report
}

// decide plans, and leaves out the objects whose changes the firewall is known to turn down.
func (k *keeper) decide(input plan.Input) *plan.Plan {
	input.Stored, input.Rejected = map[item.Package][]item.Stored{}, map[object.Ref]string{}
	for name, l := range k.links {
		if l.state != nil {
			input.Stored[name] = l.state.Items
		}
	}
	for {
		decided, known := k.planner.Decide(input, time.Now()), len(input.Rejected)
		for name, l := range k.links {
			for _, one := range groupsOf(decided.Due(name)) {
				if rejected, ok := l.rejections[one.digest]; ok {
					input.Rejected[one.object] = rejected.cause
				}
			}
		}
		if len(input.Rejected) == known {
			if len(input.Objects.Unknown) == 0 {
				k.current = decided
			}
			return decided
		}
	}
}

// apply writes one package's changes, or without save has them checked. It returns the plan for what is there afterwards.
func (k *keeper) apply(ctx context.Context, l *link, input plan.Input, decided *plan.Plan, save bool) *plan.Plan {
	for round := 0; l.state != nil; round++ {
		due := decided.Due(l.name)
		if (save && len(due) == 0 && l.state.Repair == "") || (!save && (len(due) == 0 || l.hasChecked(due))) {
			break
		}
		if round == maxRounds {
			l.fail(fault.New(fault.WriteFailed, "the lists of the package %s keep changing: look for another program that writes them", l.name))
			return k.decide(input)
		}
		written := l.send(ctx, k.client, due, save) && save
		if decided = k.decide(input); !written {
			continue
		}
		for _, one := range due {
			k.Observer.Changed(k.setup.router.Name, one)
		}
		if l.rejectUnstored(due, decided) {
			decided = k.decide(input)
		}
	}
	return decided
}

// rejectUnstored stops an endless round of saves, where pfSense reads back something else than was written.
func (l *link) rejectUnstored(written []plan.Change, decided *plan.Plan) (found bool) {
	due := decided.Due(l.name)
	for _, left := range due {
		i := slices.IndexFunc(written, func(one plan.Change) bool { return one.Key == left.Key && one.Object == left.Object })
		for field, value := range left.Fields {
			if i < 0 || value.IsEmpty() || !value.Equal(written[i].Fields[field]) {
				continue
			}
			groups := groupsOf(due)
			digest := groups[slices.IndexFunc(groups, func(one group) bool { return one.object == left.Object })].digest
			l.rejections[digest] = rejection{"pfSense does not store the field " + field + " of " + left.String() + " as it is written", time.Now().Add(costlyRetry)}
			found = true
		}
	}
	return found
}

// nextPass returns when there is something to do although no object changed.
func (k *keeper) nextPass(report *Report) time.Time {
	times := []time.Time{time.Now().Add(k.Resync)}
	if report.Waiting != nil && !k.setup.router.Spec.DryRun {
		times = append(times, time.Now().Add(kpcPoll))
	}
	if !report.Plan.Review.IsZero() {
		times = append(times, report.Plan.Review)
	}
	for _, l := range k.links {
		times = append(times, l.nextRead)
	}
	return slices.MinFunc(times, time.Time.Compare)
}
