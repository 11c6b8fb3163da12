package opnsense

import (
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/portico-k8s/portico/internal/dns/record"
)

// To PHP "0" is empty, so OPNsense takes a required field with that value for a missing one.
var unboundExclusions = record.Exclusions{
	{
		Types: []record.Type{record.MX, record.TXT}, Name: regexp.MustCompile(`^\*\.`),
		Why: "a wildcard holds only addresses here, since unbound would not start with others; list the names instead",
	},
	{
		Name: regexp.MustCompile(`^\*\..*_|_[^.]*$`),
		Why:  "OPNsense allows no underscore in a wildcard's domain or in a last label; use another name",
	},
	{
		Types: []record.Type{record.TXT}, Value: regexp.MustCompile(fmt.Sprintf(`^0?$|[^ -~]|^.{%d}`, maxText+1)),
		Why: fmt.Sprintf(`a TXT row holds 1 to %d printable ASCII characters, other than "0"; change the text, or use another backend`, maxText),
	},
	{
		Types: []record.Type{record.MX}, Value: regexp.MustCompile(`^0 `),
		Why: "OPNsense takes the MX priority 0 for a missing one; use 1 or more",
	},
	{
		Types: []record.Type{record.MX}, Value: regexp.MustCompile(`_| \.$`),
		Why: "OPNsense needs a host name without an underscore as the MX host; use another",
	},
}

var dnsmasqExclusions = record.Exclusions{
	{
		Name: regexp.MustCompile(`^[^.]*$|_[^.]*$`),
		Why:  "a Dnsmasq host needs a host and a domain; use a name with two labels or more, and no underscore in the last",
	},
	{
		Name: regexp.MustCompile(`^localhost\.`),
		Why:  "OPNsense also publishes a name's first label by itself, so this one would redefine localhost; use another",
	},
	{
		Types: []record.Type{record.AAAA}, Value: regexp.MustCompile(`^::`),
		Why: "OPNsense takes an address that starts with :: for a part of a DHCPv6 address, and does not serve it; use another",
	},
}

// From strictLabelsSince on, a Dnsmasq host is one label, which starts with a letter or a digit.
var (
	strictLabelsSince       = version.MustParseGeneric("25.7.6")
	strictDnsmasqExclusions = append(slices.Clip(dnsmasqExclusions), record.Exclusion{
		Name: regexp.MustCompile(`^_|\..*_`),
		Why:  "a Dnsmasq host can have an underscore only within its first label, and not at the start; use another name",
	})
)

// dnsmasqExclusionsOf takes an unknown release for a current one.
func dnsmasqExclusionsOf(release string) record.Exclusions {
	if parsed, err := version.ParseGeneric(release); err == nil && parsed.LessThan(strictLabelsSince) {
		return dnsmasqExclusions
	}
	return strictDnsmasqExclusions
}
