package builtin

import "github.com/portico-k8s/portico/internal/dns/backend/builtin/authority"

// Key is a TSIG key.
type Key = authority.Key

// Transfer is what one DNSTarget offers to secondary servers.
type Transfer struct {
	// Key must sign each request for a transfer. It also signs NOTIFY.
	Key Key
	// Zones are canonical.
	Zones []string
	// Notify holds the secondaries to tell of changes, as host:port.
	Notify []string
}

// SetTransfers replaces all that is offered to secondaries, with effect from the next query.
func (s *Server) SetTransfers(transfers []Transfer) {
	grants := make([]authority.Grant, len(transfers))
	for i, transfer := range transfers {
		grants[i] = authority.Grant{Key: transfer.Key, Zones: transfer.Zones}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.table.SetGrants(grants)
	s.transfers = transfers
	s.changed.Notify()
}

func (s *Server) offered() []Transfer {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.transfers
}
