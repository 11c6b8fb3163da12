package backend

import "context"

// HostedZone is one zone of a provider.
type HostedZone struct {
	// Name is canonical.
	Name string
	// ID is the provider's, as a DNSTarget's zoneIDs would give it.
	ID string
}

// ZoneLister is a Backend that can tell its zones.
type ZoneLister interface {
	// Zones returns all that the DNSTarget's backend field admits, whatever the Scope, which may be empty. It needs no Read before it.
	Zones(ctx context.Context) ([]HostedZone, error)
}
