package doctor

import (
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/traffic"
	"github.com/portico-k8s/portico/internal/source"
)

// GuardSeesWrongAddress is the code of this check.
const GuardSeesWrongAddress Code = "GuardSeesWrongAddress"

var guardsCheck = check{
	name:  "guards",
	reads: []*store.Kind{store.Services, store.Ingresses},
	run:   (*checker).checkGuards,
	codes: []Entry{{
		Code: GuardSeesWrongAddress, Severity: reconcile.SeverityError, Step: topology.StepRule,
		Cause: "An allow-list or a deny-list judges the address of a node or a proxy, or one that the client can choose",
		Fix:   "Let the controller see the client's address, or keep the ranges on the load balancer",
	}},
}

// checkGuards asks the engines' models only where a list is written, and only about a few rules for a list in a controller's settings.
func (c *checker) checkGuards() {
	const samples = 8
	listing := map[object.Ref]bool{}
	for _, ingress := range listed[*networkingv1.Ingress](c.Snapshot, object.Ingress) {
		listing[object.RefOf(object.Ingress, ingress)] = namesRanges(ingress.Annotations)
	}
	sampled := map[*source.EntryPoint]int{}
	for _, name := range c.model.Names {
		for _, claim := range name.Claims {
			if claim.EntryPoint == nil {
				continue
			}
			inherits := sampled[claim.EntryPoint] < samples && !listing[claim.Object] &&
				slices.ContainsFunc(claim.EntryPoint.Workloads, func(one *routing.Workload) bool { return namesRanges(one.Settings) })
			if inherits {
				sampled[claim.EntryPoint]++
			}
			for i, rule := range claim.Rules {
				if ((listing[claim.Object] || inherits) && i < samples) || slices.ContainsFunc(rule.Guards, source.Guard.JudgesAddress) {
					c.checkGuardsOf(claim, rule)
				}
			}
		}
	}
}

func namesRanges(settings map[string]string) bool {
	for key := range settings {
		if name := traffic.ShortCause(key); strings.HasSuffix(name, "-source-range") || name == "block-cidrs" {
			return true
		}
	}
	return false
}

func (c *checker) checkGuardsOf(claim *topology.Claim, rule source.Rule) {
	for _, guard := range c.model.Guards(claim, rule, "", "") {
		owner := claim.Object
		for _, workload := range claim.EntryPoint.Workloads {
			if workload.Settings[guard.By] != "" {
				owner = SettingsOf(workload)
			}
		}
		if guard.Fix != "" {
			c.findWithFix(Topic{}, GuardSeesWrongAddress, owner, guard.Fix, "the "+guard.String()+" is not in force, because "+guard.Reason)
		}
	}
}
