package dnsname_test

import (
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dnsname"
)

// A name that passes is pasted into zone data, hosts files and marks, so it must need no escaping anywhere.
func FuzzNamesAreSafe(f *testing.F) {
	f.Add("*.Bücher.example.", "example")
	f.Add("_sip._tcp.home.example", "me.example")
	f.Fuzz(func(t *testing.T, written, other string) {
		name, err := dnsname.Parse(written)
		if err != nil {
			return
		}
		packed := make([]byte, 255)
		size, err := dns.PackDomainName(name+".", packed, 0, nil, false)
		if err != nil || size != len(name)+2 || strings.Trim(strings.TrimPrefix(name, "*."), "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" {
			t.Fatalf("%q gave %q, of %d bytes on the wire: %v", written, name, size, err)
		}
		if domain, err := dnsname.Parse(other); err == nil && dnsname.Within(name, domain) != dns.IsSubDomain(domain+".", name+".") {
			t.Errorf("Within(%q, %q) disagrees with package dns", name, domain)
		}
	})
}
