package overrides

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
)

func TestAddMark(t *testing.T) {
	ours := dnsdriver.Mark.String()
	for _, test := range []struct {
		descriptions []string
		covered      []bool
		reserved     string
	}{
		{[]string{"by hand", ours, ours + " a note"}, []bool{false, true, true}, ""},
		{[]string{ours, strings.Replace(ours, "homelab", "other", 1)}, []bool{true, false}, "different owners, homelab and other"},
		{[]string{"portico/v9 later", ours}, []bool{false, true}, "later Portico"},
	} {
		var (
			entry   record.Entry
			covered []bool
		)
		for _, description := range test.descriptions {
			mark, err := ownership.ParseMark(description)
			covered = append(covered, AddMark(&entry, mark, err))
		}
		if !slices.Equal(covered, test.covered) || !entry.Mark.Equal(dnsdriver.Mark) ||
			!strings.Contains(entry.Reserved, test.reserved) || (entry.Reserved == "") != (test.reserved == "") {
			t.Errorf("%q: covered %v, and got %+v", test.descriptions, covered, entry)
		}
	}
}

func TestEntriesAreSortedDistinctAndNotEmpty(t *testing.T) {
	at := func(name string) record.Entry {
		return record.Entry{Name: name, Reserved: strings.TrimPrefix(name+"!", "empty!")}
	}
	got := Entries(at, slices.Values([]string{"b", "", "empty"}), slices.Values([]string{"a", "b"}))
	if len(got) != 2 || got[0].Name != "a" || got[1].Name != "b" {
		t.Errorf("got %+v", got)
	}
}

func TestAddressSet(t *testing.T) {
	for value, want := range map[string]string{"192.0.2.1": "A 192.0.2.1", "2001:DB8:0::1": "AAAA 2001:db8::1", "junk": "A junk"} {
		if got := (record.Sets{AddressSet(value)}).String(); got != want {
			t.Errorf("%s: got %s, want %s", value, got, want)
		}
	}
}

func TestCheckEntry(t *testing.T) {
	for words, spoil := range map[string]func(*record.Entry){
		"<nil>":                         func(*record.Entry) {},
		"not a host name":               func(e *record.Entry) { e.Name = `a"b.example` },
		`must be written "app.example"`: func(e *record.Entry) { e.Name = "App.example" },
		"printable ASCII":               func(e *record.Entry) { e.Mark.Target = "é" },
		"for an A record":               func(e *record.Entry) { e.Records = dnsdriver.Sets("A 2001:db8::1") },
		`"fe80::1%em0" is not`:          func(e *record.Entry) { e.Records = dnsdriver.Sets("AAAA fe80::1%em0") },
		`"192.0.2.0/24" is not`:         func(e *record.Entry) { e.Records = dnsdriver.Sets("A 192.0.2.0/24") },
	} {
		entry := record.Entry{Name: "app.example", Mark: dnsdriver.Mark, Records: dnsdriver.Sets("A 192.0.2.1", "AAAA ::ffff:192.0.2.1", "TXT x")}
		spoil(&entry)
		if err := CheckEntry(entry); !strings.Contains(fmt.Sprint(err), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}

func TestARemarkOutlastsAChangeOfTheMark(t *testing.T) {
	const before = "portico/v1 owner=home target=lan for=Ingress/shop/web"
	mark, _ := ownership.ParseMark(before + " under=wildcard id=0000000a")
	for description, remark := range map[string]string{
		before:                                 "",
		before + " ask Support, id=rack7":      " ask Support, id=rack7",
		before + " id=0000000b from a rebuild": " from a rebuild",
		before + " under=stairs":               "",
		"made by hand":                         " made by hand",
		"for=guests owner=ops":                 "",
		"created by kpc - do not edit":         "",
	} {
		if got, want := Describe(description, mark), mark.String()+remark; got != want {
			t.Errorf("%q became %q, want %q", description, got, want)
		}
	}
}
