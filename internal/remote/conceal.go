package remote

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/remote/redact"
)

// newConcealer replaces the secrets, and each part of the URL that may be one, in every spelling that a server may repeat.
func newConcealer(base *url.URL, secrets map[string]string) *strings.Replacer {
	placeholders := map[string]string{}
	for _, path := range []string{base.Path, base.EscapedPath()} {
		for segment := range strings.SplitSeq(path, "/") {
			if !redact.IsPlainPath("/" + segment) {
				placeholders[segment], placeholders[url.QueryEscape(segment)] = "<path>", "<path>"
			}
		}
		placeholders[strings.TrimRight(path, "/")] = "/<path>"
	}
	for _, values := range base.Query() {
		for _, value := range values {
			placeholders[value], placeholders[url.QueryEscape(value)] = "<query>", "<query>"
		}
	}
	for placeholder, secret := range secrets {
		placeholders[secret] = placeholder
	}
	delete(placeholders, "")
	// The longest goes first, since one credential may be the start of another.
	var pairs []string
	for _, secret := range slices.SortedFunc(maps.Keys(placeholders), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, secret, placeholders[secret])
	}
	return strings.NewReplacer(pairs...)
}

// Conceal takes the credentials out of a server's own words. Call it before cutting them short.
func (c *Client) Conceal(text string) string { return c.concealer.Replace(text) }
