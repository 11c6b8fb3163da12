package doctor

import (
	"cmp"
	"slices"

	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/source"
)

// The codes of this check.
const (
	RuleDropped     Code = "RuleDropped"
	GuardRefusesAll Code = "GuardRefusesAll"
)

var rulesCheck = check{
	name: "rules",
	run:  (*checker).checkDroppedRules,
	codes: []Entry{
		{
			Code: RuleDropped, Severity: reconcile.SeverityError, Step: topology.StepRule,
			Cause: "Traefik leaves out a rule, so that its requests get 404, or go to another rule without its guards",
			Fix:   "Correct what the cause names, or give Traefik the option that it names",
		},
		{
			Code: GuardRefusesAll, Severity: reconcile.SeverityError, Step: topology.StepRule,
			Cause: "An allow-list judges a header that never reaches it, so everyone gets 403",
			Fix:   "Remove `ipStrategy`, or list the proxy in the entry point's `forwardedHeaders.trustedIPs`",
		},
	},
}

// OnRouter returns the findings on one rule for a host.
func OnRouter(owner object.Ref, host string, rule *source.Rule) (findings []Finding) {
	if rule.Dropped != "" {
		findings = append(findings, NewFinding(RuleDropped, owner, "the rule for %s is left out: %s", cmp.Or(host, "any host"), rule.Dropped))
	}
	if rule.LocksOut != "" {
		findings = append(findings, NewFinding(GuardRefusesAll, owner, "%s", rule.LocksOut))
	}
	return findings
}

func (c *checker) checkDroppedRules() {
	rejected := map[string]bool{} // The review of an Ingress's annotations has told of these.
	for _, finding := range withRejections(c.report) {
		rejected[finding.Object] = true
	}
	for _, name := range c.model.Names {
		for _, claim := range name.Claims {
			for i := range claim.Rules {
				c.seesOptional(claim.Rules[i].Unseen, "list Traefik's workload, Middlewares and TraefikServices")
				for _, finding := range OnRouter(claim.Object, name.Host, &claim.Rules[i]) {
					if finding.Topic = (Topic{Via: claim.EntryPoint.Controller, Port: ruleTopic}); !rejected[finding.Object] {
						c.record(claim.Object, finding)
					}
				}
			}
		}
	}
}

// ruleTopic keeps a finding on one rule apart from those on its whole object.
const ruleTopic = "rule"

func withRejections(report *Report) []Finding {
	return slices.DeleteFunc(slices.Concat(report.Findings, report.Ignored), func(finding Finding) bool { return finding.Code != SettingRejected })
}

// OnRules returns the findings on any of a claim's rules.
func (i Index) OnRules(claim *topology.Claim) (all []Finding) {
	for _, finding := range i.byTopic[subject{claim.Object.String(), Topic{Via: claim.EntryPoint.Controller, Port: ruleTopic}}] {
		if slices.ContainsFunc(claim.Rules, func(rule source.Rule) bool {
			return slices.ContainsFunc(OnRouter(claim.Object, claim.Host, &rule), func(own Finding) bool { return own.Cause == finding.Cause })
		}) {
			all = append(all, finding)
		}
	}
	return all
}

// checkLanes finds the rules of a host from which another in their lane takes every request.
func (c *checker) checkLanes(name *topology.Name) {
	best := map[string]contender{}
	var all []contender
	for _, claim := range name.Claims {
		for i := range claim.Rules {
			if one := (contender{Rule: &claim.Rules[i], claim: claim, order: len(all)}); one.Lane != "" && one.Dropped == "" {
				if first, found := best[one.Lane]; one.TakesAll && (!found || one.beats(first)) {
					best[one.Lane] = one
				}
				all = append(all, one)
			}
		}
	}
	for _, one := range all {
		if rival, found := best[one.Lane]; found && one.Redirect == "" && slices.Compare(rival.Rank, one.Rank) >= 0 && !rival.ActsLike(one.Rule) {
			c.findWithFix(Topic{}, RuleShadowed, one.claim.Object, "Give the rule a higher `priority`, which by default is the length of its text",
				cmp.Or(name.Host, "any host")+" "+one.Path+" "+one.Needs()+" cannot count on a request: "+rival.claim.Object.String()+
					" takes all for the host, with at least the same priority")
		}
	}
}
