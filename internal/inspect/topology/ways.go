package topology

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
)

// Way is what one object opens under one name.
type Way struct {
	// Name is nil for a Service or a controller that no name leads to.
	Name  *Name
	Claim *Claim
	// Answers are those of the DNSTargets that select the object.
	Answers []Answer
	Verdict
}

// Verdict says who may be able to reach a Way.
type Verdict struct {
	Exposure Exposure `json:"exposure"`
	// Reason is a clause. For Unknown it says what is missing.
	Reason string `json:"reason"`
	// Addresses begin with the one that decided the Exposure.
	Addresses []string `json:"addresses"`
	// SourceRanges is empty unless it is shown that every load balancer lets in only these, and that nothing leads around them.
	SourceRanges []string `json:"sourceRanges"`
}

// Ways returns every way in, by name, and then those that have none. Records such as TXT and MX lead to nothing, and make none.
func (m *Model) Ways() (ways []Way) {
	j := newJudge(m)
	controllers, services := map[object.Ref]bool{}, map[*source.Balancer]bool{}
	add := func(name *Name, claim *Claim) {
		way := Way{Name: name, Claim: claim, Answers: answersFor(claim, name)}
		grounds := j.evidenceOn(claim, way.Answers)
		if len(grounds) == 0 && claim.EntryPoint == nil && len(claim.Rules) == 0 {
			return
		}
		way.Verdict = m.verdictOn(claim, grounds)
		ways = append(ways, way)
		if entry := claim.EntryPoint; entry != nil {
			controllers[entry.Controller] = true
			for _, balancer := range claim.Balancers() {
				services[balancer] = true
			}
		}
	}
	for _, name := range m.Names {
		for _, claim := range claimsOf(name) {
			add(name, claim)
		}
	}
	for _, entry := range m.EntryPoints {
		if streams := streamsOf(entry); len(streams) > 0 || !controllers[entry.Controller] {
			add(nil, &Claim{Object: entry.Controller, Route: source.Route{EntryPoint: entry, Rules: streams}})
		}
	}
	for _, balancer := range m.Balancers {
		if !services[balancer] {
			add(nil, m.nameless(balancer))
		}
	}
	return ways
}

// Verdict judges one of a Name's claims, as Ways does.
func (m *Model) Verdict(claim *Claim) Verdict {
	return m.verdictOn(claim, m.evidenceOn(claim))
}

func (m *Model) evidenceOn(claim *Claim) []evidence {
	if m.judge == nil {
		m.judge = newJudge(m)
	}
	return m.judge.evidenceOn(claim, answersFor(claim, m.Name(claim.Host)))
}

func (m *Model) verdictOn(claim *Claim, grounds []evidence) Verdict {
	verdict := Verdict{Exposure: Unknown, Reason: "no address is known", Addresses: []string{}, SourceRanges: []string{}}
	if len(grounds) > 0 {
		verdict.Exposure, verdict.Reason = grounds[0].exposure, grounds[0].reason
	}
	if slices.ContainsFunc(grounds, func(ground evidence) bool { return ground.more }) {
		verdict.Reason += "; it has more addresses than are listed"
	}
	listed := map[string]bool{"": true}
	for _, ground := range grounds {
		if !listed[ground.address] {
			listed[ground.address], verdict.Addresses = true, append(verdict.Addresses, ground.address)
		}
	}
	if entry := claim.EntryPoint; entry != nil && proxyBefore(claim, grounds) == "" && len(claim.HostPorts()) == 0 && unseenWays(entry) == nil {
		verdict.SourceRanges = sourceRanges(slices.Concat(claim.Balancers(), besides(entry), m.around(claim, claim.Rules...)))
	}
	return verdict
}

func sourceRanges(balancers []*source.Balancer) []string {
	ranges := []string{}
	for _, balancer := range balancers {
		if !balancer.Access.Limited() {
			return []string{}
		}
		ranges = source.AppendNew(ranges, balancer.Access.Ranges...)
	}
	return ranges
}

// proxyBefore names what passes requests on from its own address, whoever has asked it, or returns "".
func proxyBefore(claim *Claim, grounds []evidence) string {
	for _, frontend := range claim.Frontends {
		if frontend.Refusal == "" {
			return "the Router " + frontend.Router.Name
		}
	}
	if at := slices.IndexFunc(grounds, func(ground evidence) bool { return ground.proxy != "" }); at >= 0 {
		return grounds[at].proxy
	}
	return ""
}

// Balancers returns those of its EntryPoint that lead to a port on which it is served.
func (c *Claim) Balancers() []*source.Balancer {
	if c.EntryPoint == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.EntryPoint.Balancers), func(balancer *source.Balancer) bool {
		return len(c.TargetPorts) > 0 && len(balancer.Ports) > 0 && len(c.portsOf(balancer)) == 0
	})
}

// claimsOf lets a DNSTarget stand in for the object of a record that has outlived it.
func claimsOf(name *Name) []*Claim {
	claims := slices.Clone(name.Claims)
	for _, answer := range name.Answers {
		if len(answer.Claimants) == 0 && !answer.Copy {
			claims = append(claims, &Claim{Object: answer.Target})
		}
	}
	return claims
}

func answersFor(claim *Claim, name *Name) []Answer {
	if name == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(name.Answers), func(answer Answer) bool {
		return claim.Object != answer.Target && !slices.Contains(answer.Claimants, claim.Object)
	})
}

// nameless has a Service stand for itself.
func (m *Model) nameless(balancer *source.Balancer) *Claim {
	var rule source.Rule
	for _, port := range balancer.Ports {
		rule.Backends = append(rule.Backends, source.Backend{Service: balancer.Service, Port: strconv.Itoa(int(port.Port))})
	}
	own := []*source.Balancer{balancer}
	direct := cmp.Or(m.direct[balancer], &source.EntryPoint{Controller: balancer.Service, Balancers: own})
	return &Claim{Object: balancer.Service, Route: source.Route{EntryPoint: direct, Rules: []source.Rule{rule}}}
}

// streamsOf gives each of a controller's TCP and UDP ports in place of a path. Its Gateways have the same ones.
func streamsOf(entry *source.EntryPoint) (rules []source.Rule) {
	if entry.Controller.Kind != object.IngressController {
		return nil
	}
	for _, stream := range entry.Streams {
		rules = append(rules, source.Rule{Path: fmt.Sprintf("%d/%s", stream.Port, stream.Backend.Protocol), Backends: []source.Backend{stream.Backend}})
	}
	return rules
}
