package diff

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// ruleSet is a host's own rules in one tree.
type ruleSet struct {
	identities sets.Set[string]
	byRequests map[string][]opening
}

func ruleSetOf(openings []opening) ruleSet {
	all := ruleSet{sets.New[string](), map[string][]opening{}}
	for _, one := range openings {
		all.identities.Insert(one.identity)
		all.byRequests[one.requests] = append(all.byRequests[one.requests], one)
	}
	return all
}

// compareRequests goes by which rule takes a request, since a path loses its guard also when another rule comes to take it.
func (c *comparison) compareRequests() {
	host := c.subject.host
	before, after := c.from.rules(host), c.to.rules(host)
	all, had, has := slices.Concat(before, after), ruleSetOf(before), ruleSetOf(after)
	compared, reached, controllers := sets.New[string](), sets.New[string](), sets.New[string]()
	for _, one := range all {
		controllers.Insert(one.controller)
	}
	ask := func(path string, before, after []opening) {
		if key := fmt.Sprint(identities(before), identities(after)); !compared.Has(key) {
			compared.Insert(key)
			c.compareRequest(path, before, after, had, has)
		}
	}
	settled := func(one opening) bool { return had.identities.Has(one.identity) && has.identities.Has(one.identity) }
	for _, path := range pathsOf(all, settled) {
		before, after := c.from.taking(host, path, controllers), c.to.taking(host, path, controllers)
		for _, one := range slices.Concat(before, after) {
			reached.Insert(one.identity)
		}
		ask(path, before, after)
	}
	// No plain request reaches these. Where such a rule is missing, its requests go the plain way.
	for _, one := range all {
		if reached.Has(one.identity) {
			continue
		}
		if paths := pathsOf([]opening{one}, settled); one.rule.Conditional || one.rule.Needs() != "" || len(paths) == 0 {
			path := append(paths, "/")[0]
			taking := func(s *side, rules ruleSet) []opening {
				if same := rules.byRequests[one.requests]; len(same) > 0 {
					return same
				}
				return s.taking(host, path, controllers)
			}
			ask(strings.TrimSpace(path+" "+one.rule.Needs()), taking(c.from, had), taking(c.to, has))
		}
	}
}

func identities(openings []opening) (all []string) {
	for _, one := range openings {
		all = append(all, fmt.Sprint(one.claim.Object, one.identity, one.ports))
	}
	return all
}

// compareRequest takes the rules that take one request in each tree, and all that the host has.
func (c *comparison) compareRequest(path string, before, after []opening, had, has ruleSet) {
	isOwn := func(one opening) bool { return one.claim.Host == c.subject.host }
	followed := make([]bool, len(before))
	for _, is := range after {
		isOld := !isOwn(is) || had.identities.Has(is.identity)
		// An old rule that takes over a path opens nothing, unless it leads to the same backend.
		earlier := predecessors(before, is, func(was opening) bool { return !isOld && was.claim.Host == is.claim.Host })
		var rules []opening
		for _, at := range earlier {
			followed[at], rules = true, append(rules, before[at])
		}
		if !isOld && (len(had.identities) == 0 || !slices.ContainsFunc(rules, func(was opening) bool { return was.requests == is.requests })) {
			c.sayAdded(is, strings.TrimSpace(is.rule.Path+" "+is.rule.Needs()))
		}
		if len(rules) > 0 && (isOwn(is) || slices.ContainsFunc(rules, isOwn)) {
			c.compareOpenings(rules, is, path)
			c.comparePorts(rules, is, path)
		}
	}
	for at, was := range before {
		replaced := followed[at] && slices.ContainsFunc(after, func(is opening) bool { return is.claim.Host == was.claim.Host && was.requests == is.requests })
		if isOwn(was) && !has.identities.Has(was.identity) && !replaced {
			c.sayRemoved(was, strings.TrimSpace(was.rule.Path+" "+was.rule.Needs()))
		}
	}
}

// predecessors returns the positions of the rules whose place an opening takes: those at its controller, if there are any.
func predecessors(before []opening, is opening, replaces func(opening) bool) (all []int) {
	var nearest []int
	for at, was := range before {
		if was.leadsLike(is) || replaces(was) {
			if all = append(all, at); was.controller == is.controller {
				nearest = append(nearest, at)
			}
		}
	}
	if len(nearest) > 0 {
		return nearest
	}
	return all
}
