//go:build simulate

package simulate

import "slices"

// trait is a choice that a seed makes before its world begins. The name of each of its backends is one too.
type trait string

const (
	defaultLimits trait = "default limits"
	// unlimited lifts the limits on removals, so that no hold can hide a wrong one.
	unlimited trait = "lifted limits"
	// dwindling has the applications go one by one, and nothing approved until the storm is over.
	dwindling trait = "a slow prune"

	alone       trait = "one installation"
	twins       trait = "two installations with one owner"
	otherOwners trait = "two owners"

	withRouter    trait = "a Router"
	withAllowList trait = "an allow-list"
	withPolicies  trait = "ExposurePolicies"
	withCoreDNS   trait = "a ClusterDNS"

	withRoutes trait = "routes"
	// pickedClass has the first DNSTarget pick an ingress class, which leaves out the other kinds.
	pickedClass    trait = "a picked class"
	staleSoon      trait = "a short staleAfter"
	crowded        trait = "a tenant that wants all the room"
	wrongPasswords trait = "wrong passwords"
	tokenInURL     trait = "a token in a URL"
	lateEdit       trait = "an edit after the storm"
)

type traits []trait

func (all traits) has(wanted ...trait) bool {
	return !slices.ContainsFunc(wanted, func(one trait) bool { return !slices.Contains(all, one) })
}

// traitsOf needs no world, so a search can pass over the seeds that lack what it needs.
func traitsOf(seed uint64) (all traits) {
	draw := random(seed, "traits")
	for _, place := range draw.Perm(len(systems))[:3] {
		all = append(all, trait(systems[place].name))
	}
	all = append(all,
		pick(draw, []trait{unlimited, unlimited, unlimited, defaultLimits, defaultLimits, dwindling}),
		pick(draw, []trait{alone, alone, alone, alone, twins, otherOwners}))
	for _, chance := range []struct {
		trait trait
		oneIn int
		needs traits
	}{
		{withRouter, 2, nil},
		{withAllowList, 2, nil},
		{withPolicies, 2, nil},
		{withCoreDNS, 2, nil},
		{withRoutes, 3, nil},
		{pickedClass, 5, nil},
		{staleSoon, 4, nil},
		{wrongPasswords, 8, nil},
		{crowded, 6, traits{"builtin"}},
		{tokenInURL, 2, traits{"cloudflare"}},
		{lateEdit, 6, traits{alone}},
	} {
		if draw.IntN(chance.oneIn) == 0 && all.has(chance.needs...) {
			all = append(all, chance.trait)
		}
	}
	return all
}
