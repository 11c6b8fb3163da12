package model

import (
	"fmt"
	"slices"
)

// Version is one state of a Service, as its watch tells it.
type Version struct {
	Ranges           []string
	Created, Deleted bool
	ByHand           bool
}

// Service is what is known of one Service. Its owner sets one allow-list after another, and no two
// have a client in common. So going back to an earlier one lets clients in again, as does any list not among them.
type Service struct {
	Name string

	lists [][]string
	// inForce is the place in lists of the latest that the Service has had.
	inForce int
	last    []string
}

// Allow takes the owner's next list, before the request that sets it is sent.
func (s *Service) Allow(ranges []string) { s.lists = append(s.lists, ranges) }

// Retract takes back the last list, whose request was refused.
func (s *Service) Retract() { s.lists = s.lists[:len(s.lists)-1] }

// Wanted returns the owner's last list.
func (s *Service) Wanted() []string { return s.lists[len(s.lists)-1] }

// Judge takes the next version.
func (s *Service) Judge(version Version) *Violation {
	before := s.last
	s.last = version.Ranges
	place := slices.IndexFunc(s.lists, func(list []string) bool { return slices.Equal(list, version.Ranges) })
	switch {
	case version.Deleted && !version.ByHand:
		return &Violation{ServiceStays, s.Name, "was deleted"}
	case place >= s.inForce:
		s.inForce = place
	case !version.ByHand && (version.Created || !slices.Equal(before, version.Ranges)):
		return &Violation{AllowLists, s.Name, fmt.Sprintf("got the ranges %q after %q were in force", version.Ranges, s.lists[s.inForce])}
	}
	return nil
}
