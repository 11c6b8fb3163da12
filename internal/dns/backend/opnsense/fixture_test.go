package opnsense_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/opnsense"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
	standin "github.com/portico-k8s/portico/test/fixtures/opnsense"
)

const (
	app = "app.home.example"
	nas = "nas.home.example"
	web = "web.home.example"
)

var mark = ownership.Mark{Owner: "homelab", Target: "lan", Holders: []object.Ref{{Kind: object.Ingress, Namespace: "default", Name: "app"}}}

// fixture is a backend on a stand-in.
type fixture struct {
	*standin.Firewall
	t       *testing.T
	backend backend.Backend
	// entries, repair and waiting are what the last read found.
	entries         map[string]record.Entry
	repair, waiting string
	// adjust, when set, is applied to each new backend.
	adjust func(backend.Backend)
}

type runner func(t *testing.T, release standin.Release, service standin.Service, test func(*fixture))

// runners gains the real daemons with the build tag integration.
var runners = map[string]runner{"model": runOnModel}

// runOnModel also simulates the clock.
func runOnModel(t *testing.T, release standin.Release, service standin.Service, test func(*fixture)) {
	synctest.Test(t, func(t *testing.T) {
		(&fixture{Firewall: standin.StartInProcess(t, release, service), t: t}).run(test)
	})
}

func (f *fixture) run(test func(*fixture)) {
	f.connect(remote.Endpoint{})
	f.read()
	test(f)
}

// on runs a test for each service on each of these releases, or else on one before 25.7 and one after.
func on(t *testing.T, services []standin.Service, test func(*fixture), releases ...standin.Release) {
	runWith(t, runners, services, test, releases)
}

// onModel is on for a test of the API or of time, in which the daemon's own behaviour plays no part.
func onModel(t *testing.T, services []standin.Service, test func(*fixture), releases ...standin.Release) {
	runWith(t, map[string]runner{"model": runOnModel}, services, test, releases)
}

func runWith(t *testing.T, runners map[string]runner, services []standin.Service, test func(*fixture), releases []standin.Release) {
	t.Parallel()
	if releases == nil {
		releases = []standin.Release{standin.Old, standin.Current}
	}
	for name, run := range runners {
		for _, service := range services {
			for _, release := range releases {
				t.Run(fmt.Sprint(name, "-", service, "-", release), func(t *testing.T) {
					t.Parallel()
					run(t, release, service, test)
				})
			}
		}
	}
}

var (
	unbound = []standin.Service{standin.Unbound}
	dnsmasq = []standin.Service{standin.Dnsmasq}
	both    = slices.Concat(unbound, dnsmasq)
)

// connect makes a backend that knows nothing, as after a restart of the operator.
func (f *fixture) connect(endpoint remote.Endpoint) {
	f.t.Helper()
	endpoint.URL, endpoint.CA, endpoint.Username = f.URL, f.CA, f.Key
	if endpoint.Password == "" {
		endpoint.Password = f.Secret
	}
	config := opnsense.Config{Endpoint: endpoint, Service: v1alpha1.RouterServiceResolver}
	if f.Service == standin.Dnsmasq {
		config.Service = v1alpha1.RouterServiceForwarder
	}
	limiters := remote.NewLimiters(state.Folder(f.t.TempDir()))
	if f.Transport == nil { // The clock is real.
		limiters.SaveInterval = 0
	}
	limiters.Transport = f.Transport
	var err error
	f.backend, err = config.Open(backend.Env{Limiters: limiters}, backend.Scope{})
	f.check(err)
	if f.adjust != nil {
		f.adjust(f.backend)
	}
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) read() {
	f.t.Helper()
	snapshot, err := f.backend.Read(f.t.Context())
	f.check(err)
	f.entries, f.repair, f.waiting = map[string]record.Entry{}, snapshot.Repair, snapshot.Waiting
	for _, entry := range snapshot.Entries {
		f.entries[entry.Name] = entry
	}
}

