package rdata

import (
	"net/netip"
	"regexp"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/record"
)

const quotedString = `"((?:[^"\\]|\\.)*)"`

var (
	oneString  = regexp.MustCompile(`(?s)` + quotedString)
	allStrings = regexp.MustCompile(`(?s)^(?:\s*` + quotedString + `)+\s*$`)
)

// Quote is record.Quote with the escapes of a zone file.
func Quote(text string) string { return record.Quote(text, `\%03d`) }

// QuoteOctal is Quote with escapes in octal, as Route 53 has them.
func QuoteOctal(text string) string { return record.Quote(text, `\%03o`) }

// Canonical returns the canonical form of a value that an API gave as text. What it cannot read stays as it is.
func Canonical(kind record.Type, text string) string {
	switch kind {
	case record.A, record.AAAA:
		if address, err := netip.ParseAddr(text); err == nil {
			return address.String()
		}
	case record.CNAME, record.MX, record.SRV:
		if words := strings.Fields(text); len(words) > 0 {
			words[len(words)-1] = fold(words[len(words)-1])
			return strings.Join(words, " ")
		}
	case record.TXT:
		return Unquote(text, unescape)
	}
	return text
}

// Unquote joins the strings of a text that is wholly in quotes, each passed through unescape. Any other text stays as it is.
func Unquote(text string, unescape func(string) string) string {
	if !allStrings.MatchString(text) {
		return text
	}
	var joined strings.Builder
	for _, match := range oneString.FindAllStringSubmatch(text, -1) {
		joined.WriteString(unescape(match[1]))
	}
	return joined.String()
}
