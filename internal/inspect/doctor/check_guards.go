package doctor

import (
	"errors"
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

const (
	// samples is how many rules stand for an Ingress's list, and how many Ingresses for a list in a controller's settings.
	samples = 8
	// With each request, a model takes time for each path of the host.
	questionsPerHost = 32
)

// checkGuards asks the engines' models only where a list is written.
func (c *checker) checkGuards() {
	listing, sampled := map[object.Ref]bool{}, map[*source.EntryPoint]int{}
	for _, ingress := range listed[*networkingv1.Ingress](c.Snapshot, object.Ingress) {
		listing[object.RefOf(object.Ingress, ingress)] = namesRanges(ingress.Annotations)
	}
	hasList := func(claim *topology.Claim) bool {
		inherits := !listing[claim.Object] && sampled[claim.EntryPoint] < samples &&
			slices.ContainsFunc(claim.EntryPoint.Workloads, func(one *routing.Workload) bool { return namesRanges(one.Settings) })
		if inherits {
			sampled[claim.EntryPoint]++
		}
		return inherits || listing[claim.Object]
	}
	for _, name := range c.model.Names {
		questions := 0
		for _, claim := range name.Claims {
			annotated, modelled := claim.EntryPoint != nil && hasList(claim), claim.Object.Kind == object.Ingress
			for i, rule := range claim.Rules {
				switch {
				case (!annotated || i >= samples) && !slices.ContainsFunc(rule.Guards, source.Guard.JudgesAddress):
				case modelled && (questions >= questionsPerHost || claim.Crowded()):
					c.skip("a host has too many paths to judge the allow-list of each")
				default:
					questions++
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
	if unseen := claim.EntryPoint.WorkloadsUnseen; errors.Is(unseen, topology.ErrUnknownController) {
		c.skip(unseen.Error())
	} else {
		c.seesOptional(unseen, "list Deployments and DaemonSets")
	}
	if len(rule.Guards) == 0 && !c.model.MayMislead(claim) {
		return
	}
	for _, guard := range c.model.Guards(claim, rule, "", "") {
		owner := claim.Object
		for _, workload := range claim.EntryPoint.Workloads {
			if workload.Settings[guard.By] != "" {
				owner = SettingsOf(workload)
			}
		}
		if guard.Misled != "" {
			c.record(owner, OnMisledGuard(owner, guard))
		}
	}
}

// OnMisledGuard returns the finding on a guard that judges another address than the client's.
func OnMisledGuard(owner object.Ref, guard source.Guard) Finding {
	finding := NewFinding(GuardSeesWrongAddress, owner, "the %s is not in force, because %s", guard, guard.Reason)
	finding.Fix = guard.Misled
	return finding
}
