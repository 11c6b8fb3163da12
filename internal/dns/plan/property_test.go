package plan_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership"
)

// A small world, so that claims, aliases and hand-made records collide all the time.
var (
	someName    = rapid.SampledFrom([]string{"a", "b", "c", "d", "@", "*.w", "x.w", "outside.example."})
	someKind    = rapid.SampledFrom([]object.Kind{object.Ingress, object.Service})
	someTargets = rapid.SampledFrom([][]string{
		nil, {"10.0.0.1"}, {"10.0.0.1"}, {"10.0.0.2"}, {"10.0.0.1", "fd00::1"}, {"203.0.113.1"}, {"a"}, {"b"}, {"y.w"}, {"lb.example."},
	})
	// These are for the rules on apexes, underscores and wildcards.
	someTreeName    = rapid.SampledFrom([]string{"@", "@", "_s", "*", "w", "*.w", "x.w", "y.x.w", "z.y.x.w", "_s.x.w", "*.x.w"})
	someTreeTargets = rapid.SampledFrom([][]string{nil, {"10.0.0.1"}, {"10.0.0.2"}, {"lb.example."}, {"TXT one"}, {"TXT two"}, {"10.0.0.1", "MX 1 mx.example"}})
	someObject      = rapid.Custom(func(t *rapid.T) object.Ref {
		return object.Ref{
			Kind:      someKind.Draw(t, "kind"),
			Namespace: rapid.SampledFrom([]string{"x", "y"}).Draw(t, "namespace"),
			Name:      rapid.SampledFrom([]string{"p", "q", "r"}).Draw(t, "name"),
		}
	})
)

// world is a cluster, a backend and an operator between them. The checks use only the first two.
type world struct {
	names   *rapid.Generator[string]
	targets *rapid.Generator[[]string]
	rules   plan.Rules
	now     time.Time
	cluster map[object.Ref][]claim.Claim
	backend map[string]record.Entry
	// lastClaimed is when each name last had a claim from each namespace.
	lastClaimed map[[2]string]time.Time

	planner *plan.Planner
	unknown map[object.Kind]plan.Gap
	current bool
}

// TestAnyOrderOfEventsAndFaults prints a seed when it fails; repeat it with -rapid.seed, and go deeper with -rapid.checks.
func TestAnyOrderOfEventsAndFaults(t *testing.T) {
	restricted := allow(t, "10.0.0.0/8", "fd00::/8")
	for name, edit := range map[string]func(*plan.Rules){
		"full":       func(*plan.Rules) {},
		"router":     likeRouter,
		"restricted": restricted,
		"immediate":  func(rules *plan.Rules) { rules.DeleteAfter = 0 },
		"tree":       func(rules *plan.Rules) { rules.Trusted, rules.StaleAfter = []string{"y"}, time.Minute },
	} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			w := &world{
				rules: baseRules(), now: time.Unix(1e9, 0), unknown: map[object.Kind]plan.Gap{},
				cluster: map[object.Ref][]claim.Claim{}, backend: map[string]record.Entry{}, lastClaimed: map[[2]string]time.Time{},
			}
			w.names, w.targets, w.rules.StaleAfter = someName, someTargets, 1000*time.Hour
			if edit(&w.rules); w.inTree() {
				w.names, w.targets = someTreeName, someTreeTargets
			}
			w.planner = plan.New(w.rules)
			steps := []func(*rapid.T){
				w.editObject, w.editObject, w.editObject, w.deleteObject, w.pass, w.pass, w.pass, w.tick,
				w.editByHand, w.breakKind, w.mendKinds, w.restart, w.approve,
			}
			for range rapid.IntRange(20, 200).Draw(t, "steps") {
				steps[rapid.IntRange(0, len(steps)-1).Draw(t, "step")](t)
			}
			w.converge(t)
		}))
	}
}

func (w *world) inTree() bool { return len(w.rules.Trusted) > 0 }

func (w *world) editObject(t *rapid.T) {
	who := someObject.Draw(t, "object")
	created := w.now.Unix()
	if earlier := w.cluster[who]; len(earlier) > 0 {
		created = earlier[0].Created
	}
	var claims []claim.Claim
	records := sets(w.targets.Draw(t, "targets")...)
	for _, name := range rapid.SliceOfNDistinct(w.names, 1, 2, rapid.ID).Draw(t, "names") {
		claims = append(claims, claim.Claim{Name: full(name), Object: who, Created: created, Records: records, Addressless: len(records) == 0})
	}
	w.change(who, claims)
}

func (w *world) deleteObject(t *rapid.T) { w.change(someObject.Draw(t, "object"), nil) }

