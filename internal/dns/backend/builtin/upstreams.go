package builtin

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend/builtin/upstream"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// storedUpstreams holds the upstreams by zone, and then by the DNSTarget that gave them.
type storedUpstreams map[string]map[string][]string

func (s storedUpstreams) check() error {
	for _, addresses := range s.byZone() {
		for _, address := range addresses {
			if parsed, err := upstream.ParseAddress(address); err != nil || parsed != address {
				return fmt.Errorf("the upstream %q is not address:port", address)
			}
		}
	}
	return nil
}

// has reports whether these are a target's upstreams in each of its domains.
func (s storedUpstreams) has(target string, domains, upstreams []string) bool {
	return !slices.ContainsFunc(domains, func(zone string) bool { return !slices.Equal(s[zone][target], upstreams) })
}

// assign returns the upstreams for the next zones. A retired zone keeps its last, or the public names would be denied while it is answered.
func (s storedUpstreams) assign(zones map[string][]string, target string, upstreams []string) storedUpstreams {
	next := storedUpstreams{}
	for zone, targets := range zones {
		given := map[string][]string{}
		maps.Copy(given, s[zone])
		if slices.Contains(targets, target) {
			given[target] = upstreams
		}
		maps.DeleteFunc(given, func(giver string, list []string) bool {
			return len(list) == 0 || (len(targets) > 0 && !slices.Contains(targets, giver))
		})
		if len(given) > 0 {
			next[zone] = given
		}
	}
	return next
}

// byZone joins those of the targets that share a zone, in the order of their names.
func (s storedUpstreams) byZone() map[string][]string {
	joined := map[string][]string{}
	for zone, given := range s {
		for _, target := range slices.Sorted(maps.Keys(given)) {
			for _, address := range given[target] {
				if !slices.Contains(joined[zone], address) {
					joined[zone] = append(joined[zone], address)
				}
			}
		}
	}
	return joined
}

// CheckWholeZones returns an error if a DNSTarget offers to transfer a zone for which it or another one has upstreams.
func CheckWholeZones(target *v1alpha1.DNSTarget, all []*v1alpha1.DNSTarget) error {
	if target.Spec.Builtin == nil || target.Spec.Builtin.Transfer == nil {
		return nil
	}
	for _, other := range all {
		if other.Spec.Builtin == nil || len(other.Spec.Builtin.Upstreams) == 0 || (other.Spec.DryRun && other.Name != target.Name) {
			continue
		}
		for _, domain := range other.Spec.Domains {
			if slices.ContainsFunc(target.Spec.Domains, func(own string) bool { return dnsname.Canonical(own) == dnsname.Canonical(domain) }) {
				return fault.New(fault.InvalidSpec, "%s is not transferred: DNSTarget %s gives it upstreams, and a secondary would deny "+
					"the names that only those have; remove builtin.transfer or builtin.upstreams", domain, other.Name)
			}
		}
	}
	return nil
}

// The reasons of an UpstreamHealth's problems.
const (
	UpstreamLoop   fault.Reason = "UpstreamLoop"
	UpstreamFailed fault.Reason = "UpstreamFailed"
	// UpstreamUntried is only that of an Outage, until the first probe has ended.
	UpstreamUntried fault.Reason = "UpstreamUntried"
)

// UpstreamHealth is what this replica's probes have found.
type UpstreamHealth struct {
	Problems []reconcile.Problem
	// Outage is set if a zone has no upstream that is known to work.
	Outage *reconcile.Problem
}

// UpstreamHealth returns that of some zones. It does no I/O.
func (s *Storage) UpstreamHealth(zones []string) (health UpstreamHealth) {
	if s.server == nil {
		return health
	}
	for _, zone := range zones {
		all := s.server.table.Upstreams.Health(zone)
		for _, one := range all {
			if one.Fault != nil {
				health.Problems = append(health.Problems, problemOf(zone, one))
			}
		}
		works := func(one upstream.Health) bool { return one.Probed && one.Fault == nil }
		if health.Outage == nil && len(all) > 0 && !slices.ContainsFunc(all, works) {
			health.Outage = new(problemOf(zone, all[0]))
		}
	}
	return health
}

func problemOf(zone string, one upstream.Health) reconcile.Problem {
	reason, what := UpstreamFailed, fmt.Sprintf("fails: %v; see that Portico's pods may query it, or give another", one.Fault)
	if errors.Is(one.Fault, upstream.ErrLoop) {
		reason, what = UpstreamLoop, fmt.Sprintf("is not used: %v; give a public resolver", one.Fault)
	} else if !one.Probed {
		reason, what = UpstreamUntried, "has not answered yet"
	}
	return reconcile.Problem{Reason: reason, Message: fmt.Sprintf("the upstream %s of %s %s", one.Address, zone, what)}
}
