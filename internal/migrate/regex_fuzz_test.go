package migrate_test

import (
	"regexp"
	"testing"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/migrate"
)

// A name that the expression matches must lie in the domains, or the import would drop it.
func FuzzDomainsOfRegex(f *testing.F) {
	f.Add(`^(.+\.)?(home|lab)\.example\.com$`, "a.lab.example.com")
	f.Add(`(?i)\.Ex[a-c]mple\.(com|org)$|^x\.y$`, "a.example.org")
	f.Add(`(\.a\.b)+$`, "c.a.b.a.b")
	f.Fuzz(func(t *testing.T, expression, written string) {
		compiled, err := regexp.Compile(expression)
		if err != nil {
			return
		}
		domains := migrate.DomainsOfRegex(expression)
		candidates := []string{written}
		for _, domain := range domains { // Near misses, which random text would never find.
			candidates = append(candidates, written+domain, domain+written, written+domain[1:])
		}
		for _, candidate := range candidates {
			name, err := dnsname.Parse(candidate)
			if _, within := dnsname.Enclosing(name, domains); err == nil && len(domains) > 0 && !within && compiled.MatchString(name) {
				t.Errorf("%q matches %q, which is outside %q", expression, name, domains)
			}
		}
	})
}
