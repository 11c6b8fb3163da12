package model

import (
	"slices"
	"strings"
)

// Policy is what is known of one ExposurePolicy. Its owner allows one network after another, and no two overlap.
type Policy struct {
	Name string
	// Withdrawn is set before the request that deletes it is sent.
	Withdrawn bool

	networks []string
	// inForce is the place in networks of the latest that Portico has written.
	inForce int
}

// Allow takes the owner's next network, before the request that sets it is sent.
func (p *Policy) Allow(network string) { p.networks = append(p.networks, network) }

// Wanted returns the owner's last network.
func (p *Policy) Wanted() string { return p.networks[len(p.networks)-1] }

// Judge takes a write by Portico to one of the policy's admission objects: its new spec, or nothing for a deletion.
func (p *Policy) Judge(object, spec string) *Violation {
	if spec == "" && !p.Withdrawn {
		return &Violation{PolicyStays, p.Name, "lost " + object}
	}
	place := slices.IndexFunc(p.networks, func(network string) bool { return strings.Contains(spec, network) })
	if place >= 0 && place < p.inForce {
		return &Violation{PolicyStays, p.Name, "allows " + p.networks[place] + " again, after " + p.networks[p.inForce]}
	}
	p.inForce = max(p.inForce, place)
	return nil
}

// Reservations has the one namespace to which an ExposurePolicy gives each of these domains.
type Reservations map[string]string

// Judge takes a write by Portico to a backend.
func (r Reservations) Judge(write Write, claims Claims) *Violation {
	for _, added := range write.Added {
		if claim := claims[added.Value()]; claim != nil {
			if violation := r.judge(gain{added, claim, write.Before}); violation != nil {
				return violation
			}
		}
	}
	return nil
}

func (r Reservations) judge(g gain) *Violation {
	for domain, namespace := range r {
		if strings.HasSuffix("."+g.Host, "."+domain) && g.claim.Namespace != namespace {
			return g.breaks(ReservedHosts, domain+" is reserved for "+namespace)
		}
	}
	return nil
}
