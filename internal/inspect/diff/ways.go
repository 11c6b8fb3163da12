package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/source"
)

// comparison is that of one subject.
type comparison struct {
	from, to *side
	subject  subject
	changes  []Change
	// judged gets the By of each guard that only one side has.
	judged sets.Set[string]
}

func compareWays(from, to *side, judged sets.Set[string]) (changes []Change) {
	subjects := maps.Clone(from.ways)
	maps.Copy(subjects, to.ways)
	for _, key := range slices.SortedFunc(maps.Keys(subjects), func(a, b subject) int { return cmp.Compare(a.object+a.host, b.object+b.host) }) {
		c := &comparison{from: from, to: to, subject: key, judged: judged}
		c.compareNames()
		c.compareConnections()
		if key.object == "" {
			c.compareRequests()
		}
		changes = append(changes, c.changes...)
	}
	return changes
}

func (c *comparison) say(effect Effect, kind Type, claim *topology.Claim, path, format string, args ...any) {
	change := Change{Effect: effect, Type: kind, Path: path, Object: claim.Object.String(), Message: fmt.Sprintf(format, args...)}
	if c.subject.object == "" {
		change.Name = cmp.Or(c.subject.host, "*")
	}
	c.changes = append(c.changes, change)
}

// effectOf is that of opening something new.
func effectOf(exposure topology.Exposure) Effect {
	return map[topology.Exposure]Effect{topology.Public: Widens, topology.Unknown: MayWiden, topology.Internal: Neutral}[exposure]
}

func describe(verdict topology.Verdict) string {
	if verdict.Exposure == topology.Unknown {
		return "may be public, as " + verdict.Reason
	}
	return fmt.Sprintf("is %s, as %s", verdict.Exposure, verdict.Reason)
}

// compareNames covers what is not about a rule: a name that has only records, and where DNS has it.
func (c *comparison) compareNames() {
	before, after := c.from.ways[c.subject], c.to.ways[c.subject]
	bare := func(ways []topology.Way) bool {
		return !slices.ContainsFunc(ways, func(way topology.Way) bool { return len(way.Claim.Rules) > 0 })
	}
	widest := func(ways []topology.Way) topology.Way {
		return slices.MinFunc(ways, func(a, b topology.Way) int { return a.Exposure.Compare(b.Exposure) })
	}
	switch {
	case c.subject.object != "":
	case len(before) == 0 && bare(after):
		way := widest(after)
		c.say(effectOf(way.Exposure), Added, way.Claim, "", "is new, and %s", describe(way.Verdict))
	case len(after) == 0 && bare(before):
		c.say(Narrows, Removed, before[0].Claim, "", "is gone")
	case len(before) > 0 && len(after) > 0:
		was, is := widest(before), widest(after)
		if bare(after) {
			c.compareExposure(c.from.open(was.Claim, source.Rule{}), c.to.open(is.Claim, source.Rule{}), "")
		}
		if had, has := publishers(before), publishers(after); !slices.Equal(had, has) {
			c.say(Neutral, Moved, is.Claim, "", "is published by %s, and was by %s", listOr(has, "no DNSTarget"), listOr(had, "none"))
		}
	}
}

func publishers(ways []topology.Way) (targets []string) {
	for _, way := range ways {
		for _, answer := range way.Answers {
			targets = append(targets, answer.Target.String())
		}
	}
	return source.Distinct(targets)
}

func listOr(items []string, none string) string { return cmp.Or(strings.Join(items, ", "), none) }

// compareConnections knows a port again under another name, so a Service that gains or loses its name opens nothing.
func (c *comparison) compareConnections() {
	before, after := c.from.connections(c.subject), c.to.connections(c.subject)
	for _, is := range after {
		if same := slices.DeleteFunc(slices.Clone(before), func(was opening) bool { return !was.leadsLike(is) }); len(same) > 0 {
			c.compareOpenings(same, is, "")
			c.comparePorts(same, is, "")
		} else if !c.isNameOnly(c.from, is) {
			c.sayAdded(is, "")
		}
	}
	for _, was := range before {
		if !slices.ContainsFunc(after, was.leadsLike) && !c.isNameOnly(c.to, was) {
			c.sayRemoved(was, "")
		}
	}
}