// byHand adds a row, applies it and reads.
func (f *fixture) byHand(name, address string) string {
	f.t.Helper()
	id := f.AddHost(name, address, "by hand")
	f.Apply()
	f.read()
	return id
}

// configure applies settings and reads.
func (f *fixture) configure(settings standin.Settings) {
	f.t.Helper()
	f.Configure(settings)
	f.Apply()
	f.read()
}

// set returns the change that gives a name these addresses, or removes it when there are none.
func (f *fixture) set(name string, addresses ...string) record.Write {
	var sets record.Sets
	for _, address := range addresses {
		set := record.Set{Type: record.A, Values: []string{address}}
		if strings.Contains(address, ":") {
			set.Type = record.AAAA
		}
		sets = sets.With(set)
	}
	return f.change(name, sets...)
}

func (f *fixture) change(name string, sets ...record.Set) record.Write {
	before := f.entries[name]
	before.Name = name
	after := before
	after.Mark, after.Records = ownership.Mark{}, nil
	for _, set := range sets {
		if set.TTL == 0 && f.backend.Traits().TTL {
			set.TTL = 3600
		}
		after.Mark, after.Records = mark, after.Records.With(set)
	}
	return record.Write{Before: before, After: after}
}

func (f *fixture) adopt(name string, addresses ...string) record.Write {
	change := f.set(name, addresses...)
	change.After.Unmarked = nil
	return change
}

// try applies changes and reads. What was not refused must be read back, with nothing left to repair.
func (f *fixture) try(changes ...record.Write) backend.Refusals {
	f.t.Helper()
	refusals, err := f.backend.Apply(f.t.Context(), changes)
	f.check(err)
	f.read()
	f.equal("the repair", f.repair, "")
	for _, change := range changes {
		got := f.entries[change.Name()]
		if refusals[change.Name()] == nil && (!got.Mark.Equal(change.After.Mark) || !got.Records.Equal(change.After.Records)) {
			f.t.Fatalf("read %+v after writing %+v", got, change.After)
		}
	}
	return refusals
}

func (f *fixture) apply(changes ...record.Write) {
	f.t.Helper()
	if refusals := f.try(changes...); len(refusals) > 0 {
		f.t.Fatalf("refused: %v", refusals)
	}
}

// wantRefused demands that a change is refused with this words, and that the firewall is not written to.
func (f *fixture) wantRefused(change record.Write, words string) {
	f.t.Helper()
	before := f.Counts()
	f.contains("the refusal of "+change.Name(), f.try(change)[change.Name()], words)
	f.equal("the counts", f.Counts(), before)
}

func (f *fixture) wantFault(err error, reason fault.Reason, words string) {
	f.t.Helper()
	if err == nil || fault.ReasonOf(err) != reason || !strings.Contains(err.Error(), words) {
		f.t.Fatalf("got %v (%s), want %s with %q", err, fault.ReasonOf(err), reason, words)
	}
}

func (f *fixture) wantReadFault(reason fault.Reason, words string) {
	f.t.Helper()
	_, err := f.backend.Read(f.t.Context())
	f.wantFault(err, reason, words)
}

func (f *fixture) wantApplyFault(reason fault.Reason, words string, changes ...record.Write) {
	f.t.Helper()
	_, err := f.backend.Apply(f.t.Context(), changes)
	f.wantFault(err, reason, words)
}

func (f *fixture) lookup(name, recordType string) []string {
	f.t.Helper()
	values, err := f.Lookup(name, recordType)
	f.check(err)
	return values
}

func (f *fixture) wantServed(name string, addresses ...string) {
	f.t.Helper()
	f.equal("the addresses of "+name, slices.Concat(f.lookup(name, "A"), f.lookup(name, "AAAA")), addresses)
}

func (f *fixture) equal(what string, got, want any) {
	f.t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		f.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (f *fixture) contains(what string, got any, part string) {
	f.t.Helper()
	if !strings.Contains(fmt.Sprint(got), part) {
		f.t.Errorf("%s is %q, want it to hold %q", what, got, part)
	}
}
