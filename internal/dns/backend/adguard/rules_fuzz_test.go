package adguard

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// A custom rule gives at most one row, which is the same when it is written as a rewrite. None with a condition does.
func FuzzAdGuardRule(f *testing.F) {
	for _, rule := range []string{
		"|A.example^$dnsrewrite=NOERROR;AAAA;2001:DB8::1,important", "|a.example^$dnsrewrite=NOERROR;CNAME;b.example.",
		`|a.example^$dnsrewrite=NOERROR;TXT;"a=b,c"`, "|*.example^$dnsrewrite=NOERROR;A;192.0.2.1", "|a^$dnsrewrite=NOERROR;A;192.0.2.1,client=tv",
	} {
		f.Add(rule)
	}
	f.Fuzz(func(t *testing.T, rule string) {
		found := new(client).ruleRows([]string{rule}, nil)
		if len(found) == 0 {
			return
		}
		row := found[0]
		if len(found) > 1 || row.ID != rule || (row.Type != record.TXT && strings.Contains(strings.TrimSuffix(rule, ",important"), ",")) {
			t.Fatalf("%q gave %+v", rule, found)
		}
		address, err := netip.ParseAddr(row.Value)
		isAddress := err == nil && row.Type == map[bool]record.Type{true: record.A, false: record.AAAA}[address.Is4()] && !address.Is4In6()
		isAlias := err != nil && row.Type == record.CNAME && dnsname.CheckCanonical(row.Value) == nil && row.Value != row.Name
		if again := (rewrite{Domain: row.Name, Answer: row.Value}).row(); (isAddress || isAlias) && (again.Type != row.Type || again.Value != row.Value) {
			t.Errorf("%q gave %+v, and its rewrite %+v", rule, row, again)
		}
	})
}
