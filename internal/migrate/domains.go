package migrate

import (
	"fmt"
	"slices"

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