// isNameOnly reports whether a port that has no name here is as widely open in the other tree.
func (c *comparison) isNameOnly(other *side, one opening) bool {
	return c.subject.object != "" && !other.isNew(one) && len(other.ways[c.subject]) == 0 && slices.ContainsFunc(other.model.Balancers,
		func(balancer *source.Balancer) bool { return balancer.Service == one.claim.Object })
}

// isNew reports whether an opening of the other tree exposes a backend more widely than anything in this one does.
func (s *side) isNew(one opening) bool {
	return slices.ContainsFunc(one.backends, func(backend string) bool {
		widest, found := s.widest[backend]
		return !found || one.Exposure.Compare(widest) < 0
	})
}

func (o opening) destination() string {
	if o.rule.Redirect != "" {
		return "a redirect"
	}
	return listOr(o.backends, "no backend")
}

func (c *comparison) sayAdded(is opening, path string) {
	effect, guarded := effectOf(is.Exposure), "with no guard"
	if guards := c.guardsOf(c.to, is, ""); len(guards) > 0 {
		guarded = "behind " + guards.String()
	}
	if !is.serves() {
		effect = Neutral
	}
	c.say(effect, Added, is.claim, path, "now leads to %s, %s, and %s", is.destination(), guarded, describe(is.Verdict))
}

func (c *comparison) sayRemoved(was opening, path string) {
	effect := Narrows
	if !was.serves() {
		effect = Neutral
	}
	c.say(effect, Removed, was.claim, path, "no longer has its rule for %s", was.destination())
}

// compareOpenings compares a rule with the most open of those that took its requests.
func (c *comparison) compareOpenings(before []opening, is opening, path string) {
	was := slices.MinFunc(before, func(a, b opening) int { return a.Exposure.Compare(b.Exposure) })
	c.compareExposure(was, is, path)
	c.compareBackends(before, is, path)
	same := slices.DeleteFunc(slices.Clone(before), func(was opening) bool { return was.requests != is.requests })
	if len(same) > 0 && !slices.ContainsFunc(same, func(was opening) bool { return was.values == is.values }) {
		c.say(MayWiden, NotJudged, is.claim, path, "takes other requests, as a condition of its rule has changed")
	}
	guardsDiffer := !is.serves() || c.compareGuards(before, is, path)
	c.compareFields(before, is, guardsDiffer)
}

func (c *comparison) compareExposure(was, is opening, path string) {
	where := func(one opening) string {
		return cmp.Or(strings.TrimSpace(one.controller+" "+strings.Join(source.Distinct(one.Addresses), ", ")), "no known address")
	}
	switch order, moved := is.Exposure.Compare(was.Exposure), where(was) != where(is); {
	case order < 0:
		c.say(effectOf(is.Exposure), Exposure, is.claim, path, "was %s, and now %s", was.Exposure, describe(is.Verdict))
	case order > 0 && is.Exposure == topology.Internal:
		c.say(Narrows, Exposure, is.claim, path, "was %s, and now %s", was.Exposure, describe(is.Verdict))
	case moved || order > 0:
		effect := Neutral
		if order == 0 && is.Exposure == topology.Unknown {
			effect = MayWiden
		}
		c.say(effect, Moved, is.claim, path, "moves from %s to %s, and %s", where(was), where(is), describe(is.Verdict))
	case is.Exposure == topology.Unknown && was.Reason != is.Reason:
		c.say(MayWiden, Exposure, is.claim, path, "%s; before, %s", describe(is.Verdict), was.Reason)
	}
}
