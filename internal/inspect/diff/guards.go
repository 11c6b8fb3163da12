package diff

import (
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/traffic"
	"github.com/portico-k8s/portico/internal/source"
)

// guards stand before one rule, and a client must pass all.
type guards []source.Guard

func (g guards) String() string {
	var words []string
	for _, guard := range g {
		words = append(words, "the "+guard.String())
		if guard.InForce == routing.No {
			words[len(words)-1] += ", which is not in force"
		}
	}
	return strings.Join(words, " and ")
}

// working leaves out those that are shown to keep nobody out.
func (g guards) working() guards {
	return slices.DeleteFunc(slices.Clone(g), func(guard source.Guard) bool { return guard.InForce == routing.No })
}

// admitted returns the addresses that all lists let in.
func (g guards) admitted() []netip.Prefix {
	left := traffic.Everyone
	for _, guard := range g.working() {
		refused, _ := refusedBy(guard)
		left = traffic.Subtract(left, refused)
	}
	return left
}

// refusedBy reports false for a guard that is no list of networks, as with a variable in it.
func refusedBy(guard source.Guard) (refused []netip.Prefix, isList bool) {
	ranges, valid := traffic.ParseRanges(strings.Join(guard.Values, ","))
	switch {
	case valid && guard.Kind == source.AllowList:
		return traffic.Subtract(traffic.Everyone, ranges), true
	case valid && guard.Kind == source.DenyList:
		return ranges, true
	}
	return nil, false
}

func (c *comparison) guardsOf(s *side, one opening, path string) guards {
	path, _, _ = strings.Cut(path, " ")
	return s.model.Guards(one.claim, one.rule, dnsname.Example(c.subject.host), (&url.URL{Path: path}).EscapedPath())
}

// compareGuards reports a loss only against the least guarded of the earlier rules, since clients could choose among those.
func (c *comparison) compareGuards(before []opening, is opening, path string) (differ bool) {
	has := c.guardsOf(c.to, is, path)
	if serving := slices.DeleteFunc(slices.Clone(before), func(was opening) bool { return !was.serves() }); len(serving) > 0 {
		before = serving
	}
	var least []loss
	var had guards
	for i, was := range before {
		earlier := c.guardsOf(c.from, was, path)
		if lost := losses(earlier, has); i == 0 || len(lost) < len(least) {
			least, had = lost, earlier
		}
	}
	for _, lost := range least {
		c.say(lost.effect, GuardLost, is.claim, path, "%s", lost.message)
	}
	for _, gained := range losses(has, had) {
		if !slices.ContainsFunc(least, func(lost loss) bool { return lost.guard.Kind == gained.guard.Kind }) {
			c.say(Narrows, GuardGained, is.claim, path, "is now behind the %s", gained.guard)
		}
	}
	for _, guard := range slices.Concat(had, has) {
		was, now := had.find(guard), has.find(guard)
		if was < 0 || now < 0 {
			differ = true
			c.judged.Insert(guard.By)
		} else if had[was].By != has[now].By && !slices.ContainsFunc(has, func(other source.Guard) bool { return other.By == had[was].By }) {
			c.compareMakers(had[was], has[now], is)
		}
	}
	return differ
}

func (g guards) find(guard source.Guard) int {
	return slices.IndexFunc(g, func(other source.Guard) bool { return other.String() == guard.String() })
}

// loss is a guard whose work is no longer done, or not surely.
type loss struct {
	guard   source.Guard
	effect  Effect
	message string
}

func losses(had, has guards) (all []loss) {
	for _, guard := range had.working() {
		if effect, message := fateOf(guard, has); effect != Neutral {
			all = append(all, loss{guard, effect, message})
		}
	}
	return all
}

func fateOf(guard source.Guard, has guards) (Effect, string) {
	same := has.find(guard)
	successors := slices.DeleteFunc(has.working(), func(other source.Guard) bool { return other.Kind != guard.Kind })
	refused, isList := refusedBy(guard)
	isList = isList && !slices.ContainsFunc(successors, func(other source.Guard) bool { _, read := refusedBy(other); return !read })
	opened := traffic.Subtract(has.admitted(), traffic.Subtract(traffic.Everyone, refused))
	switch {
	case same >= 0 && has[same].InForce == routing.Unknown && guard.InForce == routing.Yes:
		return MayWiden, fmt.Sprintf("the %s is no longer shown to be in force: %s", guard, has[same].Reason)
	case same >= 0 && has[same].InForce != routing.No, isList && len(opened) == 0:
		return Neutral, ""
	case same >= 0:
		return Widens, fmt.Sprintf("the %s is no longer in force: %s", guard, has[same].Reason)
	case len(successors) == 0:
		return Widens, fmt.Sprintf("loses the %s", guard)
	case isList:
		return Widens, fmt.Sprintf("lets in more than the %s did: it now has %s", guard, successors)
	}
	return MayWiden, fmt.Sprintf("has %s in place of the %s", successors, guard)
}
