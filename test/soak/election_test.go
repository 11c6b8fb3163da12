//go:build soak

package soak

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/soak/model"
)

var (
	// identityPattern finds the unique end of a holder's name, in JSON or protobuf.
	identityPattern = regexp.MustCompile(`_[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	addressPattern  = regexp.MustCompile(`(10\.64\.\d+\.\d+)\\?"`)
)

// candidate is what is known of a process's part in the election. It needs the history's lock.
type candidate struct {
	model    model.Process
	identity string
	renewals int
	// term counts up in the order in which processes make their first write. It is 0 until then.
	term int
	// cut keeps it from its Lease. lapses says that nobody frees the Lease after its end.
	cut, lapses bool
}

// judgeLease takes a write with these addresses. It cannot have been sent before the last of them was asked for,
// and a renewal counts from when it arrived. So a slow machine can hide a late write, but cannot make one.
// It needs the history's lock.
func (h *history) judgeLease(writer *model.Process, subject string, addresses ...string) *model.Violation {
	earliest := h.began
	for _, address := range addresses {
		if asked := h.askedAt[address]; asked.After(earliest) {
			earliest = asked
		}
	}
	return writer.Send(earliest).JudgeLease(subject)
}

// serveLease passes on a request for the Lease, and notes a renewal before the process can learn of it.
func (p *process) serveLease(w http.ResponseWriter, r *http.Request, body []byte, api http.Handler) {
	arrived := time.Now()
	p.history.Lock()
	cut := p.cut
	if r.Method != http.MethodGet && p.identity == "" {
		p.identity = string(identityPattern.Find(body))
	}
	p.history.Unlock()
	if cut {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	api.ServeHTTP(onStatus{w, func(status int) {
		p.history.Lock()
		defer p.history.Unlock()
		if r.Method != http.MethodGet && status < http.StatusMultipleChoices {
			p.renewals++
			p.model.Renew(arrived)
			p.history.anyReplica.Renew(time.Now())
		}
	}}, r)
}

// onStatus tells of a reply's status before it is sent.
type onStatus struct {
	http.ResponseWriter

	tell func(status int)
}

func (w onStatus) WriteHeader(status int) {
	w.tell(status)
	w.ResponseWriter.WriteHeader(status)
}

// judgeWrite takes any other request to the API server that is not a GET.
func (p *process) judgeWrite(r *http.Request, body []byte) {
	var addresses []string
	for _, match := range addressPattern.FindAllSubmatch(body, -1) {
		addresses = append(addresses, string(match[1]))
	}
	p.history.Lock()
	violation := p.history.judgeLease(&p.model, p.name+"'s "+r.Method+" "+r.URL.Path, addresses...)
	first := p.term == 0 && !p.hasEnded()
	if p.history.requests++; first {
		p.history.terms++
		p.term = p.history.terms
		p.operator.leader.Store(p)
	}
	p.history.Unlock()
	if p.violate(violation); first {
		p.history.add(p.name+" leads", func() {})
	}
}

// freeLease saves the next leader the wait for the Lease of a process that has ended.
func (p *process) freeLease() {
	p.history.Lock()
	identity, lapses := p.identity, p.lapses
	p.history.Unlock()
	if identity == "" || lapses {
		return
	}
	p.admin(func(api client.Client) error {
		var lease coordinationv1.Lease
		err := api.Get(p.ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: "portico"}, &lease)
		if err != nil || lease.Spec.HolderIdentity == nil || !strings.HasSuffix(*lease.Spec.HolderIdentity, identity) {
			return client.IgnoreNotFound(err)
		}
		lease.Spec.HolderIdentity = new("")
		return api.Update(p.ctx, &lease)
	})
}

// depose hits the leader with one of the handovers, which counts once another process has written.
func (o *operator) depose(l lane, fault kind) {
	var old *process
	if !l.pursue(func() bool { old = o.living(); return old != nil }) {
		return
	}
	o.history.add(fmt.Sprint(old.name, " meets the fault: ", fault), func() { old.lapses, old.cut = true, fault == leaseCut })
	if signal, found := map[kind]syscall.Signal{leaderKilled: syscall.SIGKILL, leaderStopped: syscall.SIGTERM, leaderFrozen: syscall.SIGSTOP}[fault]; found {
		old.signal(signal)
	}
	if l.pursue(func() bool { return o.leader.Load() != old }) {
		o.history.recordFault(fault, old.name)
	}
	var renewals int
	o.history.add(old.name+" may reach its Lease", func() { old.cut, renewals = false, old.renewals })
	// A write that was stopped between its last check and the wire goes out on waking. No program can prevent that.
	o.waking.Store(fault == leaderFrozen)
	defer o.waking.Store(false)
	old.signal(syscall.SIGCONT)
	err := await(o.ctx, 50*time.Millisecond, func() error {
		o.history.Lock()
		defer o.history.Unlock()
		if !old.hasEnded() && old.renewals == renewals {
			return errors.New("has lost its Lease, and goes on")
		}
		return nil
	})
	if err != nil {
		o.violate(&model.Violation{Rule: model.Leases, Subject: old.name, Detail: err.Error()})
	}
}
