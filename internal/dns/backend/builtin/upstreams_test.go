package builtin

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/program"
	"github.com/portico-k8s/portico/test/fixtures/publicdns"
)

const www = "www." + zone

// share stores app, in a zone with these upstreams.
func (r *replica) share(upstreams ...string) *dnsdriver.Driver {
	r.t.Helper()
	driver := dnsdriver.Drive(r.t, r.storage.Backend(backend.Scope{Target: "lan", Domains: []string{zone}}, upstreams...))
	driver.Apply(driver.Change(app, "A 192.0.2.1"))
	return driver
}

func (r *replica) awaitOutage(reason fault.Reason) {
	r.t.Helper()
	program.Eventually(r.t, func() error {
		var got fault.Reason
		if outage := r.storage.UpstreamHealth([]string{zone}).Outage; outage != nil {
			got = outage.Reason
		}
		if got != reason {
			return fmt.Errorf("the outage is %q", got)
		}
		return nil
	})
}

func TestUpstreamsAreStoredWithTheZones(t *testing.T) {
	public, leader := publicdns.Start(t, www+". A 203.0.113.1"), newReplica(t)
	wantVersion := func(want string) {
		t.Helper()
		if text := string(leader.storage.docs[zonesDocument].Data); !strings.HasPrefix(text, `{"version":`+want) {
			t.Errorf("got %s", text)
		}
	}
	leader.share()
	leader.wantRcode(www, dns.RcodeNameError)

	added, err := leader.storage.Backend(backend.Scope{Target: "lan", Domains: []string{zone}}, public.Address).Read(t.Context())
	if must(t, err); !strings.Contains(added.Repair, public.Address) {
		t.Errorf("new upstreams ask for the repair %q", added.Repair)
	}
	leader.share(public.Address).WantSettled()
	wantVersion("2")
	leader.awaitOutage("")
	leader.wantAddress(www, "203.0.113.1")
	startReplica(t, leader.store.Folder).wantAddress(www, "203.0.113.1")

	must(t, leader.storage.Forget(t.Context(), "lan"))
	leader.wantAddress(www, "203.0.113.1")

	leader.target("next", zone).Apply()
	wantVersion("1")
	leader.wantRcode(www, dns.RcodeNameError)
}

func TestALoopThroughAnotherReplicaIsFound(t *testing.T) {
	leader := newReplica(t)
	follower := startReplica(t, leader.store.Folder)
	leader.share(follower.address)
	follower.relist()
	leader.wantRcode(www, dns.RcodeServerFailure)
	leader.awaitOutage(UpstreamLoop)
	leader.wantAddress(app, "192.0.2.1")
}

func TestALoopThatAppearsLaterIsFound(t *testing.T) {
	var looping atomic.Bool
	r, public := newReplica(t), publicdns.Start(t, www+". A 203.0.113.1")
	r.share(publicdns.Serve(t, func(w dns.ResponseWriter, query *dns.Msg) {
		if !looping.Load() {
			public.ServeDNS(w, query)
		} else if reply, err := dns.Exchange(query, r.address); err == nil {
			_ = w.WriteMsg(reply)
		}
	}))
	r.awaitOutage("")
	looping.Store(true)
	r.wantRcode(www, dns.RcodeServerFailure)
	r.awaitOutage(UpstreamLoop)
	r.wantAddress(app, "192.0.2.1")
}

func TestAnotherInstallationIsNoLoop(t *testing.T) {
	inner, outer := newReplica(t), newReplica(t)
	outer.share(publicdns.Start(t, www+". A 203.0.113.1").Address)
	inner.share(outer.address)
	inner.awaitOutage("")
	inner.wantAddress(www, "203.0.113.1")
}

func TestOneWorkingUpstreamIsNoOutage(t *testing.T) {
	r, closed := newReplica(t), program.FreeAddress(t)
	r.share(closed)
	r.awaitOutage(UpstreamFailed)
	r.share(closed, publicdns.Start(t).Address)
	r.awaitOutage("")
	program.Eventually(t, func() error {
		if problems := r.storage.UpstreamHealth([]string{zone}).Problems; len(problems) != 1 || !strings.Contains(problems[0].Message, closed) {
			return errors.New("the closed port is not the one problem")
		}
		return nil
	})
}

func TestASharedZoneIsNotTransferred(t *testing.T) {
	r := newReplica(t)
	r.offer()
	r.share()
	_, err := r.copyZone()
	must(t, err)
	r.share(publicdns.Start(t).Address)
	if _, err := r.copyZone(); err == nil {
		t.Error("it was")
	}

	offering, sharing := &v1alpha1.DNSTarget{}, &v1alpha1.DNSTarget{}
	offering.Spec = v1alpha1.DNSTargetSpec{Domains: []string{zone}, Builtin: &v1alpha1.BuiltinBackend{Transfer: &v1alpha1.ZoneTransfer{}}}
	sharing.Spec = v1alpha1.DNSTargetSpec{Domains: []string{"inner." + zone}, Builtin: &v1alpha1.BuiltinBackend{Upstreams: []string{"127.0.0.1"}}}
	must(t, CheckWholeZones(offering, []*v1alpha1.DNSTarget{offering, sharing}))
	sharing.Spec.Domains = []string{zone + "."}
	program.WantFault(t, CheckWholeZones(offering, []*v1alpha1.DNSTarget{offering, sharing}), fault.InvalidSpec, "is not transferred")
}

func TestABadUpstreamIsNotLeftOut(t *testing.T) {
	_, err := Descriptor.Resolve(&v1alpha1.DNSTargetSpec{Builtin: &v1alpha1.BuiltinBackend{Upstreams: []string{"127.0.0.1", "127.0.0"}}}, nil)
	program.WantFault(t, err, fault.InvalidSpec, `builtin.upstreams: "127.0.0"`)
}
