// Package rdata converts between the canonical values of package record and DNS resource records.
// It also holds the other rules of the DNS protocol that backends share.
package rdata

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// Capabilities describes a backend that stores whatever New can make.
func Capabilities() record.Capabilities {
	return record.Capabilities{
		Types:     record.Types,
		Wildcards: true, NamesHideWildcards: true,
		TTL: true,
	}
}

// New returns the resource records of one set.
func New(name string, set record.Set) ([]dns.RR, error) {
	header := dns.RR_Header{Name: name + ".", Rrtype: dns.StringToType[string(set.Type)], Class: dns.ClassINET, Ttl: set.TTL}
	records := make([]dns.RR, len(set.Values))
	for i, value := range set.Values {
		var ok bool
		if records[i], ok = parse(header, value); !ok {
			return nil, fmt.Errorf("%q cannot be written as a record of type %s", value, set.Type)
		}
	}
	return records, nil
}

func parse(header dns.RR_Header, value string) (dns.RR, bool) {
	switch header.Rrtype {
	case dns.TypeA:
		address, _ := netip.ParseAddr(value) // The zero Addr is of neither family.
		return &dns.A{Hdr: header, A: address.AsSlice()}, address.Is4()
	case dns.TypeAAAA:
		address, _ := netip.ParseAddr(value)
		return &dns.AAAA{Hdr: header, AAAA: address.AsSlice()}, address.Is6() && address.Zone() == ""
	case dns.TypeCNAME:
		_, target, ok := numbersAndTarget(value, 0)
		return &dns.CNAME{Hdr: header, Target: target}, ok
	case dns.TypeMX:
		numbers, target, ok := numbersAndTarget(value, 1)
		return &dns.MX{Hdr: header, Preference: numbers[0], Mx: target}, ok
	case dns.TypeSRV:
		numbers, target, ok := numbersAndTarget(value, 3)
		return &dns.SRV{Hdr: header, Priority: numbers[0], Weight: numbers[1], Port: numbers[2], Target: target}, ok
	case dns.TypeTXT:
		return &dns.TXT{Hdr: header, Txt: split(value)}, true
	default:
		return nil, false
	}
}

func numbersAndTarget(value string, count int) (numbers [3]uint16, target string, ok bool) {
	for i := range count {
		var word string
		word, value, _ = strings.Cut(value, " ")
		number, err := strconv.ParseUint(word, 10, 16)
		if err != nil {
			return numbers, "", false
		}
		numbers[i] = uint16(number)
	}
	_, ok = dns.IsDomainName(value)
	return numbers, dns.Fqdn(value), ok
}

// split cuts a text into strings, escaped as package dns expects them.
func split(text string) []string {
	parts := make([]string, 0, len(text)/record.MaxString+1)
	for {
		size := min(len(text), record.MaxString)
		parts = append(parts, strings.ReplaceAll(text[:size], `\`, `\\`))
		text = text[size:]
		if text == "" {
			return parts
		}
	}
}

// Type returns the type of a resource record.
func Type(rr dns.RR) record.Type {
	return record.Type(dns.Type(rr.Header().Rrtype).String())
}

// Value returns a record's canonical value, or its zone-file text if Portico does not write the type.
func Value(rr dns.RR) string {
	switch rr := rr.(type) {
	case *dns.A:
		return rr.A.String()
	case *dns.AAAA:
		address, _ := netip.AddrFromSlice(rr.AAAA)
		return address.String()
	case *dns.CNAME:
		return fold(rr.Target)
	case *dns.MX:
		return fmt.Sprintf("%d %s", rr.Preference, fold(rr.Mx))
	case *dns.SRV:
		return fmt.Sprintf("%d %d %d %s", rr.Priority, rr.Weight, rr.Port, fold(rr.Target))
	case *dns.TXT:
		return unescape(strings.Join(rr.Txt, ""))
	case *dns.RFC3597:
		return fmt.Sprintf(`\# %d %s`, len(rr.Rdata)/2, rr.Rdata)
	default:
		return strings.TrimPrefix(rr.String(), rr.Header().String())
	}
}

// HasUsualSplit reports whether New would cut the record's text into the same strings.
func HasUsualSplit(rr *dns.TXT) bool {
	return len(rr.Txt) == 1 || slices.EqualFunc(rr.Txt, split(Value(rr)), func(a, b string) bool { return unescape(a) == unescape(b) })
}

func fold(target string) string {
	if target == "." {
		return target
	}
	return dnsname.Fold(target)
}

// unescape undoes the \X and \DDD of zone-file text.
func unescape(text string) string { return unescapeIn(10, text) }

// UnescapeOctal undoes \X and \DDD, with the digits in octal.
func UnescapeOctal(text string) string { return unescapeIn(8, text) }

func unescapeIn(base int, text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	plain := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		char := text[i]
		if char == '\\' && i+1 < len(text) {
			i++
			char = text[i]
			digits := text[i:min(i+3, len(text))]
			if code, err := strconv.ParseUint(digits, base, 8); err == nil && len(digits) == 3 {
				char = byte(code)
				i += 2
			}
		}
		plain = append(plain, char)
	}
	return string(plain)
}
