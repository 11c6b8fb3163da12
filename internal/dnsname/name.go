// Package dnsname parses and compares DNS names. A canonical name is lower-case ASCII with no final dot.
package dnsname

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

// Limits from RFC 1035.
const (
	MaxLength      = 253
	maxLabelLength = 63
)

// Underscores and a leading * pass here, and Parse checks the labels afterwards.
var punycode = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false))

// Parse checks a name that a user wrote and makes it canonical.
// The first label may be *, and labels may hold underscores.
func Parse(text string) (string, error) {
	if strings.Contains(text, "://") { // It is not quoted, since it may hold a credential.
		return "", errors.New("a URL is not a host name: give the host alone")
	}
	name := text
	if strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) {
		var err error
		if name, err = punycode.ToASCII(strings.ToValidUTF8(name, "?")); err != nil {
			return "", fmt.Errorf("%q is not a host name: %w", text, err)
		}
	}
	name = Fold(name)
	if err := checkName(name); err != nil {
		return "", fmt.Errorf("%q is not a host name: %w", text, err)
	}
	return name, nil
}

func checkName(name string) error {
	if len(name) > MaxLength {
		return fmt.Errorf("it has %d characters, and the limit is %d", len(name), MaxLength)
	}
	var last string
	for label := range strings.SplitSeq(strings.TrimPrefix(name, "*."), ".") {
		switch {
		case label == "":
			return errors.New("it has an empty label")
		case len(label) > maxLabelLength:
			return fmt.Errorf("a label has %d characters, and the limit is %d", len(label), maxLabelLength)
		case label[0] == '-' || label[len(label)-1] == '-':
			return errors.New("a label begins or ends with a hyphen")
		}
		for _, r := range label {
			if (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '-' && r != '_' {
				return fmt.Errorf("it holds %q; use letters, digits and hyphens, and * only as the whole first label", r)
			}
		}
		last = label
	}
	if strings.Trim(last, "0123456789") == "" {
		return errors.New("its last label is a number")
	}
	return nil
}

// Fold makes a name that a backend returned comparable, without judging it.
func Fold(name string) string {
	return strings.ToLower(strings.TrimSuffix(name, "."))
}

// Canonical is Parse for a host that must be kept even if it is invalid, as one in a file may be.
func Canonical(host string) string {
	if name, err := Parse(host); err == nil {
		return name
	}
	return Fold(host)
}

// IsWildcard reports whether the first label is *.
func IsWildcard(name string) bool {
	return strings.HasPrefix(name, "*.")
}

// Parent returns a name without its first label.
func Parent(name string) string {
	_, parent, _ := strings.Cut(name, ".")
	return parent
}

// Within reports whether name is domain or lies below it.
func Within(name, domain string) bool {
	prefix, ok := strings.CutSuffix(name, domain)
	return ok && (prefix == "" || strings.HasSuffix(prefix, "."))
}

// Enclosing returns the longest of domains that name is within.
func Enclosing(name string, domains []string) (domain string, ok bool) {
	for _, candidate := range domains {
		if len(candidate) > len(domain) && Within(name, candidate) {
			domain = candidate
		}
	}
	return domain, domain != ""
}

// Outermost returns the domains that lie within no other.
func Outermost(domains []string) []string {
	return slices.DeleteFunc(slices.Clone(domains), func(domain string) bool {
		_, nested := Enclosing(Parent(domain), domains)
		return nested
	})
}

// CheckCanonical refuses a name that is invalid, or that Parse would spell differently.
func CheckCanonical(name string) error {
	canonical, err := Parse(name)
	if err == nil && canonical != name {
		return fmt.Errorf("%q must be written %q", name, canonical)
	}
	return err
}
