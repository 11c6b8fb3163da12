package traefik

import (
	"fmt"
	"net/url"
	"path"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// reserved are the characters that Traefik matches as %XX if they were sent so. nginx decodes all, and so does many a backend.
const reserved = `:/?#[]@!$&'()*+,;=%`

// hiddenDots matches a dot segment that an encoded slash has kept Traefik from resolving.
const hiddenDots = `(^|/|%2F)\.\.?(/|%2F|$)`

// decodedAlike returns a pattern that matches the path as Traefik has it wherever expression matches it as nginx has it.
// Otherwise /admin%2Fusers would get past the guard on /admin/.
func decodedAlike(expression string) (string, error) {
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return "", err
	}
	return widen(tree).String(), nil
}

func widen(node *syntax.Regexp) *syntax.Regexp {
	switch node.Op {
	case syntax.OpLiteral:
		sequence := &syntax.Regexp{Op: syntax.OpConcat}
		for _, r := range node.Rune {
			sequence.Sub = append(sequence.Sub, widenRune(r, node.Flags))
		}
		return sequence
	case syntax.OpCharClass:
		return widenClass(node)
	}
	for i, sub := range node.Sub {
		node.Sub[i] = widen(sub)
	}
	return node
}

func widenRune(r rune, flags syntax.Flags) *syntax.Regexp {
	switch {
	case r == '/':
		return fixed(`(?:/|%2F)+`) // nginx also merges slashes.
	case r == '%':
		return fixed(`%25`)
	case strings.ContainsRune(reserved, r):
		return fixed(fmt.Sprintf(`\%c|%%%02X`, r, r))
	}
	return &syntax.Regexp{Op: syntax.OpLiteral, Rune: []rune{r}, Flags: flags}
}

func widenClass(class *syntax.Regexp) *syntax.Regexp {
	has := func(r rune) bool {
		at, found := slices.BinarySearch(class.Rune, r)
		return found || at%2 == 1
	}
	either := &syntax.Regexp{Op: syntax.OpAlternate, Sub: []*syntax.Regexp{class}}
	switch {
	case !has('%'):
		for _, r := range reserved {
			if has(r) {
				either.Sub = append(either.Sub, fixed(fmt.Sprintf(`%%%02X`, r)))
			}
		}
	case !has('/'): // [^/] must not take the percent sign of %2F.
		var others []rune
		for pair := range slices.Chunk(class.Rune, 2) {
			for _, part := range [][]rune{{pair[0], min(pair[1], '%'-1)}, {max(pair[0], '%'+1), pair[1]}} {
				if part[0] <= part[1] {
					others = append(others, part...)
				}
			}
		}
		class.Rune, either.Sub = others, append(either.Sub, fixed(`%[^2].|%2[^F]`))
	}
	return either
}

// fixed parses an expression that is written in this file.
func fixed(expression string) *syntax.Regexp {
	tree, _ := syntax.Parse(expression, syntax.Perl)
	return tree
}

var escape = regexp.MustCompile(`%[0-9a-fA-F]{2}`)

// sanitize returns a path as Traefik passes it on, and as it matches it.
func sanitize(sent string) (escaped, routing string) {
	decode := func(text string, keeps func(string) bool) string {
		return escape.ReplaceAllStringFunc(text, func(code string) string {
			if plain, _ := url.PathUnescape(code); !keeps(plain) { // escape has checked it.
				return plain
			}
			return strings.ToUpper(code)
		})
	}
	isReserved := func(plain string) bool { return strings.Contains(reserved, plain) }
	normal := decode(sent, func(plain string) bool { return url.QueryEscape(plain) != plain })
	if escaped = path.Clean(normal); strings.HasSuffix(normal, "/") && escaped != "/" {
		escaped += "/"
	}
	return escaped, decode(escaped, isReserved)
}

// RoutingPath returns a path as Traefik's rules see it.
func RoutingPath(sent string) string {
	_, routing := sanitize(sent)
	return routing
}
