package webhook

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// filter says which names a provider serves. Its expressions, if it has any, take the place of its lists.
type filter struct {
	Include      []string       `json:"include"`
	Exclude      []string       `json:"exclude"`
	RegexInclude *regexp.Regexp `json:"regexInclude"`
	RegexExclude *regexp.Regexp `json:"regexExclude"`
}

var errFiltered = errors.New("the provider's domain filter leaves it out; widen that filter, or narrow spec.domains")

func isSet(expression *regexp.Regexp) bool { return expression != nil && expression.String() != "" }

func (f filter) admits(name string) bool {
	if includes, excludes := isSet(f.RegexInclude), isSet(f.RegexExclude); includes || excludes {
		return (!includes || f.RegexInclude.MatchString(name)) && (!excludes || !f.RegexExclude.MatchString(name))
	}
	holds := func(domain string) bool {
		domain, onlyBelow := strings.CutPrefix(foldDomain(domain), ".")
		return dnsname.Within(name, domain) && (!onlyBelow || name != domain)
	}
	return (strings.Join(f.Include, "") == "" || slices.ContainsFunc(f.Include, holds)) && !slices.ContainsFunc(f.Exclude, holds)
}

// cuts returns the domains that the lists leave out whole. What expressions leave out cannot be told by domain.
func (f filter) cuts(domains []string) record.Cuts {
	if isSet(f.RegexInclude) || isSet(f.RegexExclude) {
		return nil
	}
	cuts := record.Cuts{}
	for _, domain := range slices.Concat(domains, f.Include, f.Exclude) {
		domain = strings.TrimPrefix(foldDomain(domain), ".")
		if cuts[domain] = ""; domain != "" && !f.admits(domain) && !f.admits("*."+domain) {
			cuts[domain] = errFiltered.Error()
		}
	}
	return cuts
}

// narrow adds the provider's domains that lie within these, so that a name's mark stays where the provider serves.
func (f filter) narrow(domains []string) []string {
	narrowed := slices.Clone(domains)
	for _, included := range f.Include {
		included = strings.TrimPrefix(foldDomain(included), ".")
		if _, within := dnsname.Enclosing(included, domains); within {
			narrowed = append(narrowed, included)
		}
	}
	return narrowed
}

// foldDomain keeps a first dot, which leaves out the domain itself. Providers list domains in Unicode.
func foldDomain(domain string) string {
	bare := strings.TrimPrefix(domain, ".")
	if name, err := dnsname.Parse(bare); err == nil {
		return domain[:len(domain)-len(bare)] + name
	}
	return domain
}
