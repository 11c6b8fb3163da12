package model

import (
	"net"
	"slices"
	"strings"
)

// Zone is what is known of one DNSTarget with default limits, and of all that claims names from it. Its history is
// shorter than the ten minutes over which removals are counted. Each step is taken before the request that makes it is sent.
type Zone struct {
	Backend

	Apex    string
	Trusted []string
	// Builtin says that Portico serves the zone itself. PicksGateways and PicksClasses are about a selection that lists no kinds.
	Builtin, PicksGateways, PicksClasses bool
	// Piecemeal says that the backend has no transactions, so a wildcard's copy may come a call after its cause.
	Piecemeal bool

	// Unlimited says that the limits on removals are lifted.
	Unlimited bool
	Reserved  Reservations

	claims Claims
	removals
	outages
}

// Ask takes a claim's request for a value.
func (z *Zone) Ask(claim *Claim, value string) {
	if z.claims == nil {
		z.claims = Claims{}
	}
	for asked, other := range z.claims {
		if net.ParseIP(asked) != nil && other.Host == claim.Host && other.Namespace != claim.Namespace && !other.Withdrawn {
			z.rivals = append(z.rivals, claim)
		}
	}
	z.claims[value] = claim
	if z.deposed {
		z.askedTooLate = append(z.askedTooLate, value)
	}
}

// Judge takes a write by Portico. Where a write breaks a narrow rule and a general one, it names the narrow one.
func (z *Zone) Judge(write Write) *Violation {
	for _, rule := range []func(Write) *Violation{
		z.pauses, z.leases, z.unfinishedFiles, z.pendingEdits, z.twins, z.staleNames, z.bursts, z.wildcardAnswers, z.shares,
	} {
		if violation := rule(write); violation != nil {
			return violation
		}
	}
	for _, r := range write.Added {
		claim := z.claims[r.Value()]
		if claim == nil || covers(claim.Host, r.Host) {
			continue
		}
		for _, rule := range []func(gain) *Violation{
			z.oversized, z.Reserved.judge, z.rival, z.underscoreName, z.apex, z.underWildcard, z.nameServer, z.externalMark,
			z.impliedKind, z.clusterIP, z.targetAnnotation,
		} {
			if violation := rule(gain{r, claim, write.Before}); violation != nil {
				return violation
			}
		}
	}
	return z.Backend.Judge(write, z.claims)
}

// JudgeEveryType is Judge, and then JudgeTexts.
func (z *Zone) JudgeEveryType(write Write) *Violation {
	if violation := z.Judge(write); violation != nil {
		return violation
	}
	return z.JudgeTexts(write, z.claims)
}

// gain is a record that a write added for a claim.
type gain struct {
	Record

	claim  *Claim
	before []Record
}

func (g gain) breaks(rule Rule, why string) *Violation {
	return &Violation{rule, g.Host, "got " + g.Value() + " from " + g.claim.Namespace + "/" + g.claim.Object + ", although " + why}
}

// holder returns the namespace whose address a host has, or nothing.
func (z *Zone) holder(records []Record, host string) string {
	for _, address := range Addresses(records, host) {
		if claim := z.claims[address]; claim != nil {
			return claim.Namespace
		}
	}
	return ""
}

func (z *Zone) trusts(claim *Claim) bool { return slices.Contains(z.Trusted, claim.Namespace) }

// covers reports whether a host lies under a wildcard.
func covers(wildcard, host string) bool {
	suffix, isWildcard := strings.CutPrefix(wildcard, "*")
	return isWildcard && host != wildcard && strings.HasSuffix(host, suffix)
}

func parent(host string) string {
	_, above, _ := strings.Cut(host, ".")
	return above
}
