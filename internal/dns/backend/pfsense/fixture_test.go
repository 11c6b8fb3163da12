//go:build integration

package pfsense_test

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/pfsense"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
	standin "github.com/portico-k8s/portico/test/fixtures/pfsense"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const home = "home.example"

var mark = ownership.Mark{
	Owner: "homelab", Target: "lan",
	Holders: []object.Ref{{Kind: object.Ingress, Namespace: "default", Name: "app"}},
}

// fixture is a backend on a stand-in, with the entries as last read or written.
type fixture struct {
	*standin.Firewall
	t       *testing.T
	service standin.Service
	backend backend.Backend
	entries map[string]record.Entry
	waiting string
}

func start(t *testing.T, service standin.Service, options standin.Options) *fixture {
	t.Helper()
	t.Parallel()
	f := &fixture{Firewall: standin.Start(t, options), t: t, service: service}
	f.connect(0)
	return f
}

func eachService(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Parallel()
	for _, service := range []standin.Service{standin.Resolver, standin.Forwarder} {
		t.Run(string(service), func(t *testing.T) { test(t, start(t, service, standin.Options{})) })
	}
}

// connect makes a backend that knows nothing, as after a restart of the operator.
func (f *fixture) connect(timeout time.Duration) {
	f.t.Helper()
	limiters := remote.NewLimiters(state.Folder(f.t.TempDir()))
	limiters.SaveInterval = 0
	endpoint := remote.Endpoint{URL: f.URL, Password: f.Password, CA: f.CA, Timeout: timeout}
	var err error
	f.backend, err = pfsense.Config{Endpoint: endpoint, Service: v1alpha1.RouterService(f.service)}.Open(backend.Env{Limiters: limiters}, backend.Scope{})
	program.Must(f.t, err)
}

// read returns the repair that is asked for.
func (f *fixture) read() string {
	f.t.Helper()
	snapshot, err := f.backend.Read(f.t.Context())
	if err != nil {
		f.t.Fatal(err)
	}
	f.entries, f.waiting = map[string]record.Entry{}, snapshot.Waiting
	for _, entry := range snapshot.Entries {
		f.entries[entry.Name] = entry
	}
	return snapshot.Repair
}

// set returns the change that gives a name these addresses, or removes it when there are none.
func (f *fixture) set(name string, addresses ...string) record.Write {
	before := f.entries[name]
	before.Name = name
	after := before
	after.Mark, after.Records = mark, sets(addresses...)
	if len(addresses) == 0 {
		after.Mark = ownership.Mark{}
	}
	return record.Write{Before: before, After: after}
}

func (f *fixture) adopt(name string, addresses ...string) record.Write {
	change := f.set(name, addresses...)
	change.After.Unmarked = change.Before.Unmarked.Filter(func(set record.Set) bool { return !change.After.Records.Has(set.Type) })
	return change
}

func (f *fixture) try(changes ...record.Write) backend.Refusals {
	f.t.Helper()
	refusals, err := f.backend.Apply(f.t.Context(), changes)
	if err != nil {
		f.t.Fatal(err)
	}
	for _, change := range changes {
		if refusals[change.Name()] == nil {
			f.entries[change.Name()] = change.After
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

func (f *fixture) wantFault(reason fault.Reason, changes ...record.Write) {
	f.t.Helper()
	if _, err := f.backend.Apply(f.t.Context(), changes); err == nil || fault.ReasonOf(err) != reason {
		f.t.Fatalf("Apply: got %v, want %s", err, reason)
	}
}

func (f *fixture) wantServed(name string, addresses ...string) {
	f.t.Helper()
	if got := f.Lookup(f.service, name); !slices.Equal(got, addresses) {
		f.t.Errorf("%s is served as %v, want %v", name, got, addresses)
	}
}

func (f *fixture) wantSettled() {
	f.t.Helper()
	if repair := f.read(); repair != "" {
		f.t.Errorf("a repair is asked for: %s", repair)
	}
}

// wantAsAfterRestart checks that the live updates left unbound with what it would load by itself.
func (f *fixture) wantAsAfterRestart() {
	f.t.Helper()
	list := func() []string { return slices.Sorted(strings.Lines(f.Control("list_local_data"))) }
	live := list()
	f.Restart(standin.Resolver)
	wantEqual(f.t, "the live records", live, list())
}

func sets(addresses ...string) record.Sets {
	var all record.Sets
	for _, address := range addresses {
		set := record.Set{Type: record.A, Values: []string{address}}
		if parsed, err := netip.ParseAddr(address); err == nil && parsed.Is6() {
			set.Type = record.AAAA
		}
		all = all.With(set)
	}
	return all
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantText(t *testing.T, what string, got any, part string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), part) {
		t.Errorf("%s is %q, want it to hold %q", what, got, part)
	}
}
