package explain

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/kinds"
)

func (b *branch) ruleLink(balancerBroken bool) *Link {
	link := newLink(topology.StepRule)
	if b.IsDirect() {
		return link
	}
	for _, one := range b.matches {
		link.say(Fine, "%s: %s", one.Object, one.words())
		link.sees("whether it takes this request", one.doubt)
		if one.Fault != "" {
			link.weigh(doctor.NewFinding(doctor.RuleAnswersError, one.Object, "the rule %s", one.Fault), one.doubt == nil && one.reached)
		}
		for _, finding := range doctor.OnRouter(one.Object, one.Host, &one.Rule) {
			link.weigh(finding, one.doubt == nil)
		}
		link.sees("whether the controller keeps the rule", one.Unseen)
		if one.Conditional {
			link.say(Skipped, "it takes only some requests, and no rule takes the others")
		}
		link.judge(bearingOn(link, b.index.OnObject(one.Object))...)
		b.judgeAttachment(link, one, balancerBroken)
		b.judgeSettings(link)
		b.describeGuards(link, one)
	}
	if len(b.matches) > 0 {
		return link
	}
	b.seesKinds(link, kinds.Where(func(kind *source.Kind) bool { return kind.Traffic == source.HTTPPaths }))
	if link.State != Unknown {
		var others []string
		for _, claim := range b.claims {
			for _, rule := range claim.Rules {
				others = source.AppendNew(others, match{Claim: claim, Rule: rule}.words()+protocolsOf(claim.Listeners))
			}
		}
		link.judge(doctor.NewFinding(doctor.NoRuleMatches, b.Controller, "no rule takes %s; there is %s",
			b.Request, cmp.Or(listed(others), "none for this host")))
	}
	return link
}

func (b *branch) judgeAttachment(link *Link, one match, balancerBroken bool) {
	for _, finding := range bearingOn(link, b.index.OnAttachment(one.Claim)) {
		link.weighAfter(finding, true, b.Fault != "" || balancerBroken)
	}
	if one.Refusal != "" {
		return
	}
	// A route that one listener takes is Accepted, although the listener for this request may refuse it.
	failing, found := b.failingListener(one, func(l source.Listener) bool { return l.Refusal == "" && l.Unseen == nil })
	if found && link.sees("the labels of the Namespace that a listener selects by", failing.Unseen) {
		link.judge(doctor.NewFinding(doctor.RouteNotAccepted, one.Object, "%s", failing.Refusal))
	}
}

func protocolsOf(listeners []source.Listener) string {
	var protocols []string
	for _, listener := range listeners {
		protocols = source.AppendNew(protocols, fmt.Sprintf("%s on %d", listener.Protocol, listener.Port))
	}
	if len(protocols) == 0 {
		return ""
	}
	return " over " + strings.Join(protocols, " or ")
}

func (m match) words() string {
	return strings.TrimSpace(m.target() + " " + m.Needs())
}

func (m match) target() string {
	host := cmp.Or(m.Host, "any host")
	switch {
	case m.Type == source.Default:
		return "the default backend"
	case m.Type == source.Connection && m.Host == dnsname.AnyHost && !m.GRPC:
		return "every connection to the port"
	case m.Type == source.Connection:
		return "all of " + host
	case m.Type == source.Expression:
		return host + " " + m.Path
	case m.Conditional:
		return host + " " + m.Path + " (" + string(m.Type) + ", for some requests)"
	}
	return host + " " + m.Path + " (" + string(m.Type) + ")"
}