func (w *world) change(who object.Ref, claims []claim.Claim) {
	if _, unknown := w.unknown[who.Kind]; !unknown {
		for _, c := range w.cluster[who] {
			w.lastClaimed[[2]string{c.Name, who.Namespace}] = w.now
		}
		w.planner.SetClaims(who, claim.Result{Claims: slices.Clone(claims)}, true, w.now)
	}
	w.cluster[who] = claims
}

func (w *world) tick(t *rapid.T) {
	w.now = w.now.Add(time.Duration(rapid.IntRange(1, 45).Draw(t, "seconds")) * time.Second)
}

func (w *world) editByHand(t *rapid.T) {
	entry := w.stored(full(w.names.Draw(t, "name")))
	switch records := sets(w.targets.Draw(t, "targets")...); {
	case w.ours(entry):
		entry.Records, entry.Unmarked = records, nil // Drift.
	case rapid.Bool().Draw(t, "another owner"):
		entry = record.Entry{Name: entry.Name, Records: records, Mark: ownership.Mark{Owner: "other", Target: "lan", Holders: []object.Ref{ref("x/p")}}}
	default:
		entry = record.Entry{Name: entry.Name, Unmarked: records}
	}
	w.backend[entry.Name] = entry
}

func (w *world) breakKind(t *rapid.T) {
	w.unknown[someKind.Draw(t, "kind")] = plan.OutOfDate
	w.planner.SetGaps(plan.Gaps{Unknown: maps.Clone(w.unknown)}, w.now)
}

func (w *world) mendKinds(*rapid.T) {
	clear(w.unknown)
	w.list()
}

func (w *world) list() {
	for who, claims := range w.cluster {
		if _, unknown := w.unknown[who.Kind]; !unknown {
			w.planner.SetClaims(who, claim.Result{Claims: slices.Clone(claims)}, false, w.now)
		}
	}
	w.planner.SetGaps(plan.Gaps{Unknown: maps.Clone(w.unknown)}, w.now)
}

func (w *world) restart(*rapid.T) {
	status := statusOf(w.planner)
	w.planner, w.current = plan.New(w.rules), false
	w.planner.Resume(status)
	w.list()
}

func (w *world) approve(*rapid.T) {
	if hold := w.planner.Summary().HeldRemovals; hold != nil {
		w.rules.Approval = hold.ID
		w.planner.SetRules(w.rules)
		clear(w.lastClaimed) // An approval does not wait.
	}
}

func (w *world) pass(t *rapid.T) {
	w.run(t, rapid.Bool().Draw(t, "resync"), func() string {
		return rapid.SampledFrom([]string{"ok", "ok", "ok", "refused", "lost", "saved but no reply"}).Draw(t, "outcome")
	})
}

// run is one pass of a publisher, against a backend that writes a change only if its Before holds.
func (w *world) run(t *rapid.T, resync bool, outcome func() string) (changes int) {
	if resync || !w.current {
		w.planner.SetStored(slices.Collect(maps.Values(w.backend)))
		w.current = true
	}
	w.planner.Advance(w.now)
	planned := w.planner.Changes()
	for _, change := range planned {
		w.checkSafe(t, change)
		fate := outcome()
		if stored := w.stored(change.Name()); !sameEntry(stored, change.Before) {
			fate = "lost"
		}
		if fate == "ok" || fate == "saved but no reply" {
			w.backend[change.Name()] = change.After
		}
		switch fate {
		case "ok":
			w.planner.Applied(change)
		case "refused":
			w.planner.Rejected(change, errors.New("refused"), w.now)
		default:
			w.current = false
		}
	}
	return len(planned)
}

func (w *world) checkSafe(t *rapid.T, change record.Write) {
	before, after := change.Before, change.After
	if !before.Mark.IsZero() && !w.ours(before) || !after.Unmarked.Equal(before.Unmarked) || (points(before.Unmarked) && points(after.Records)) {
		t.Fatalf("a foreign record would change: %+v", change)
	}
	if !dnsname.Within(change.Name(), domain) {
		t.Fatalf("a write outside the domain: %+v", change)
	}
	if before.Mark.IsZero() || isCopy(before) || w.inTree() {
		return
	}
	holder := before.Mark.Holders[0].Namespace
	for _, ref := range before.Mark.Holders {
		if _, unknown := w.unknown[ref.Kind]; unknown {
			t.Fatalf("a name that an unknown kind holds would change: %+v", change)
		}
	}
	if !after.Mark.IsZero() && after.Mark.Holders[0].Namespace == holder {
		return
	}
	if len(w.unknown) > 0 {
		t.Fatalf("a name would go or change hands while a kind is unknown: %+v", change)
	}
	// With allowedTargets, a claimed name does go if all that it has points where it may not.
	if w.rules.Allowed == nil && slices.ContainsFunc(w.claimsOn(change.Name()), func(c claim.Claim) bool { return c.Object.Namespace == holder }) {
		t.Fatalf("a name would be taken from a namespace that claims it: %+v", change)
	}
	if since := w.now.Sub(w.lastClaimed[[2]string{change.Name(), holder}]); w.rules.Allowed == nil && since < w.rules.DeleteAfter && w.rules.Approval == "" {
		t.Fatalf("a name would go %s after its claim: %+v", since, change)
	}
}

