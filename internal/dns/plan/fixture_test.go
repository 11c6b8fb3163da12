package plan_test

import (
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/object"
)

const (
	domain     = "home.example"
	delay      = 30 * time.Second
	staleAfter = 24 * time.Hour
)

func baseRules() plan.Rules {
	return plan.Rules{
		Identity: plan.Identity{Target: "lan", Owner: "homelab", Domains: []string{domain}, Installation: "0000000a"},
		Capabilities: record.Capabilities{
			Types: []record.Type{record.A, record.AAAA, record.CNAME, record.TXT, record.MX}, Wildcards: true, NamesHideWildcards: true, TTL: true,
		},
		DeleteAfter: delay, StaleAfter: staleAfter,
	}
}

// full completes a short name: "app" is in the domain, "@" is the domain, and one that ends in a dot is whole.
func full(short string) string {
	if whole, ok := strings.CutSuffix(short, "."); ok {
		return whole
	}
	return strings.TrimPrefix(short+"."+domain, "@.")
}

// sets reads targets as claims do, with "TXT text" and "MX 10 host" besides.
func sets(targets ...string) record.Sets {
	var records record.Sets
	for _, target := range targets {
		set := record.Set{Type: record.CNAME, Values: []string{full(target)}, TTL: 60}
		if typed, value, ok := strings.Cut(target, " "); ok {
			set.Type, set.Values[0] = record.Type(typed), value
		} else if address, err := netip.ParseAddr(target); err == nil {
			set.Type, set.Values[0] = map[bool]record.Type{true: record.A, false: record.AAAA}[address.Is4()], target
		}
		records = records.With(set)
	}
	return records
}

// ref reads "namespace/name" as an Ingress, or a whole reference.
func ref(text string) object.Ref {
	if strings.Count(text, "/") == 1 {
		text = "Ingress/" + text
	}
	parsed, _ := object.ParseRef(text)
	return parsed
}

// fixture is a planner with a map for its backend.
type fixture struct {
	*testing.T
	*plan.Planner

	rules   plan.Rules
	now     time.Time
	backend map[string]record.Entry
	claims  map[object.Ref][]claim.Claim
	born    map[object.Ref]int64
	writes  int
}

func newFixture(t *testing.T, edits ...func(*plan.Rules)) *fixture {
	b := &fixture{
		T: t, rules: baseRules(), now: time.Unix(1e9, 0),
		backend: map[string]record.Entry{}, claims: map[object.Ref][]claim.Claim{}, born: map[object.Ref]int64{},
	}
	for _, edit := range edits {
		edit(&b.rules)
	}
	b.Planner = plan.New(b.rules)
	return b
}

// ask makes an object claim one name, in place of what it claimed.
func (b *fixture) ask(who, name string, targets ...string) {
	b.askFor(claim.Claim{Object: ref(who), Name: full(name), Records: sets(targets...), Addressless: len(targets) == 0})
}

func (b *fixture) askFor(c claim.Claim) {
	if b.born[c.Object] == 0 {
		b.born[c.Object] = int64(len(b.born) + 1)
	}
	c.Created = b.born[c.Object]
	b.claims[c.Object] = []claim.Claim{c}
	b.SetClaims(c.Object, claim.Result{Claims: []claim.Claim{c}}, true, b.now)
}

func (b *fixture) withdraw(who string, observed bool) {
	delete(b.claims, ref(who))
	b.SetClaims(ref(who), claim.Result{}, observed, b.now)
}

func (b *fixture) edit(edit func(*plan.Rules)) {
	edit(&b.rules)
	b.SetRules(b.rules)
}

// byHand puts unmarked records on the backend.
func (b *fixture) byHand(name string, targets ...string) {
	b.put(name, func(entry *record.Entry) { entry.Unmarked = sets(targets...) })
}

func (b *fixture) put(name string, edit func(*record.Entry)) {
	entry := b.backend[full(name)]
	entry.Name = full(name)
	edit(&entry)
	b.backend[entry.Name] = entry
	b.SetStored(slices.Collect(maps.Values(b.backend)))
}

func statusOf(planner *plan.Planner) *v1alpha1.DNSTargetStatus {
	summary := planner.Summary()
	return &v1alpha1.DNSTargetStatus{Names: int32(summary.Names), RemovalStatus: summary.RemovalStatus, Stale: summary.Stale}
}

func (b *fixture) restart() {
	status := statusOf(b.Planner)
	b.Planner = plan.New(b.rules)
	b.Resume(status)
	for who, claims := range b.claims {
		b.SetClaims(who, claim.Result{Claims: slices.Clone(claims)}, false, b.now)
	}
	b.SetStored(slices.Collect(maps.Values(b.backend)))
}

// settle applies what is due, and demands that a second plan is empty.
func (b *fixture) settle() {
	b.Helper()
	b.Advance(b.now)
	for _, change := range b.Changes() {
		b.backend[change.Name()] = change.After
		b.Applied(change)
		b.writes++
	}
	if b.Advance(b.now); b.Pending() > 0 {
		b.Fatalf("a second plan is not empty: %+v", b.Changes())
	}
}

func (b *fixture) wait(duration time.Duration) {
	b.Helper()
	b.settle()
	b.now = b.now.Add(duration)
	b.settle()
}

func (b *fixture) want(name string, targets ...string) {
	b.Helper()
	b.settle()
	if got, want := b.backend[full(name)].Records.String(), sets(targets...).String(); got != want {
		b.Fatalf("%s has %q, want %q; problems: %v", name, got, want, b.Summary().Problems)
	}
}

// wantProblems takes each as "Reason namespace/name".
func (b *fixture) wantProblems(want ...string) {
	b.Helper()
	b.settle()
	var got []string
	for _, problem := range b.Summary().Problems {
		got = append(got, strings.TrimSpace(string(problem.Reason)+" "+strings.TrimPrefix(problem.Object.String(), "Ingress/")))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		b.Fatalf("problems (-want +got):\n%s", diff)
	}
}

func (b *fixture) wantHeld(count int) {
	b.Helper()
	b.settle()
	got := 0
	if hold := b.Summary().HeldRemovals; hold != nil {
		got = int(hold.Count)
	}
	if got != count {
		b.Fatalf("%d removals are held, want %d", got, count)
	}
}

func (b *fixture) wantNames(count int) {
	b.Helper()
	if b.settle(); b.Summary().Names != count {
		b.Fatalf("the target has %d names, want %d", b.Summary().Names, count)
	}
}

func (b *fixture) lose(kind object.Kind, gap plan.Gap) {
	b.SetGaps(plan.Gaps{Unknown: map[object.Kind]plan.Gap{kind: gap}}, b.now)
}

func allow(t *testing.T, items ...string) func(*plan.Rules) {
	allowed, err := plan.ParseAllowed(items)
	if err != nil {
		t.Fatal(err)
	}
	return func(rules *plan.Rules) { rules.Allowed = allowed }
}

func likeRouter(rules *plan.Rules) {
	rules.Capabilities = record.Capabilities{Types: []record.Type{record.A, record.AAAA}}
}
