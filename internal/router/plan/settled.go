package plan

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/router/haproxy"
	"github.com/portico-k8s/portico/internal/router/item"
)

// settledIngress has no problem, and the firewall has exactly the frontends that it asks for. That may be none.
type settledIngress struct {
	*haproxy.Ingress

	frontends []settledFrontend
	hosts     []item.Key
	followed  bool
	// seen is the last round in which the input had it, and unsettled says that it is no longer in the indexes.
	seen      int
	unsettled bool
}

func (one *settledIngress) isSettled() bool { return one != nil && !one.unsettled }

type settledFrontend struct {
	item.Key

	row  item.Row
	mark ownership.Mark
	seen int
}

// settled holds the Ingresses that decisions leave out, with their frontends. None shares a host or a name with anything that is decided.
type settled struct {
	// background is the one in which all of them were found settled.
	background *background
	// round counts the inputs.
	round int
	// queue has the Ingresses that were unsettled in this round, or never settled, and may bear on settled ones.
	queue []*haproxy.Ingress

	byHolder   map[object.Ref]*settledIngress
	byIngress  map[*haproxy.Ingress]*settledIngress
	byFrontend map[item.Key]*settledIngress
	// byHost has each also under the wildcards that cover its hosts, and under dnsname.AnyHost.
	byHost      index[item.Key]
	byNamespace index[string]
	byFlow      index[flow]
	// labels has those of each namespace in byNamespace.
	labels map[string]namespaceLabels
}

// flow is a primary frontend, with a backend that one of its shared frontends uses.
type flow struct {
	primary string
	used    item.Key
}

type index[K comparable] map[K]sets.Set[*settledIngress]

func (x index[K]) set(key K, one *settledIngress, member bool) {
	switch {
	case member && x[key] == nil:
		x[key] = sets.New(one)
	case member:
		x[key].Insert(one)
	case x[key].Delete(one).Len() == 0:
		delete(x, key)
	}
}

func newSettled() settled {
	return settled{
		byHolder: map[object.Ref]*settledIngress{}, byIngress: map[*haproxy.Ingress]*settledIngress{}, byFrontend: map[item.Key]*settledIngress{},
		byHost: index[item.Key]{}, byNamespace: index[string]{}, byFlow: index[flow]{}, labels: map[string]namespaceLabels{},
	}
}

func (s *settled) setIndexed(one *settledIngress, member bool) {
	s.byNamespace.set(one.Ref.Namespace, one, member)
	for _, host := range one.hosts {
		for _, covering := range []string{host.Name, dnsname.WildcardFor(host.Name), dnsname.AnyHost} {
			s.byHost.set(item.HostKey(covering), one, member)
		}
	}
	for _, frontend := range one.frontends {
		for _, used := range haproxy.Uses(frontend.row) {
			s.byFlow.set(flow{haproxy.PrimaryOf(frontend.row), used}, one, member)
		}
	}
}

// settle leaves an Ingress out of the next decisions, and takes over what is known of its frontends' writers.
func (p *Planner) settle(one *settledIngress) {
	s := &p.settled
	s.byHolder[ownership.Holder(one.Ref)], s.byIngress[one.Ingress] = one, one
	for _, frontend := range one.frontends {
		s.byFrontend[frontend.Key] = one
		delete(p.writers.marks, frontend.Key)
		delete(p.writers.claimed, frontend.Key)
	}
	s.setIndexed(one, true)
}

// unsettle undoes settle, also for all that share a host with the Ingress. It takes nil.
func (p *Planner) unsettle(one *settledIngress) {
	s := &p.settled
	for sharing := []*settledIngress{one}; len(sharing) > 0; sharing = sharing[1:] {
		one := sharing[0]
		if !one.isSettled() {
			continue
		}
		one.unsettled = true
		delete(s.byHolder, ownership.Holder(one.Ref))
		delete(s.byIngress, one.Ingress)
		s.queue, p.followed[one.Ref] = append(s.queue, one.Ingress), p.followed[one.Ref] || one.followed
		for _, frontend := range one.frontends {
			delete(s.byFrontend, frontend.Key)
			p.writers.marks[frontend.Key], p.writers.claimed[frontend.Key] = frontend.mark, true
		}
		s.setIndexed(one, false)
		for _, host := range one.hosts {
			sharing = slices.AppendSeq(sharing, maps.Keys(s.byHost[host]))
			delete(s.byHost, host)
		}
	}
}

func (p *Planner) unsettleAll() {
	for _, one := range p.settled.byIngress {
		p.unsettle(one)
	}
	p.settled.queue = nil
}

// touch unsettles the Ingresses that have these frontends or hosts.
func (p *Planner) touch(keys ...item.Key) {
	for _, key := range keys {
		p.unsettle(p.settled.byFrontend[key])
		for one := range p.settled.byHost[key] {
			p.unsettle(one)
		}
	}
}

// touchRow unsettles the Ingresses on which an item bears.
func (p *Planner) touchRow(key item.Key, row item.Row) {
	p.touch(keysOf(key, row)...)
	p.touch(haproxy.Uses(row)...)
}

// touchQueued unsettles the Ingresses on which those in the queue bear, and so on.
func (p *Planner) touchQueued(in Input) {
	s := &p.settled
	for i := 0; i < len(s.queue); i++ {
		p.unsettle(s.byHolder[ownership.Holder(s.queue[i].Ref)])
		p.touch(in.mentions(s.queue[i])...)
	}
	s.queue = nil
}

func (in Input) mentions(ingress *haproxy.Ingress) []item.Key {
	return haproxy.Input{Router: in.Router, Selector: in.Selector, Objects: in.Objects}.Mentions(ingress)
}
