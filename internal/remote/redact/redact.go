// Package redact takes out of a text the parts of a URL that may be a credential.
package redact

import (
	"regexp"
	"strings"
)

var (
	// wholeURL also matches the start of a pattern for URLs, which a validation message quotes, so that it is passed over.
	wholeURL = regexp.MustCompile(`\?://\[|://(?:\\.|[^\s"])*`)
	// bareQuery follows a path without a host.
	bareQuery = regexp.MustCompile(`\?[\w.%-]+=(?:\\.|[^\s"])*`)
	plainPath = regexp.MustCompile(`^(/([a-z]{1,10}|v\d{1,2})?)*$`)
)

// URLs leaves of each URL in a text its scheme, its host and its port.
func URLs(text string) string {
	if !strings.Contains(text, "://") && !strings.Contains(text, "?") {
		return text
	}
	return bareQuery.ReplaceAllString(wholeURL.ReplaceAllStringFunc(text, hostOnly), "?...")
}

func hostOnly(match string) string {
	if match[0] == '?' {
		return match
	}
	authority, rest := match[len("://"):], ""
	if end := strings.IndexAny(authority, "/?#"); end >= 0 {
		authority, rest = authority[:end], authority[end:]
	}
	if strings.Contains(rest, "@") { // What looks like the host may be a user and the start of a password with a slash.
		return "://..."
	}
	if rest != "" && rest != "/" {
		rest = "/..."
	}
	return "://" + authority[strings.LastIndex(authority, "@")+1:] + rest
}

// IsPlainPath reports whether a URL's path is only short words and versions, such as /client/v4, and so no token.
func IsPlainPath(path string) bool { return plainPath.MatchString(path) }

var login = regexp.MustCompile(`://.*@`)

// Address keeps the path of one address, which a chart or a repository needs to be found, and leaves out its login and its query.
func Address(text string) string {
	address, _, _ := strings.Cut(login.ReplaceAllLiteralString(text, "://"), "?")
	return address
}
