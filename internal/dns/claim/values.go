package claim

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/ownership"
)

// unwrittenTypes are those that external-dns writes and Portico does not. Any other unknown type may be a typing error.
var unwrittenTypes = []record.Type{"NS", "PTR", "NAPTR", "DNAME", "CAA"}

func unknownType(recordType record.Type) error {
	return fmt.Errorf("recordType is %q; Portico writes A, AAAA, CNAME, MX, SRV and TXT", recordType)
}

var valueParsers = map[record.Type]func(string) (string, error){
	record.A:     func(text string) (string, error) { return parseAddress(text, record.A, "IPv4") },
	record.AAAA:  func(text string) (string, error) { return parseAddress(text, record.AAAA, "IPv6") },
	record.CNAME: parseHost,
	record.MX:    func(text string) (string, error) { return parseNumbersAndHost(text, "10 mail.example.com") },
	record.SRV:   func(text string) (string, error) { return parseNumbersAndHost(text, "0 5 443 host.example.com") },
	record.TXT:   parseText,
}

// parseValues makes the targets of a record that is written out in full canonical.
func parseValues(recordType record.Type, targets []string) (values []string, err error) {
	parse, ok := valueParsers[recordType]
	if !ok {
		return nil, unknownType(recordType)
	}
	for _, target := range targets {
		value, err := parse(target)
		if err != nil {
			return nil, fmt.Errorf("%s target %q: %w", recordType, target, err)
		}
		values = append(values, value)
	}
	return values, nil
}

func parseAddress(text string, recordType record.Type, family string) (string, error) {
	address, err := netip.ParseAddr(text)
	if err != nil || address.Zone() != "" || typeOf(text) != recordType {
		return "", fmt.Errorf("write an %s address", family)
	}
	return address.Unmap().String(), nil
}

func parseHost(text string) (string, error) {
	host, err := dnsname.Parse(text)
	if err == nil && dnsname.IsWildcard(host) {
		return "", errors.New("a record cannot point at a wildcard")
	}
	return host, err
}

// parseNumbersAndHost reads a value that has the form of the example. The host "." says that there is no such service.
func parseNumbersAndHost(text, example string) (value string, err error) {
	fields, last := strings.Fields(text), strings.Count(example, " ")
	if len(fields) != last+1 {
		return "", fmt.Errorf("write it like %q", example)
	}
	for i, field := range fields[:last] {
		number, err := strconv.ParseUint(field, 10, 16)
		if err != nil {
			return "", fmt.Errorf("write it like %q, with numbers up to 65535", example)
		}
		fields[i] = strconv.FormatUint(number, 10)
	}
	if fields[last] != "." {
		fields[last], err = parseHost(fields[last])
	}
	return strings.Join(fields, " "), err
}

// unescaper knows no \DDD, which is literal text in a DNSEndpoint.
var unescaper = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

// parseText takes the text as it is, unless all of it is in quotes, as some of external-dns's providers demand.
func parseText(text string) (string, error) {
	if strings.HasPrefix(text, `"`) {
		text = rdata.Unquote(text, unescaper.Replace)
	}
	if _, err := ownership.ParseMark(text); !errors.Is(err, ownership.ErrNoMark) || strings.Contains(text, "heritage=external-dns") {
		return "", errors.New("it would pass for an ownership record; use another text")
	}
	if text == "" {
		return "", errors.New("write some text")
	}
	return text, nil
}
