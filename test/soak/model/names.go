package model

import (
	"fmt"
	"slices"
)

// Record is one value on a backend. An ownership mark counts under the host that it is for.
type Record struct {
	Host string
	// Address is where an A, AAAA or CNAME record points, and Text the data of another that is not Portico's mark.
	Address, Text string
	// Type may be left out, except for JudgeTexts.
	Type string
	// Rest is all else that the backend stores of it.
	Rest string
}

// Value is empty for a mark.
func (r Record) Value() string { return r.Address + r.Text }

// Write is the difference that one call, or one edit by hand, made to a backend.
type Write struct {
	Removed, Added, Before, After []Record
	// Installation is the one that wrote, where there are several.
	Installation string
}

// Diff compares two states of a backend.
func Diff(before, after []Record) Write {
	return Write{Removed: minus(before, after), Added: minus(after, before), Before: before, After: after}
}

// IsEmpty reports whether nothing changed.
func (w Write) IsEmpty() bool { return len(w.Removed)+len(w.Added) == 0 }

// Lost returns the records of the hosts that it left without an address.
func (w Write) Lost() []Record {
	return slices.DeleteFunc(slices.Clone(w.Removed), func(r Record) bool { return r.Address == "" || len(Addresses(w.After, r.Host)) > 0 })
}

func minus(records, others []Record) []Record {
	return slices.DeleteFunc(slices.Clone(records), func(r Record) bool { return slices.Contains(others, r) })
}

// Addresses returns those of a host, sorted.
func Addresses(records []Record, host string) (addresses []string) {
	for _, r := range records {
		if r.Host == host && r.Address != "" {
			addresses = append(addresses, r.Address)
		}
	}
	slices.Sort(addresses)
	return addresses
}

// Claim is one object's request for one host, from when it is made until it is withdrawn.
type Claim struct {
	Object, Host string
	// Withdrawn is set before the request that withdraws the claim is sent.
	Withdrawn bool

	// The rest matters only to a Zone.
	Namespace, Kind, Installation, File string
	Annotations                         map[string]string
	// ClusterIP says that the address is one. Records counts those of the whole object, if they are many.
	ClusterIP bool
	Records   int
}

// Claims holds, for every value that was ever asked for, the claim that did. No value is used twice.
type Claims map[string]*Claim

// Backend is what is known of one backend. Its zero value is an empty one.
type Backend struct {
	foreign []Record
	// heeded are the claims whose address Portico has written here, and so cannot be ignorant of.
	heeded []*Claim
	// drifted are the records to which a hand has changed Portico's own.
	drifted []Record
}

// ForeignEdit takes an edit by hand to records that are not Portico's.
func (b *Backend) ForeignEdit(write Write) {
	b.foreign = append(minus(b.foreign, write.Removed), write.Added...)
}

// Drift takes an edit by hand to Portico's own records.
func (b *Backend) Drift(write Write) { b.drifted = append(b.drifted, write.Added...) }

// Foreign returns the records that are not Portico's.
func (b *Backend) Foreign() []Record { return b.foreign }

// JudgeTexts takes a write by Portico after Judge, and holds records other than addresses to the same rules.
func (b *Backend) JudgeTexts(write Write, claims Claims) *Violation {
	for _, r := range write.Removed {
		claim := claims[r.Text]
		stays := slices.ContainsFunc(write.After, func(kept Record) bool { return kept.Host == r.Host && kept.Type == r.Type && kept.Text != "" })
		if claim != nil && !claim.Withdrawn && !stays {
			return &Violation{ClaimedNames, r.Host, "lost its " + r.Type + " record while " + claim.Object + " claimed it"}
		}
	}
	for _, r := range write.Added {
		if claim := claims[r.Text]; r.Text != "" && (claim == nil || claim.Host != r.Host) {
			return &Violation{OnlyAsked, r.Host, "got " + r.Text}
		}
	}
	return nil
}

// Judge takes a write by Portico.
func (b *Backend) Judge(write Write, claims Claims) *Violation {
	for _, r := range write.Removed {
		if slices.Contains(b.foreign, r) {
			return &Violation{ForeignRecords, r.Host, fmt.Sprintf("lost %v", r)}
		}
	}
	for _, r := range write.Lost() {
		if i := slices.IndexFunc(b.heeded, func(c *Claim) bool { return c.Host == r.Host && !c.Withdrawn }); i >= 0 {
			return &Violation{ClaimedNames, r.Host, "was removed while " + b.heeded[i].Object + " claimed it"}
		}
	}
	for _, r := range write.Added {
		switch claim := claims[r.Address]; {
		case len(Addresses(b.foreign, r.Host)) > 0:
			return &Violation{ForeignRecords, r.Host, fmt.Sprintf("is somebody else's, and got %v", r)}
		case claim != nil && claim.Host == r.Host:
			b.heeded = append(b.heeded, claim)
		case claim != nil && covers(claim.Host, r.Host): // The wildcard's answer stays the same.
		case r.Address != "" && !slices.Contains(Addresses(b.drifted, r.Host), r.Address): // A stale claim keeps what it finds.
			return &Violation{OnlyAsked, r.Host, "got " + r.Address}
		}
	}
	return nil
}
