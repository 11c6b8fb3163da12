// Package item is what the decide steps for HAProxy and BGP share: the frontends, backends and neighbours
// of a firewall, whose they are, and what objects ask of them.
package item

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// Package is one of pfSense's packages.
type Package string

// The values of Package.
const (
	HAProxy Package = "haproxy"
	FRR     Package = "frr"
)

// Kind is one of the packages' lists.
type Kind string

// The values of Kind.
const (
	Frontend Kind = "frontend"
	Backend  Kind = "backend"
	Neighbor Kind = "neighbor"
	// Host is no list. It gives a key to a host that frontends hold.
	Host Kind = "host"
)

// Package returns the package that has this list.
func (k Kind) Package() Package {
	if k == Neighbor {
		return FRR
	}
	return HAProxy
}

// Key names an item. The name of a neighbour is its address.
type Key struct {
	Kind Kind
	Name string
}

// HostKey returns the key of a mirrored host.
func HostKey(host string) Key { return Key{Host, host} }

func (k Key) String() string { return string(k.Kind) + "/" + k.Name }

// ParseKey reads what String returns.
func ParseKey(text string) Key {
	kind, name, _ := strings.Cut(text, "/")
	return Key{Kind(kind), name}
}

// Compare orders keys by kind and name.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Kind, other.Kind), cmp.Compare(k.Name, other.Name))
}

// Ownership says whose a stored item is, and so what a Router may do with it.
type Ownership int

const (
	// Foreign items are never changed.
	Foreign Ownership = iota
	// Own items carry the Router's mark.
	Own
	// Adoptable items belong to an owner that spec.adopt names, or are Doubted.
	Adoptable
)

// Stored is an item on the firewall.
type Stored struct {
	Key
	// Index is its place in its list.
	Index int
	Row   Row
	// Binds are what a primary frontend listens on, each as address:port.
	Binds []string

	Ownership Ownership
	// Holder is the object that it was made for, as ownership.Holder gives it. A foreign item has none.
	Holder object.Ref
	// Doubted means that it has the Router's owner and name, but may be from another cluster. Only its holder takes it unasked.
	Doubted bool
	// Twins means that it is from another installation that runs with the same owner. It is then Foreign.
	Twins bool
}

// HeldBy reports whether the item exists, and was made for this object.
func (s *Stored) HeldBy(ref object.Ref) bool { return s != nil && s.Holder == ownership.Holder(ref) }

// Firewall is the stored items, as one Router sees them.
type Firewall struct {
	Items map[Key]*Stored
	// Sorted are the same, in order of key.
	Sorted []*Stored
	// AdoptsIdentical lets an item with no owner be claimed if it already says what is wanted.
	AdoptsIdentical bool
	// Released are the items and hosts that their holders have lost, and that may pass to anyone.
	Released map[Key]bool
}

// Withholds reports whether a stored item must be released before it passes to an object.
func (f Firewall) Withholds(key Key, from object.Ref) bool {
	stored := f.Items[key]
	if stored == nil || stored.HeldBy(from) || f.Released[key] {
		return false
	}
	return stored.Doubted || (stored.Ownership == Own && stored.Holder.Namespace != from.Namespace)
}

// Taken says why a row may not be written under a key. It is empty if the row may.
func (f Firewall) Taken(key Key, row Row) (reason fault.Reason, why string) {
	stored := f.Items[key]
	if stored == nil || stored.Ownership != Foreign {
		return "", ""
	}
	switch mark, marked := stored.Mark(); {
	case stored.Twins:
		return ownership.SharedOwner, fmt.Sprintf("the installation %s has the same owner, and holds this item for %s; withdraw it there",
			mark.By, mark.Holders[0])
	case marked:
		return NameTaken, fmt.Sprintf("it belongs to the Router %s of the owner %s; to take it over, add that owner to spec.adopt.owners", mark.Target, mark.Owner)
	case f.AdoptsIdentical && !stored.LooksMarked() && len(row.Differences(stored.Row)) == 0:
		return "", ""
	}
	return NameTaken, fmt.Sprintf("the firewall has such a %s that Portico did not make; remove or rename that one, or see spec.adopt", key.Kind)
}

// Wanted is an item that an object asks for. Its row has no mark yet.
type Wanted struct {
	Key
	Object object.Ref
	Row    Row
}

// Desired is all that a Router's objects ask for. The zero value is ready.
type Desired struct {
	Items    []Wanted
	Problems []reconcile.Problem
	// Kept are the holders whose other items stay as they are, because it is not clear what they ask for.
	Kept map[object.Ref]bool
	// Followed are the Services and Ingresses that play a part, whether or not they exist.
	Followed map[object.Ref]bool

	reported map[reconcile.Problem]bool
}

// Keep says that an object's stored items stay as they are.
func (d *Desired) Keep(ref object.Ref) {
	if d.Kept == nil {
		d.Kept = map[object.Ref]bool{}
	}
	d.Kept[ownership.Holder(ref)] = true
}

// Follow says that a change to an object may change what is desired.
func (d *Desired) Follow(ref object.Ref) {
	if d.Followed == nil {
		d.Followed = map[object.Ref]bool{}
	}
	d.Followed[ref] = true
}

// Report adds a problem, unless it is there.
func (d *Desired) Report(ref object.Ref, name string, reason fault.Reason, format string, args ...any) {
	if d.reported == nil {
		d.reported = map[reconcile.Problem]bool{}
	}
	problem := reconcile.Problem{Object: ref, Name: name, Reason: reason, Message: fmt.Sprintf(format, args...)}
	if !d.reported[problem] {
		d.Problems, d.reported[problem] = append(d.Problems, problem), true
	}
}

// The reasons of a Router's problems.
const (
	NotAllowed        fault.Reason = "NotAllowed"
	InvalidDefinition fault.Reason = "InvalidDefinition"
	InvalidRule       fault.Reason = "InvalidRule"
	FlagIsOff         fault.Reason = "FlagIsOff"
	NameTaken         fault.Reason = "NameTaken"
	NameHeld          fault.Reason = "NameHeld"
	HostTaken         fault.Reason = "HostTaken"
	FrontendUnusable  fault.Reason = "FrontendUnusable"
	BackendNotFound   fault.Reason = "BackendNotFound"
	NoAddress         fault.Reason = "NoAddress"
	Rejected          fault.Reason = "Rejected"
	InUse             fault.Reason = "InUse"
)
