package topology

import (
	"cmp"
	"iter"
	"net/netip"
	"slices"

	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/traffic"
	"github.com/portico-k8s/portico/internal/source"
)

// probe learns who gets in by asking an engine's model about one URL from several clients. It knows no engine's rules.
type probe struct {
	model   traffic.Model
	request traffic.Request
	// asked is what the rule asks for, and request has those credentials.
	asked traffic.Guards
	// strangers are in none of the rule's ranges, or only in one that holds every address.
	strangers []netip.Addr
	doubts    []traffic.Doubt
	// first is the outcome of request as it stands, if that is known.
	first *traffic.Outcome
}

// outside are the networks from which strangers come.
var outside = []netip.Prefix{netip.MustParsePrefix("203.0.113.0/24"), netip.MustParsePrefix("2001:db8::/32")}

func newProbe(model traffic.Model, request traffic.Request) *probe {
	request.Client = outside[0].Addr()
	first := model.Answer(request)
	p := &probe{model: model, request: request, asked: first.Guards}
	if p.request.Credentials = p.asked.Credentials; p.request.Credentials == request.Credentials {
		p.first = &first
	}
	limits := slices.DeleteFunc(slices.Clone(p.asked.Ranges), func(network netip.Prefix) bool { return network.Bits() == 0 })
	for i := range outside {
		free := traffic.Subtract(outside[i:i+1], limits)
		if len(free) == 0 {
			free = traffic.Subtract(traffic.Everyone[i:i+1], limits)
		}
		if len(free) > 0 {
			p.strangers = append(p.strangers, free[0].Addr())
		}
	}
	return p
}

// member returns an address of one of the rule's ranges that is in no narrower one, if there is such.
func (p *probe) member(network netip.Prefix) (_ netip.Addr, found bool) {
	narrower := slices.DeleteFunc(slices.Clone(p.asked.Ranges), func(other netip.Prefix) bool { return other.Bits() <= network.Bits() })
	if own := traffic.Subtract([]netip.Prefix{network}, narrower); len(own) > 0 {
		return own[0].Addr(), true
	}
	return netip.Addr{}, false
}

// clients yields the strangers, and then a member of each range.
func (p *probe) clients(yield func(netip.Addr) bool) {
	for _, address := range p.strangers {
		if !yield(address) {
			return
		}
	}
	for _, network := range p.asked.Ranges {
		if address, found := p.member(network); found && !yield(address) {
			return
		}
	}
}

// best returns the outcome for a client that gets in, if any does.
func (p *probe) best() (outcome traffic.Outcome, served bool) {
	for client := range p.clients {
		if outcome, served = p.answer(client, nil); served {
			break
		}
	}
	return outcome, served
}

// answer returns the outcome for a client, and whether it gets in. change may be nil.
func (p *probe) answer(client netip.Addr, change func(*traffic.Request)) (outcome traffic.Outcome, served bool) {
	if p.first != nil && client == p.request.Client && change == nil {
		outcome = *p.first
	} else {
		request := p.request
		if request.Client = client; change != nil {
			change(&request)
		}
		outcome = p.model.Answer(request)
	}
	p.doubts = source.AppendNew(p.doubts, outcome.Doubts...)
	return outcome, cmp.Or(outcome.Likely, outcome.Result) == traffic.Served
}

// refuses reports whether none of the clients gets in, and by which annotation or setting.
func (p *probe) refuses(clients iter.Seq[netip.Addr], change func(*traffic.Request)) (by string, all bool) {
	for client := range clients {
		outcome, served := p.answer(client, change)
		if served {
			return "", false
		}
		by = cmp.Or(by, outcome.Cause)
	}
	return by, true
}

// guards returns those that keep someone out.
func (p *probe) guards() (guards []source.Guard) {
	if guards = p.lists(nil); p.asked.Credentials == (traffic.Credentials{}) {
		return guards
	}
	alternatives := p.lists(func(request *traffic.Request) { request.Password, request.Session = "", "" })
	for _, one := range []struct {
		kind  source.GuardKind
		value string
		drop  func(*traffic.Request)
	}{
		{source.ClientCertificate, p.asked.Certificate, func(request *traffic.Request) { request.Certificate = "" }},
		{source.Password, p.asked.Password, func(request *traffic.Request) { request.Password = "" }},
		{source.ExternalAuth, traffic.WithoutSecrets(p.asked.Session), func(request *traffic.Request) { request.Session = "" }},
	} {
		guard := source.Guard{Kind: one.kind, Values: []string{one.value}, InForce: routing.Yes}
		if by, needed := p.refuses(p.clients, one.drop); one.value != "" && needed {
			guard.By, guards = by, append(guards, guard)
		} else if one.value != "" && one.kind != source.ClientCertificate {
			alternatives = append(alternatives, guard)
		}
	}
	if has(guards, source.Password) || has(guards, source.ExternalAuth) || p.asked.Password+p.asked.Session == "" {
		return guards
	}
	if _, closed := p.refuses(slices.Values(p.strangers), func(request *traffic.Request) { request.Password, request.Session = "", "" }); closed {
		either := source.Guard{Kind: source.AnyOf, InForce: routing.Yes}
		for _, guard := range alternatives {
			either.Values = append(either.Values, guard.String())
		}
		guards = append(guards, either)
	}
	return guards
}

// lists sorts the rule's ranges into those that get in and those that do not.
func (p *probe) lists(change func(*traffic.Request)) (guards []source.Guard) {
	if len(p.asked.Ranges) == 0 {
		return nil
	}
	allow, deny := source.Guard{Kind: source.AllowList, InForce: routing.Yes}, source.Guard{Kind: source.DenyList, InForce: routing.Yes}
	for _, network := range p.asked.Ranges {
		address, found := p.member(network)
		if !found {
			allow.Values = source.AppendNew(allow.Values, network.String()) // Narrower ones fill it, and those that are refused show in deny.
		} else if outcome, served := p.answer(address, change); served {
			allow.Values = source.AppendNew(allow.Values, network.String())
		} else {
			deny.Values, deny.By = source.AppendNew(deny.Values, network.String()), outcome.Cause
		}
	}
	var closed bool
	if allow.By, closed = p.refuses(slices.Values(p.strangers), change); closed && len(allow.Values) > 0 {
		guards = append(guards, allow)
	}
	if len(deny.Values) > 0 && (len(guards) > 0 || !closed) {
		guards = append(guards, deny)
	}
	return guards
}

func has(guards []source.Guard, kind source.GuardKind) bool {
	return slices.ContainsFunc(guards, func(guard source.Guard) bool { return guard.Kind == kind })
}
