package plan

import "time"

// DecideAll decides every Ingress, as a planner's first decision does, and settles none.
func (p *Planner) DecideAll(input Input, now time.Time) *Plan { return p.decide(input, now).Plan }

// Settled counts the Ingresses that the next decision may leave out.
func (p *Planner) Settled() int { return len(p.settled.byIngress) }
