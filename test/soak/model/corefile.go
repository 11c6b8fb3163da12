package model

import (
	"slices"
	"strings"
)

const corefile = "Corefile"

// Corefile is what is known of CoreDNS's configuration, to which a ClusterDNS adds zones. No zone's name is part of another's.
type Corefile struct {
	foreign []string
	// untried are the zones that were asked for, and that no canary has served.
	untried []string
}

// ForeignEdit takes a piece of text that someone else has put in.
func (c *Corefile) ForeignEdit(piece string) { c.foreign = append(c.foreign, piece) }

// Ask takes a zone, before the request that asks for it is sent.
func (c *Corefile) Ask(zone string) { c.untried = append(c.untried, zone) }

// Try takes a text with which a canary has answered.
func (c *Corefile) Try(text string) {
	c.untried = slices.DeleteFunc(c.untried, func(zone string) bool { return strings.Contains(text, zone) })
}

// Judge takes a text that Portico has written.
func (c *Corefile) Judge(text string) *Violation {
	for _, piece := range c.foreign {
		if !strings.Contains(text, piece) {
			return &Violation{CorefileLines, corefile, "lost " + piece}
		}
	}
	for _, zone := range c.untried {
		if strings.Contains(text, zone) {
			return &Violation{Canaries, corefile, "got " + zone}
		}
	}
	return nil
}
