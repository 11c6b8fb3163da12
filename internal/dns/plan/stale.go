package plan

import (
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
)

// maxStaleListed keeps a status small. The clocks of further names start anew at a restart.
const maxStaleListed = 1000

// staleClock times the names whose records outlive their objects' addresses. It stands still while a source is unknown.
type staleClock struct {
	// since holds whole seconds, as a status does.
	since map[string]time.Time
	// now is the time of the last Advance, or that at which the clock stopped.
	now     time.Time
	stopped bool
	// oldest is the earliest in since that has not run out, or the zero time.
	oldest time.Time
}

func (c *staleClock) resume(status *v1alpha1.StaleStatus) {
	if status == nil {
		return
	}
	for _, group := range status.Groups {
		for _, host := range group.Names {
			c.startAt(host, group.Since.Time)
		}
	}
	if status.Stopped != nil {
		c.now, c.stopped = status.Stopped.Time, true
	}
}

func (c *staleClock) status() *v1alpha1.StaleStatus {
	if len(c.since) == 0 {
		return nil
	}
	hosts := slices.Sorted(maps.Keys(c.since))
	slices.SortStableFunc(hosts, func(a, b string) int { return c.since[a].Compare(c.since[b]) })
	status := &v1alpha1.StaleStatus{}
	for i, host := range hosts[:min(len(hosts), maxStaleListed)] {
		if i == 0 || !c.since[host].Equal(c.since[hosts[i-1]]) {
			status.Groups = append(status.Groups, v1alpha1.StaleNames{Since: metav1.NewTime(c.since[host])})
		}
		group := &status.Groups[len(status.Groups)-1]
		group.Names = append(group.Names, host)
	}
	if c.stopped {
		status.Stopped = new(metav1.NewTime(c.now).Rfc3339Copy())
	}
	return status
}

// setStopped stops the clock, or starts it and leaves out the time for which it stood.
func (c *staleClock) setStopped(stopped bool, now time.Time) {
	if stopped == c.stopped {
		return
	}
	if !stopped {
		stood := now.Sub(c.now).Round(time.Second)
		c.oldest = time.Time{}
		for host, since := range c.since {
			c.startAt(host, since.Add(stood))
		}
	}
	c.now, c.stopped = now, stopped
}

// start does nothing if the name's clock runs already.
func (c *staleClock) start(host string) {
	if _, running := c.since[host]; !running {
		c.startAt(host, c.now.Add(time.Second-1).Truncate(time.Second))
	}
}

func (c *staleClock) startAt(host string, since time.Time) {
	c.since[host] = since
	if c.oldest.IsZero() || since.Before(c.oldest) {
		c.oldest = since
	}
}

func (c *staleClock) hasRunOut(host string, after time.Duration) bool {
	since, running := c.since[host]
	return running && !c.now.Before(since.Add(after))
}

// next returns when a name's time runs out, or the zero time.
func (c *staleClock) next(after time.Duration) time.Time {
	if c.stopped || c.oldest.IsZero() {
		return time.Time{}
	}
	return c.oldest.Add(after)
}

// advance returns the names whose time has run out, if any did since the last call.
func (c *staleClock) advance(now time.Time, after time.Duration) (expired []string) {
	if c.stopped {
		return nil
	}
	if c.now = now; c.oldest.IsZero() || now.Before(c.next(after)) {
		return nil
	}
	return c.reschedule(after)
}

// reschedule finds the next time to run out, and returns the names whose time has.
func (c *staleClock) reschedule(after time.Duration) (expired []string) {
	c.oldest = time.Time{}
	for host, since := range c.since {
		if c.hasRunOut(host, after) {
			expired = append(expired, host)
		} else {
			c.startAt(host, since)
		}
	}
	return expired
}

// lacksAddress reports whether a stale name's claims really have no address that may be published.
// One that cannot be read may still have its old one, and keeps its record until it is mended.
func lacksAddress(n *name, candidates []candidate) bool {
	return !slices.ContainsFunc(candidates, func(c candidate) bool { return n.heldIn(c.Object.Namespace) && len(c.Records) == 0 && !c.Addressless })
}

// keepsBareMark reports whether a claim without records keeps a mark that covers none. An interrupted removal leaves such a mark.
func keepsBareMark(n *name, chosen choice) bool {
	return !n.stored.Mark.IsZero() && len(n.stored.Records) == 0 && len(chosen.records) == 0 && !chosen.releases
}

// chooseAfterStale is the choice once a name's time has run out.
func (p *Planner) chooseAfterStale(n *name, candidates []candidate) choice {
	if len(n.stored.Records) == 0 {
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool { return len(c.records) == 0 })
	}
	return p.chooseFor(n, candidates, nil)
}

// timeStale starts or ends a name's clock. While a source is unknown, its claim may just be unseen.
func (p *Planner) timeStale(n *name, d decision) {
	if d.addressless {
		p.stale.start(n.stored.Name)
	} else if len(p.gaps.Unknown) == 0 {
		delete(p.stale.since, n.stored.Name)
	}
}
