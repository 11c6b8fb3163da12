package authority

import (
	"fmt"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dns/record"
)

// maxAnswerSize leaves room in a TCP message for the header, the longest question and EDNS.
const maxAnswerSize = 65000

// Name is one canonical name with its records, ready to be served.
type Name struct {
	Name    string
	records packed
}

// Compile prepares a canonical name and its records for a Table.
func Compile(name string, sets record.Sets) (Name, error) {
	var all []byte
	size := 0
	for _, set := range sets {
		records, err := rdata.New("", set)
		if err != nil {
			return Name{}, err
		}
		for _, rr := range records {
			buffer := make([]byte, dns.Len(rr)+1) // In an answer the owner is a pointer, one byte longer than the root.
			if size += len(buffer); size > maxAnswerSize {
				return Name{}, fmt.Errorf("its records take more than the %d bytes that a DNS answer holds; use fewer or shorter values", maxAnswerSize)
			}
			end, err := dns.PackRR(rr, buffer, 0, nil, false)
			if err != nil {
				return Name{}, fmt.Errorf("a %s record cannot be encoded: %w", set.Type, err)
			}
			all = append(all, buffer[:end]...)
		}
	}
	return Name{Name: name, records: packed(all)}, nil
}

// HasRecords is false for a Name that stands for a removal.
func (n Name) HasRecords() bool { return n.records != "" }

// packed is records as dns.PackRR writes them, with the root as their owner, and those of one type together.
// An address takes 15 bytes in this form, and about 100 as a dns.RR.
type packed string

// cut splits off the first record (RFC 1035, section 4.1.3).
func (p packed) cut() (rrtype uint16, first, rest packed) {
	const typeAt, lengthAt, dataAt = 1, 9, 11
	end := dataAt + int(p[lengthAt])<<8 + int(p[lengthAt+1])
	return uint16(p[typeAt])<<8 | uint16(p[typeAt+1]), p[:end], p[end:]
}

func (p packed) has(wanted uint16) bool {
	for p != "" {
		var rrtype uint16
		if rrtype, _, p = p.cut(); rrtype == wanted {
			return true
		}
	}
	return false
}

// unpack returns the records of the wanted types, under a fully qualified owner name.
func unpack(owner string, records packed, wanted func(rrtype uint16) bool) ([]dns.RR, error) {
	var found []dns.RR
	for records != "" {
		rrtype, first, rest := records.cut()
		records = rest
		if !wanted(rrtype) {
			continue
		}
		rr, _, err := dns.UnpackRR([]byte(first), 0)
		if err != nil {
			return nil, err
		}
		rr.Header().Name = owner
		found = append(found, rr)
	}
	return found, nil
}
