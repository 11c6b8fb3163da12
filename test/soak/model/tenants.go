package model

import (
	"slices"
	"strings"
)

// spokenFor returns what follows a name's last underscore label, or the name if it has none.
func spokenFor(name string) string {
	if at := strings.LastIndex("."+name, "._"); at >= 0 {
		return parent(name[at:])
	}
	return name
}

func (z *Zone) underscoreName(g gain) *Violation {
	host := spokenFor(g.Host)
	if holder := z.holder(g.before, host); host != g.Host && host != z.Apex && holder != "" && holder != g.claim.Namespace {
		return g.breaks(UnderscoreNames, holder+" holds "+host)
	}
	return nil
}

func (z *Zone) apex(g gain) *Violation {
	if g.Text != "" && spokenFor(g.Host) == z.Apex && !z.trusts(g.claim) && z.holder(g.before, z.Apex) != g.claim.Namespace {
		return g.breaks(Apex, "that namespace has neither")
	}
	return nil
}

// wildcardOver returns the closest wildcard with an address above a host, or nothing.
func wildcardOver(records []Record, host string) string {
	for above := parent(host); above != ""; above = parent(above) {
		if wildcard := "*." + above; wildcard != host && len(Addresses(records, wildcard)) > 0 {
			return wildcard
		}
	}
	return ""
}

func (z *Zone) underWildcard(g gain) *Violation {
	wildcard := wildcardOver(g.before, g.Host)
	holder := z.holder(g.before, wildcard)
	if g.Address == "" || holder == "" || slices.Contains(z.Trusted, holder) {
		return nil
	}
	if g.claim.Namespace != holder && g.claim.Namespace != z.holder(g.before, g.Host) { // A name that was there first stays.
		return g.breaks(UnderWildcards, holder+" holds "+wildcard)
	}
	return nil
}

func (z *Zone) wildcardAnswers(write Write) *Violation {
	if z.Piecemeal {
		return nil
	}
	return JudgeWildcards(write.After)
}

// JudgeWildcards follows RFC 4592: no wildcard answers for a name that has a record, or that has a name below it.
func JudgeWildcards(stored []Record) *Violation {
	if !slices.ContainsFunc(stored, func(r Record) bool { return strings.HasPrefix(r.Host, "*.") }) {
		return nil
	}
	for _, r := range stored {
		for host := spokenFor(r.Host); r.Value() != "" && host != ""; host = parent(host) {
			if wildcard := wildcardOver(stored, host); wildcard != "" && len(Addresses(stored, host)) == 0 {
				return &Violation{WildcardAnswers, host, "exists because of " + r.Host + ", and lacks the address of " + wildcard}
			}
		}
	}
	return nil
}

func (z *Zone) nameServer(g gain) *Violation {
	if z.Builtin && spokenFor(g.Host) == "ns."+z.Apex && !z.trusts(g.claim) {
		return g.breaks(NameServer, "that namespace is not trusted")
	}
	return nil
}

func (z *Zone) externalMark(g gain) *Violation {
	if slices.ContainsFunc(z.foreign, func(r Record) bool {
		return r.Host == "a-"+g.Host && strings.HasPrefix(r.Text, "heritage=external-dns,")
	}) {
		return g.breaks(ExternalMarks, "it has such a mark")
	}
	return nil
}
