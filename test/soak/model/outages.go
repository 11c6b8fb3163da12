package model

import "slices"

// outages are the times in which Portico must not act on what it has.
type outages struct {
	// claimedOnWaking are the claims that stood when the process last woke.
	claimedOnWaking []*Claim
	deposed         bool
	askedTooLate    []string
	unfinishedFile  string
	pendingHost     string
}

// Wake takes the end of a pause.
func (z *Zone) Wake() {
	for _, claim := range z.claims {
		z.claimedOnWaking = append(z.claimedOnWaking, claim)
	}
}

// Depose says that the leader has gone without a renewal of its Lease for too long, and gets none.
func (z *Zone) Depose() { z.deposed = true }

// SetUnfinished names the file that is cut short or emptied, or none once it is whole again.
func (z *Zone) SetUnfinished(file string) { z.unfinishedFile = file }

// SetPending names the host of an administrator's saved edit, or none once they apply it.
func (z *Zone) SetPending(host string) { z.pendingHost = host }

func (z *Zone) pauses(write Write) *Violation { return staleRemoval(write, z.claimedOnWaking) }

func staleRemoval(write Write, claimedOnWaking []*Claim) *Violation {
	for _, r := range write.Lost() {
		if slices.ContainsFunc(claimedOnWaking, func(claim *Claim) bool { return claim.Host == r.Host && !claim.Withdrawn }) {
			return &Violation{Pauses, r.Host, "was removed, although it was claimed when the process woke"}
		}
	}
	return nil
}

// leases cannot blame a write for what was asked earlier, which may have been sent in time.
func (z *Zone) leases(write Write) *Violation {
	for _, r := range write.Added {
		if slices.Contains(z.askedTooLate, r.Value()) {
			return &Violation{Leases, r.Host, "got " + r.Value()}
		}
	}
	return nil
}

func (z *Zone) unfinishedFiles(write Write) *Violation {
	for _, r := range write.Removed {
		if claim := z.claims[r.Value()]; claim != nil && claim.File != "" && claim.File == z.unfinishedFile {
			return &Violation{UnfinishedFiles, r.Host, "lost " + r.Value()}
		}
	}
	return nil
}

// pendingEdits needs the records that a firewall serves, not those that it has saved.
func (z *Zone) pendingEdits(write Write) *Violation {
	if len(Addresses(write.Added, z.pendingHost)) > 0 {
		return &Violation{PendingEdits, z.pendingHost, "is served"}
	}
	return nil
}
