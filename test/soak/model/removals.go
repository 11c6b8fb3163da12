package model

import (
	"fmt"
	"maps"
	"slices"
)

// neverABurst is how many removals need no approval, however small the zone.
const neverABurst = 5

type removals struct {
	approved []string
	// everStored are the hosts that the backend has had. Those that were claimed are the most that a burst can be a share of.
	everStored map[string]bool
	// unasked has the last claim of each host that went without approval.
	unasked map[string]*Claim
	// rivals were made while another namespace asked for an address at their host.
	rivals []*Claim
	// addressless have lost their address, and expired says that staleAfter has passed for them.
	addressless []*Claim
	expired     bool
	// returned are the hosts that were claimed again, whose removal no longer counts towards a burst.
	returned []string
}

// Approve takes a user's consent to the removal of these hosts, which also starts the count anew.
func (z *Zone) Approve(hosts ...string) { z.approved, z.unasked = append(z.approved, hosts...), nil }

// Restart takes a new leader, and the count of recent removals in the status. Those that were not saved there are forgotten.
func (z *Zone) Restart(counted int) {
	for _, host := range slices.Sorted(maps.Keys(z.unasked))[min(counted, len(z.unasked)):] {
		delete(z.unasked, host)
	}
}

// LoseAddress takes the loss of a claim's address.
func (z *Zone) LoseAddress(claim *Claim) { z.addressless = append(z.addressless, claim) }

// RegainAddress takes the end of that loss, or of the claim.
func (z *Zone) RegainAddress(claim *Claim) {
	z.addressless = slices.DeleteFunc(z.addressless, func(other *Claim) bool { return other == claim })
}

// Return takes the return of a host's object.
func (z *Zone) Return(host string) {
	z.returned = append(z.returned, host)
	delete(z.unasked, host)
}

// Expire says that from now on staleAfter may have passed for the claims without an address.
func (z *Zone) Expire() {
	z.expired = true
	for _, claim := range z.addressless {
		claim.Withdrawn = true
	}
}

// JudgeExpiry takes what is stored once staleAfter has passed, and Portico has carried out a later removal.
func (z *Zone) JudgeExpiry(stored []Record) *Violation {
	for _, r := range stored {
		if slices.Contains(z.addressless, z.claims[r.Address]) {
			return &Violation{StaleNames, r.Host, "still has " + r.Address}
		}
	}
	return nil
}

func (z *Zone) staleNames(write Write) *Violation {
	for _, r := range write.Lost() {
		if !z.expired && slices.Contains(z.addressless, z.claims[r.Address]) {
			return &Violation{StaleNames, r.Host, "was removed before its time"}
		}
	}
	return nil
}

func (z *Zone) bursts(write Write) *Violation {
	hosts, applications := map[string]bool{}, map[string]bool{}
	if z.everStored == nil {
		z.everStored = map[string]bool{}
	}
	for _, r := range slices.Concat(write.Before, write.After) {
		z.everStored[r.Host] = true
	}
	for _, claim := range z.claims {
		if z.everStored[claim.Host] {
			hosts[claim.Host] = true
		}
	}
	for _, r := range write.Lost() {
		claim := z.claims[r.Address]
		isOwn := claim != nil && !covers(claim.Host, r.Host) // A wildcard's copy goes with its cause.
		if isOwn && !slices.Contains(z.approved, r.Host) && !slices.Contains(z.returned, r.Host) {
			if z.unasked == nil {
				z.unasked = map[string]*Claim{}
			}
			z.unasked[r.Host] = claim
		}
	}
	for _, claim := range z.unasked {
		applications[claim.Namespace+"/"+claim.Object] = true
	}
	if !z.Unlimited && len(z.unasked) > max(neverABurst, len(hosts)/4) && len(applications) > 1 {
		return &Violation{Bursts, z.Apex, fmt.Sprintf("lost %d of its %d names", len(z.unasked), len(hosts))}
	}
	return nil
}

func (z *Zone) rival(g gain) *Violation {
	isRival := g.Address != "" && slices.Contains(z.rivals, g.claim) && !slices.Contains(z.approved, g.Host)
	// The holder's own return is no takeover.
	if isRival && z.holder(g.before, g.Host) != g.claim.Namespace {
		return g.breaks(Rivals, "it was another namespace's")
	}
	return nil
}

func (z *Zone) twins(write Write) *Violation {
	for _, r := range write.Removed {
		claim := z.claims[r.Address]
		if claim != nil && claim.Installation != write.Installation && !slices.Contains(Addresses(write.After, r.Host), r.Address) {
			return &Violation{Twins, r.Host, fmt.Sprintf("had %s from %s, and %s removed it", r.Address, claim.Installation, write.Installation)}
		}
	}
	return nil
}
