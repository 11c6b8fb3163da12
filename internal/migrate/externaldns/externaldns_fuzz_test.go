package externaldns

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/dns/record"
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
		domains := domainsOfRegex(expression)
		candidates := []string{written}
		for _, domain := range domains { // Near misses, which random text would never find.
			candidates = append(candidates, written+domain, domain+written, written+domain[1:])
		}
		for _, candidate := range candidates {
			name, err := record.ParseName(candidate)
			if _, within := record.Enclosing(name, domains); err == nil && len(domains) > 0 && !within && compiled.MatchString(name) {
				t.Errorf("%q matches %q, which is outside %q", expression, name, domains)
			}
		}
	})
}

// Both spellings of a flag give the same value, no filter is lost among other words, and no error quotes a value.
func FuzzArguments(f *testing.F) {
	f.Add("home.example", "--no-dry-run\n--source\ningress\n--txt-prefix=$(PREFIX)$$")
	f.Add("a=b", "--provider")
	const credential = "hunter2-credential"
	env := environment{"PREFIX": {text: "p-"}}
	f.Fuzz(func(t *testing.T, filter, others string) {
		if strings.Contains(filter, "$") || strings.IndexAny(filter, "-@") == 0 || strings.Contains(others, credential) {
			return
		}
		for _, spelling := range [][]string{{"--domain-filter=" + filter}, {"--domain-filter", filter}} {
			words := slices.Concat([]string{"--rfc2136-tsig-secret", credential}, strings.Split(others, "\n"), spelling)
			given, err := readSettings(corev1.Container{Args: words}, env)
			if err != nil && strings.Contains(err.Error(), credential) {
				t.Errorf("%q: %v", words, err)
			}
			if filters := given["domain-filter"]; err == nil && (len(filters) == 0 || filters[len(filters)-1].text != filter) {
				t.Errorf("%q gave the filters %+v", words, filters)
			}
		}
	})
}