// converge ends the faults, and checks where that leads.
func (w *world) converge(t *rapid.T) {
	w.mendKinds(t)
	succeed := func() string { return "ok" }
	for quiet, round := 0, 0; quiet < 3; round++ {
		if round == 30 {
			t.Fatalf("still changing: %+v", w.planner.Changes())
		}
		w.now = w.now.Add(time.Hour)
		w.approve(t)
		if quiet++; w.run(t, true, succeed) > 0 {
			quiet = 0
		}
	}
	for _, line := range w.planner.Lines() {
		w.checkFinal(t, line.Stored.Name)
	}
	// Deciding only what was touched must come to the same as deciding everything.
	lines, problems := w.planner.Lines(), w.planner.Summary().Problems
	w.restart(t)
	w.run(t, true, succeed)
	if diff := cmp.Diff(outcomes(lines), outcomes(w.planner.Lines())) + cmp.Diff(problems, w.planner.Summary().Problems); diff != "" {
		t.Fatalf("a new planner disagrees:\n%s", diff)
	}
}

func (w *world) checkFinal(t *rapid.T, name string) {
	entry, claims := w.stored(name), w.claimsOn(name)
	if w.ours(entry) && len(claims) == 0 && !isCopy(entry) {
		t.Fatalf("%s stays with no claim", name)
	}
	if w.inTree() {
		w.checkNotHidden(t, name)
		return
	}
	if name == full("x.w") && w.ours(w.stored(full("*.w"))) {
		return // It may have to share the wildcard's targets.
	}
	free := entry.IsEmpty() && dnsname.Within(name, domain) && (w.rules.Capabilities.Wildcards || !dnsname.IsWildcard(name))
	for _, c := range claims {
		addresses, _ := c.Records.Get(record.A)
		if !slices.Contains(addresses.Values, "10.0.0.1") {
			continue
		}
		published, _ := entry.Records.Get(record.A)
		holds := w.ours(entry) && entry.Mark.Holders[0].Namespace == c.Object.Namespace && !entry.Records.Has(record.CNAME)
		if (free || holds) && !slices.Contains(published.Values, "10.0.0.1") {
			t.Fatalf("%s lacks what %s claims: %+v", name, c.Object, entry)
		}
	}
}

// checkNotHidden demands that a name of ours, and each one above it, has an address if a wildcard would give it one.
func (w *world) checkNotHidden(t *rapid.T, name string) {
	if entry := w.stored(name); !w.ours(entry) || len(entry.Records) == 0 {
		return
	}
	for host := name; host != domain; host = dnsname.Parent(host) {
		if entry := w.stored(host); strings.Contains(host, "_") || points(entry.All()) || len(entry.Unmarked) > 0 || !entry.Mark.IsZero() && !w.ours(entry) {
			continue
		}
		for above := dnsname.Parent(host); dnsname.Within(above, domain); above = dnsname.Parent(above) {
			var wildcard record.Sets
			if "*."+above != host {
				wildcard = w.stored("*." + above).All()
			}
			if wildcard.Has(record.A) && !wildcard.Has(record.CNAME) {
				t.Fatalf("%s has no address, although *.%s has %s", host, above, wildcard)
			}
			if len(wildcard) > 0 || len(w.stored(above).Unmarked) > 0 {
				break
			}
		}
	}
}

func points(records record.Sets) bool {
	return slices.ContainsFunc(records, func(set record.Set) bool { return set.Type.Points() })
}

func isCopy(entry record.Entry) bool { return entry.Mark.Holders[0].Kind == object.DNSTarget }

func (w *world) claimsOn(name string) []claim.Claim {
	all := slices.Concat(slices.Collect(maps.Values(w.cluster))...)
	return slices.DeleteFunc(all, func(c claim.Claim) bool { return c.Name != name })
}

func (w *world) stored(name string) record.Entry {
	entry := w.backend[name]
	entry.Name = name
	return entry
}

func (w *world) ours(entry record.Entry) bool { return entry.Mark.Owner == w.rules.Owner }

func sameEntry(a, b record.Entry) bool {
	return a.Mark.Equal(b.Mark) && a.Records.Equal(b.Records) && a.Unmarked.Equal(b.Unmarked)
}

func outcomes(lines []plan.Line) map[string]string {
	states := map[string]string{}
	for _, line := range lines {
		states[line.Stored.Name] = fmt.Sprint(line.State, line.Stored.Records, line.Stored.Mark, line.After)
	}
	return states
}
