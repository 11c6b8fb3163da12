package routing

import "strings"

// LiteralStart returns what all matches of a path begin with, if an ingress controller reads it as a regular expression.
func LiteralStart(path string) string {
	end := strings.IndexAny(path, `()[]{}|*+?^$\`)
	if end < 0 {
		return path
	}
	depth := 0
	for _, r := range path {
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth--
		case r == '|' && depth == 0:
			return "/" // The other alternative may begin anyhow.
		}
	}
	if end == 0 {
		return ""
	}
	if strings.ContainsRune("*?{", rune(path[end])) {
		end-- // These make the character before them optional.
	}
	start, _, _ := strings.Cut(path[:max(end, 1)], ".")
	return start
}
