package claim

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/source"
)

func FuzzAnnotations(f *testing.F) {
	for _, value := range []string{"a.example, b.example\r\nc.example,", "90", "1m30s", " True "} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		// The weaker family says otherwise, and must never be heard.
		with := func(name, value, weaker string) source.Pairs {
			return source.Pairs{"external-dns.kubernetes.io/" + name, weaker, "portico.dev/" + name, value}
		}
		items := with("hostname", value, "weaker.example").List("hostname")
		if slices.Contains(items, "") || !slices.Equal(items, source.SplitValues(strings.Join(items, " ,\r\n"))) ||
			slices.ContainsFunc(items, func(item string) bool { return !strings.Contains(value, item) }) {
			t.Errorf("%q lists %q", value, items)
		}

		const fallback = 60
		ttl, err := ttlOf(with("ttl", value, "7"), fallback)
		again, _ := ttlOf(with("ttl", strconv.Itoa(int(ttl))+"s", "7"), 0)
		if ttl < 1 || ttl > math.MaxInt32 || again != ttl || (err != nil && ttl != fallback) {
			t.Errorf("%q is a TTL of %d, %v", value, ttl, err)
		}

		said, err := with("dns", value, "true").Consent()
		if (said == source.Unstated) != (err != nil) || (said == source.OptedIn && strings.ToLower(strings.TrimSpace(value)) != "true") {
			t.Errorf("%q is the consent %d, %v", value, said, err)
		}
	})
}

// A value that is accepted must read back from a backend as it was written, or it would be written for ever.
func FuzzValues(f *testing.F) {
	for i, text := range []string{"::ffff:192.0.2.1", "2001:DB8::1", "LB.example.", "010 Mail.example.", "0 5 443 .", `"v=spf1 " "\"-all\""`} {
		f.Add(uint8(i), text)
	}
	f.Fuzz(func(t *testing.T, choice uint8, text string) {
		types := rdata.Capabilities().Types
		kind := types[int(choice)%len(types)]
		values, err := parseValues(kind, []string{text})
		if err != nil {
			return
		}
		records, err := rdata.New("a.example", record.Set{Type: kind, Values: values})
		if err != nil || rdata.Value(records[0]) != values[0] {
			t.Errorf("%s %q gave %q, which is stored as %v, %v", kind, text, values, records, err)
		}
		if _, err := ownership.ParseMark(values[0]); err == nil {
			t.Errorf("%q passes for a mark", text)
		}
	})
}
