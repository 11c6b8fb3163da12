package corefile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/portico-k8s/portico/internal/reconcile"
)

// Check returns what is wrong with a Corefile, in the order of its lines. A fault of syntax comes alone.
func Check(text string, c Context) []Finding {
	parsed, fault := parse(text, c)
	if fault != nil {
		return checkLeniently(text, c, *fault)
	}
	if !parsed.partial && !slices.ContainsFunc(parsed.served, servedZone.hasPlugins) {
		return []Finding{place{}.finding(Empty, "the file has no server block with a plugin, so CoreDNS would resolve nothing",
			"add one, such as .:53 { ... }")}
	}
	previous, _ := parse(c.Previous, c) // One with a fault shows nothing that is relied on.
	findings := slices.Concat(parsed.findings, checkConflicts(parsed, c), checkReferences(parsed, c),
		checkDuplicates(parsed), checkForwards(parsed, c), checkNeeds(parsed, previous, c))
	if !slices.ContainsFunc(findings, func(f Finding) bool { return f.Code == TooLarge || f.Code == PortNotServed }) {
		answers := checkAnswers(parsed, previous, c)
		findings = slices.Concat(findings, answers, checkEffects(parsed, answers))
	}

	for i, f := range findings {
		findings[i] = c.Version.soften(f)
	}

	// A snippet shows its faults once for each import.
	seen := map[Finding]bool{}
	findings = slices.DeleteFunc(findings, func(f Finding) bool {
		repeated := seen[f]
		seen[f] = true
		return repeated
	})
	if len(findings) > maxFindings {
		findings = shortened(findings)
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	return findings
}

// checkLeniently makes a warning of a misplaced brace that CoreDNS gets past with no other harm.
func checkLeniently(text string, c Context, fault Finding) []Finding {
	if c.lenient || fault.Code != UnbalancedBraces && fault.Code != Syntax {
		return []Finding{fault}
	}
	c.lenient = true
	findings := Check(text, c)
	if slices.ContainsFunc(findings, func(f Finding) bool {
		return f.Severity == reconcile.SeverityError || f.Code == UnknownPlugin || f.Code == UnknownOption
	}) {
		return []Finding{fault}
	}
	return append([]Finding{place{fault.File, fault.Line}.finding(StrayBrace, fault.Message+", though CoreDNS starts", fault.Fix)}, findings...)
}

// customBase has what the keys of coredns-custom meet in the Corefile of both k3s and AKS.
const customBase = `. {
kubernetes cluster.local in-addr.arpa ip6.arpa {
fallthrough in-addr.arpa ip6.arpa
}
import custom/*.override
forward . /etc/resolv.conf
}
import custom/*.server`

// CheckCustom checks the keys of coredns-custom when the Corefile that imports them is not at hand.
func CheckCustom(keys map[string]string, version Version) []Finding {
	c := Context{Version: version, Files: map[string]string{}}
	c.addCustom(keys)
	return slices.DeleteFunc(Check(customBase, c), func(f Finding) bool { return f.File == "" })
}

// shortened keeps one finding of each code, so that overriding one code never hides another.
func shortened(findings []Finding) []Finding {
	var first, others []Finding
	for _, f := range findings {
		if slices.ContainsFunc(first, func(kept Finding) bool { return kept.Code == f.Code }) {
			others = append(others, f)
		} else {
			first = append(first, f)
		}
	}
	return append(first, others...)[:maxFindings]
}

func (s servedZone) hasPlugins() bool { return len(s.block.directives) > 0 && s.zone != revisionZone }

// Uses reports whether a server block of the Corefile has the plugin.
func Uses(text string, c Context, plugin string) bool {
	parsed, _ := parse(text, c)
	return len(parsed.all(plugin)) > 0
}

// checkDuplicates follows CoreDNS: blocks share a zone and port if they bind different addresses, or if at most one
// has no view. Listening on all addresses does not go with binding some.
func checkDuplicates(c *config) []Finding {
	type listener struct {
		endpoint
		bind string
	}
	var findings []Finding
	exact, anywhere := map[listener]servedZone{}, map[endpoint]servedZone{}
	clash := func(s servedZone, bind string) (servedZone, bool) {
		if earlier, found := exact[listener{s.endpoint, bind}]; found {
			return earlier, !s.filtered
		}
		earlier, found := exact[listener{s.endpoint, ""}]
		if bind == "" {
			earlier, found = anywhere[s.endpoint]
		}
		return earlier, found
	}
	pairs := 0
	for _, s := range c.served {
		binds := s.binds
		if len(binds) == 0 {
			binds = []string{""}
		}
		if pairs += len(binds); pairs > maxWords {
			return append(findings,
				s.key.finding(TooLarge, fmt.Sprintf("there are more than %d pairs of a zone and a bound address", maxWords), "bind fewer addresses"))
		}
		for _, bind := range binds {
			if earlier, found := clash(s, bind); found {
				findings = append(findings, s.key.finding(DuplicateZone,
					fmt.Sprintf("%s is already served on that port by %s at %s", s.key.quoted(), earlier.key.quoted(), earlier.key.place),
					"merge the two blocks, or change the zone or port of one"))
				break
			}
			if !s.filtered {
				exact[listener{s.endpoint, bind}], anywhere[s.endpoint] = s, s
			}
		}
	}
	return findings
}
