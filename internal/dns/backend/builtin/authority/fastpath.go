package authority

import (
	"bytes"
	"encoding/binary"

	"github.com/miekg/dns"
)

// Parts of a message in wire format (RFC 1035, section 4.1; RFC 6891, section 6.1.2).
const (
	oneQuestion       = "\x00\x01\x00\x00\x00\x00\x00" // The header's counts, but for the last byte.
	classIN           = "\x00\x01"
	optStart          = "\x00\x00\x29"
	optSize           = 11
	pointerToQuestion = "\xc0\x0c"
)

// answerAddress is the fast path for the commonest query: A or AAAA, at a name that has such records.
// It appends to out the very bytes that respond would send, and allocates nothing. For any other message it returns nil.
// BenchmarkLoopback shows the gain, and FuzzFastPath compares the two.
func (t *Table) answerAddress(out, query []byte) []byte {
	// Of the first eight flag bits, only RD may be set.
	if len(query) < headerSize || query[2] > 1 || string(query[4:11]) != oneQuestion {
		return nil
	}
	name, rest := make([]byte, 0, 256), query[headerSize:]
	for len(rest) > 0 && rest[0] != 0 {
		end := 1 + int(rest[0])
		if end > min(len(rest), 64) || bytes.IndexByte(rest[1:end], '.') >= 0 {
			return nil
		}
		name = append(name, '.')
		for _, char := range rest[1:end] {
			if 'A' <= char && char <= 'Z' {
				char += 'a' - 'A'
			}
			name = append(name, char)
		}
		rest = rest[end:]
	}
	if len(name) == 0 || len(rest) < 5 || string(rest[3:5]) != classIN {
		return nil
	}
	qtype, opt := binary.BigEndian.Uint16(rest[1:]), rest[5:]
	edns := query[11] == 1 && isPlainOPT(opt)
	if !isAddress(qtype) || !edns && (query[11] != 0 || len(opt) > 0) {
		return nil
	}

	out = append(out, query[:len(query)-len(opt)]...)
	out[2], out[3] = out[2]|0x84, out[3]&0x10 // Set QR and AA, and keep RD and CD.
	for records := t.storedAt(name[1:]); records != ""; {
		rrtype, first, others := records.cut()
		if rrtype == qtype {
			out = append(append(out, pointerToQuestion...), first[1:]...)
			out[7]++
		}
		records = others
	}
	if edns {
		out = append(append(out, optStart...), maxUDPSize>>8, maxUDPSize&0xFF, 0, 0, opt[7]&0x80, 0, 0, 0) // Keep DO.
	}
	if out[7] == 0 || len(out) > dns.MinMsgSize {
		return nil
	}
	return out
}

// isPlainOPT reports whether opt is an OPT record of version 0, with no option or only a cookie, which BIND sends.
func isPlainOPT(opt []byte) bool {
	if len(opt) < optSize || string(opt[:3]) != optStart || opt[6] != 0 || int(binary.BigEndian.Uint16(opt[9:])) != len(opt)-optSize {
		return false
	}
	option := opt[optSize:]
	return len(option) == 0 ||
		len(option) >= 4 && binary.BigEndian.Uint16(option) == dns.EDNS0COOKIE && int(binary.BigEndian.Uint16(option[2:])) == len(option)-4
}

func isAddress(rrtype uint16) bool { return rrtype == dns.TypeA || rrtype == dns.TypeAAAA }

// storedAt returns the records at exactly this name, if it is in a zone and the table is complete.
func (t *Table) storedAt(name []byte) packed {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if !t.outline.Known || t.outline.Unknown != nil {
		return ""
	}
	for zone := name; len(zone) > 0; _, zone, _ = bytes.Cut(zone, []byte(".")) {
		if t.apexes[string(zone)] {
			return t.records[string(name)]
		}
	}
	return ""
}
