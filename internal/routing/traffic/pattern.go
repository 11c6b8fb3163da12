package traffic

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// quoted matches an escape or a character class, in which a parenthesis or a bar has no meaning.
var quoted = regexp.MustCompile(`\\.|\[\^?\]?(?:\\.|[^\]\\])*\]`)

// LiteralStart returns what all matches of a path begin with, if an ingress controller reads it as a regular expression.
func LiteralStart(path string) string {
	end := strings.IndexAny(path, `()[]{}|*+?^$\`)
	if end < 0 {
		return path
	}
	depth := 0
	for _, r := range quoted.ReplaceAllString(path, "") {
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth--
		case r == '|' && depth == 0:
			return "/" // The other alternative may begin anyhow.
		}
	}
	if _, size := utf8.DecodeLastRuneInString(path[:end]); end > size && strings.ContainsRune("*?{", rune(path[end])) {
		end -= size // These make the character before them optional.
	}
	start, _, _ := strings.Cut(path[:end], ".")
	return start
}
