package migrate

import (
	"regexp/syntax"
	"strings"

	"github.com/portico-k8s/portico/internal/dnsname"
)

// DomainsOfRegex returns domains that hold every name that an expression matches, or nil.
// So `\.example\.com$` has one, and `example\.com$`, which matches badexample.com, has none.
func DomainsOfRegex(expression string) []string {
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil
	}
	var suffixes []string
	for _, ending := range expand([]string{""}, parsed.Simplify()) {
		_, suffix, _ := strings.Cut(ending, ".")
		suffix = strings.TrimLeft(strings.TrimRight(suffix, "$"), ".")
		if !strings.HasSuffix(ending, "$") || !strings.Contains(suffix, ".") {
			return nil
		}
		suffixes = append(suffixes, suffix)
	}
	domains, _ := ParseDomains(suffixes) // After an error there are none.
	return dnsname.Outermost(domains)
}

// expand takes the texts that a match may end with before re, and returns those that it may end with after re.
// The empty text is always a true answer. A dot stands for ^, since both begin a label.
func expand(before []string, re *syntax.Regexp) (after []string) {
	const maxEndings, maxRange = 256, 4
	literal := map[syntax.Op]string{syntax.OpLiteral: string(re.Rune), syntax.OpBeginText: ".", syntax.OpEndText: "$", syntax.OpEmptyMatch: ""}
	switch text, isLiteral := literal[re.Op]; {
	case isLiteral:
		for _, ending := range before {
			after = append(after, ending+text)
		}
	case re.Op == syntax.OpConcat:
		after = before
		for _, sub := range re.Sub {
			after = expand(after, sub)
		}
	case re.Op == syntax.OpCharClass: // The parser turns a|b into [a-b].
		for i := 0; i < len(re.Rune); i += 2 {
			if re.Rune[i+1]-re.Rune[i] >= maxRange {
				return []string{""}
			}
			for r := re.Rune[i]; r <= re.Rune[i+1]; r++ {
				after = append(after, expand(before, &syntax.Regexp{Op: syntax.OpLiteral, Rune: []rune{r}})...)
			}
		}
	default: // A group, an alternation, a repeat, or something such as . that gives no text.
		if re.Op == syntax.OpQuest || re.Op == syntax.OpStar {
			after = append(after, before...)
		}
		if re.Op == syntax.OpStar || re.Op == syntax.OpPlus {
			before = []string{""}
		}
		for _, sub := range re.Sub {
			after = append(after, expand(before, sub)...)
		}
	}
	if len(after) == 0 || len(after) > maxEndings {
		return []string{""}
	}
	return after
}
