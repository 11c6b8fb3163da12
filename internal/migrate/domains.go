package migrate

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/portico-k8s/portico/internal/dnsname"
)

// ParseDomains returns the domains in their canonical form, sorted.
func ParseDomains(texts []string) ([]string, error) {
	var domains []string
	for _, text := range texts {
		domain, err := dnsname.Parse(text)
		if err != nil || dnsname.IsWildcard(domain) {
			return nil, fmt.Errorf("%q is not a domain; give one such as home.example, and repeat the flag for more", text)
		}
		domains = append(domains, domain)
	}
	return SortedSet(domains), nil
}

// SortedSet sorts in place, and drops repeats.
func SortedSet(texts []string) []string {
	slices.Sort(texts)
	return slices.Compact(texts)
}

// DomainOf returns a name's parent, unless anyone may register names there, as in com. A private one such as lan or home.arpa will do.
func DomainOf(name string) string {
	parent := dnsname.Parent(name)
	suffix, icann := publicsuffix.PublicSuffix(name)
	public := (icann || strings.Contains(suffix, ".")) && suffix != "home.arpa"
	if parent == "" || (public && len(parent) <= len(suffix)) {
		return name
	}
	return parent
}
