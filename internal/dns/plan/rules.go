package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/ownership/removal"
)

// Rules is the part of a DNSTarget that says what may be written.
type Rules struct {
	Identity
	Capabilities record.Capabilities
	Cuts         record.Cuts
	Allowed      *Allowed
	Adoption     Adoption
	Proxied      bool
	PreferCNAME  bool
	UpsertOnly   bool
	DeleteAfter  time.Duration
	StaleAfter   time.Duration
	Limits       removal.Limits
	// Trusted are the namespaces that may speak for a whole domain.
	Trusted []string
	// NameServers are the hosts in the NS records that Portico itself serves. OperatorNamespace may claim them, as the trusted ones may.
	NameServers       []string
	OperatorNamespace string
	// Approval is the id of the held set that a user accepted.
	Approval string
	// Teardown removes all of the target's names, claimed or not.
	Teardown bool
	// Peers are the other DNSTargets.
	Peers []Peer
}

// Identity is how a DNSTarget appears in marks, and where.
type Identity struct {
	Target  string
	Owner   string
	Domains []string
	// Installation is empty where there can be no twin, or where a preview has no state to tell by.
	Installation string
}

// Peer is another DNSTarget.
type Peer struct {
	Identity
	// Precedes is true if it has the same backend and owner, and so gets the new names in its domains.
	Precedes bool
}

// IdentityOf returns a DNSTarget's identity, with canonical domains.
func IdentityOf(target *v1alpha1.DNSTarget) (Identity, error) {
	identity := Identity{Target: target.Name, Owner: string(target.Spec.Owner)}
	if target.Spec.Builtin == nil {
		identity.Installation = ownership.Installation(target.UID)
	}
	for i, written := range target.Spec.Domains {
		domain, err := dnsname.Parse(written)
		if err != nil {
			return Identity{}, fmt.Errorf("spec.domains[%d]: %w", i, err)
		}
		identity.Domains = append(identity.Domains, domain)
	}
	slices.Sort(identity.Domains)
	identity.Domains = slices.Compact(identity.Domains)
	return identity, nil
}

// NewRules compiles a DNSTarget that has its defaults. Capabilities, Cuts and Peers are left to the caller.
func NewRules(target *v1alpha1.DNSTarget) (Rules, error) {
	identity, err := IdentityOf(target)
	if err != nil {
		return Rules{}, err
	}
	allowed, err := ParseAllowed(target.Spec.AllowedTargets)
	if err != nil {
		return Rules{}, err
	}
	return Rules{
		Identity:    identity,
		Allowed:     allowed,
		Adoption:    adoptionOf(target.Spec.Adopt),
		Proxied:     target.Spec.Cloudflare != nil && target.Spec.Cloudflare.Proxied,
		PreferCNAME: target.Spec.Route53 != nil && target.Spec.Route53.PreferCNAME,
		UpsertOnly:  target.Spec.Policy == v1alpha1.PolicyUpsertOnly,
		DeleteAfter: target.Spec.DeleteAfter.Duration,
		StaleAfter:  target.Spec.StaleAfter.Duration,
		Limits:      removal.Limits{Deletion: target.Spec.DeletionLimit, Burst: target.Spec.BurstLimit},
		Trusted:     target.Spec.TrustedNamespaces,
		Approval:    target.Annotations[v1alpha1.ApproveAnnotation],
		Teardown:    target.DeletionTimestamp != nil && target.Spec.DeletionPolicy == v1alpha1.DeletionPolicyDelete,
	}, nil
}

// Covers reports whether a name is in one of the domains.
func (i Identity) Covers(name string) bool {
	_, ok := dnsname.Enclosing(name, i.Domains)
	return ok
}

// isNamedIn reports whether a mark has this owner and target, from whatever installation.
func (i Identity) isNamedIn(mark ownership.Mark) bool {
	return mark.Owner == i.Owner && mark.Target == i.Target
}

// wrote reports whether a mark is this very target's.
func (i Identity) wrote(mark ownership.Mark) bool {
	return i.isNamedIn(mark) && !mark.IsFromOther(i.Installation)
}

// owns reports whether the target may change marked records: its own, and those
// that its owner, or one that it adopts from, wrote through a DNSTarget which no longer covers the name.
func (r *Rules) owns(entry *record.Entry) bool {
	if r.wrote(entry.Mark) {
		return true
	}
	eligible := entry.Mark.Owner == r.Owner || slices.Contains(r.Adoption.Owners, entry.Mark.Owner)
	return eligible && !slices.ContainsFunc(r.Peers, func(peer Peer) bool {
		return peer.isNamedIn(entry.Mark) && peer.Covers(entry.Name)
	})
}
