package route53

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

func FuzzOctalText(f *testing.F) {
	f.Add(`v=spf1 "a" \065 é <b>&` + "\x00\r\n")
	f.Add(strings.Repeat(`\`, 300))
	f.Fuzz(func(t *testing.T, text string) {
		var listed recordSet
		sent, err := xml.Marshal(plainSet("a.example", record.Set{Type: record.TXT, Values: []string{text}}))
		if err == nil {
			err = xml.Unmarshal(sent, &listed)
		}
		if got := listed.stored().Set.Values; err != nil || !slices.Equal(got, []string{text}) {
			t.Errorf("%q was sent as %s, and came back as %q: %v", text, sent, got, err)
		}
	})
}

// An escape never makes a name into one with other labels, and so into another's.
func FuzzOctalName(f *testing.F) {
	f.Add(`\052.a\056b.\134052.example.`)
	f.Add("*._a.example")
	f.Fuzz(func(t *testing.T, name string) {
		if got := unescapeName(name); strings.Count(got, ".") != strings.Count(name, ".") {
			t.Errorf("%q became %q", name, got)
		}
		if dnsname.CheckCanonical(name) != nil {
			return
		}
		var escaped strings.Builder
		for _, char := range []byte(name) {
			fmt.Fprintf(&escaped, `\%03o`, char)
		}
		if got := foldName(strings.ReplaceAll(escaped.String(), `\056`, ".") + "."); got != name {
			t.Errorf("%q came back as %q", name, got)
		}
	})
}
