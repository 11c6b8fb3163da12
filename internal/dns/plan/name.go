package plan

import (
	"slices"
	"time"

	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership"
)

// name is what the planner knows of one host name.
type name struct {
	node

	// stored is what the backend holds, without a copy of a wildcard's records.
	stored record.Entry
	// copied, if there is such a copy, is all that the backend holds.
	copied *record.Entry
	claims []*claim.Claim
	// withdrawnBy lists the namespaces whose last claim was observed to go.
	withdrawnBy []string
	// retired are stored values that a claim with an address has given up, so a claim without one must not keep them.
	retired []string
	// twin is the installation that the mark must name as a twin.
	twin      string
	changedAt time.Time
	decision  decision
	touched   bool
	// givenUp are the uses that a claim was observed to drop.
	givenUp uses
	// doubted is true if nothing shows that the record was ours to remove, until a claim holds it again.
	doubted bool
	// vacated is true if no rival stood by when the name's removal was first proposed.
	vacated bool
}

// actual returns all that the backend holds.
func (n *name) actual() *record.Entry {
	if n.copied != nil {
		return n.copied
	}
	return &n.stored
}

// outlook returns what the name will be once its due change is written, without a copy of a wildcard's records.
func (n *name) outlook() *record.Entry {
	if n.decision.state == Pending {
		return n.decision.after
	}
	return &n.stored
}

// heldIn reports whether the mark names an object of this namespace. Only at a domain's apex can it name several.
func (n *name) heldIn(namespace string) bool {
	return slices.ContainsFunc(n.stored.Mark.Holders, func(holder object.Ref) bool { return holder.Namespace == namespace })
}

func (n *name) claimedBy(holder object.Ref) bool {
	return slices.ContainsFunc(n.claims, func(c *claim.Claim) bool { return ownership.Holder(c.Object) == holder })
}

func (n *name) claimedIn(namespace string) bool {
	return slices.ContainsFunc(n.claims, func(c *claim.Claim) bool { return c.Object.Namespace == namespace })
}
