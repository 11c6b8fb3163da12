package fromkpc

import (
	"testing"

	"github.com/portico-k8s/portico/internal/migrate"
)

// php_test.go compares such conversions with PHP's own matches.
func TestRegexesAreConverted(t *testing.T) {
	for _, test := range [][2]string{
		{`/\.example\.com$$/`, `\.example\.com$`},
		{` /a\$$/i `, `(?i)a\$$`},
		{`~app|www~A`, `^(?:app|www)`},
		{`{^[a-z]{3}\Z}Dsmu`, `^[a-z]{3}$`},
	} {
		pattern, want := test[0], test[1]
		if got, err := fromPCRE(pattern); got != want || err != nil {
			t.Errorf("%q became %q, want %q: %v", pattern, got, want, err)
		}
	}
}

func TestRegexesWithNoEquivalentAreRefused(t *testing.T) {
	for _, pattern := range []string{
		` `, `/`, `/open`, `example`, `\.com\`, `.*\.com$`, `/a/b/`, `/a/g`, `/a b/ixs`, `(a(b)`, `/^(?!admin\.)/`, `/(a)\1/`, `/a++/`, `/a)(b/A`,
		`/^*.example.com$/`, `/^[\w-.]+$/`, `/[:alpha:]/`,
	} {
		if expression, err := fromPCRE(pattern); err == nil {
			t.Errorf("%q became %q", pattern, expression)
		}
	}
}

func TestADomainIsNeverAPublicSuffix(t *testing.T) {
	for name, want := range map[string]string{
		"app.example.com": "example.com", "example.com": "example.com", "example.co.uk": "example.co.uk",
		"me.duckdns.org": "me.duckdns.org", "a.me.duckdns.org": "me.duckdns.org", "nas.lan": "lan", "nas.home.arpa": "home.arpa", "nas": "nas",
	} {
		if got := migrate.DomainOf(name); got != want {
			t.Errorf("the domain of %s is %s, want %s", name, got, want)
		}
	}
}
