package migrate

import (
	"regexp/syntax"
	"slices"
	"strings"
)

const (
	// endOfName stands for $ in an ending. A dot stands for ^, as both are the start of a label.
	endOfName = "\x00"
	// maxEndings bounds the work. Stopping early only gives shorter endings, which are still true.
	maxEndings = 256
	// maxClass is the widest range of characters that is spelled out. The parser turns a|b into [a-b].
	maxClass = 4
)

// ending is some text that a match ends with. It is whole when nothing of the match comes before it.
type ending struct {
	text  string
	whole bool
}

// DomainsOfRegex returns domains that hold every name that an expression matches, or nil.
// So `\.example\.com$` has one, and `example\.com$`, which matches badexample.com, has none.
func DomainsOfRegex(expression string) []string {
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil
	}
	var texts []string
	for _, ending := range endingsOf(parsed.Simplify()) {
		text := strings.TrimRight(ending.text, endOfName)
		_, domain, _ := strings.Cut(text, ".")
		if domain = strings.TrimLeft(domain, "."); text == ending.text || !strings.Contains(domain, ".") {
			return nil
		}
		texts = append(texts, domain)
	}
	domains, _ := ParseDomains(texts) // What is no domain bounds nothing.
	return Outermost(domains)
}

// endingsOf returns endings of which every match has one.
func endingsOf(re *syntax.Regexp) []ending {
	var endings []ending
	switch re.Op {
	case syntax.OpEmptyMatch:
		return []ending{{"", true}}
	case syntax.OpLiteral:
		return []ending{{string(re.Rune), true}}
	case syntax.OpBeginText:
		return []ending{{".", true}}
	case syntax.OpEndText:
		return []ending{{endOfName, true}}
	case syntax.OpCharClass:
		for bounds := range slices.Chunk(re.Rune, 2) {
			if bounds[1]-bounds[0] >= maxClass {
				return []ending{{}}
			}
			for r := bounds[0]; r <= bounds[1]; r++ {
				endings = append(endings, ending{string(r), true})
			}
		}
	case syntax.OpCapture, syntax.OpAlternate, syntax.OpQuest:
		for _, sub := range re.Sub {
			endings = append(endings, endingsOf(sub)...)
		}
	case syntax.OpPlus, syntax.OpStar:
		for _, last := range endingsOf(re.Sub[0]) {
			endings = append(endings, ending{text: last.text})
		}
	case syntax.OpConcat:
		endings = []ending{{"", true}}
		for _, sub := range slices.Backward(re.Sub) {
			endings = prepend(endingsOf(sub), endings)
		}
	default:
		return []ending{{}}
	}
	if re.Op == syntax.OpQuest || re.Op == syntax.OpStar {
		endings = append(endings, ending{"", true})
	}
	return endings
}

func prepend(heads, tails []ending) []ending {
	var joined []ending
	for _, tail := range tails {
		if !tail.whole || len(heads)*len(tails) > maxEndings {
			joined = append(joined, ending{text: tail.text})
			continue
		}
		for _, head := range heads {
			joined = append(joined, ending{head.text + tail.text, head.whole})
		}
	}
	return joined
}
