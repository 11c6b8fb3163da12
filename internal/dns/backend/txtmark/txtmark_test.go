package txtmark

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
)

const (
	zone     = dnsdriver.Zone
	app      = "app." + zone
	appMark  = "64bd1a6a2520cf42a074b43a._portico." + zone
	markText = "portico/v1 owner=homelab target=lan for=Ingress/default/app name=app.home.example types=A"
)

var address = Record{Name: app, Type: record.A, Value: "192.0.2.1", TTL: 60}

func text(name, value string) Record {
	return Record{Name: name, Type: record.TXT, Value: value, TTL: 60}
}

func assemble(records ...Record) ([]record.Entry, *Index) {
	assembler := NewAssembler(zone, []string{zone}, nil)
	for _, added := range records {
		assembler.Add(added)
	}
	return assembler.Finish()
}

func TestName(t *testing.T) {
	long := dnsdriver.LongestName
	for _, test := range []struct{ host, domain, zone, base string }{
		{zone, zone, zone, zone},
		{"*.apps." + zone, "apps." + zone, zone, "apps." + zone},
		{"a.child." + zone, zone, "child." + zone, "child." + zone},
		{dnsdriver.LongestName, zone, zone, zone},
		{long, long, zone, zone},
	} {
		name, err := Name(test.host, test.domain, test.zone)
		if _, illegal := dnsname.Parse(name); err != nil || illegal != nil || !strings.HasSuffix(name, "._portico."+test.base) {
			t.Errorf("%s: got %s, %v, %v", test.host, name, err, illegal)
		}
	}
	if name, err := Name(long, long, long); err == nil {
		t.Errorf("a zone without room got %s", name)
	}
	if name, err := Name(appMark, zone, zone); err == nil {
		t.Errorf("a mark's name got the mark %s", name)
	}
}

func TestOrderOfRecordsDoesNotMatter(t *testing.T) {
	records := []Record{
		address, text(appMark, markText), text(app, "by hand"),
		{Name: app, Type: record.A, Value: "192.0.2.0", TTL: 60},
		text("junk._portico."+zone, "not a mark"),
		text("x._portico."+zone, strings.Replace(markText, app, "app.other.example", 1)),
	}
	want := []record.Entry{{Name: app, Mark: dnsdriver.Mark, Records: dnsdriver.Sets("A 192.0.2.0", "A 192.0.2.1"), Unmarked: dnsdriver.Sets("TXT by hand")}}
	rapid.Check(t, func(t *rapid.T) {
		entries, index := assemble(rapid.Permutation(records).Draw(t, "records")...)
		if diff := cmp.Diff(want, entries); diff != "" || len(index.unusual) > 0 {
			t.Errorf("unusual marks %v; want (-), got (+):\n%s", index.unusual, diff)
		}
	})
}

func TestDoubtfulMarksReserveTheName(t *testing.T) {
	const elsewhere = "x._portico.sub." + zone
	rival := strings.Replace(markText, "homelab", "rival", 1)
	for name, test := range map[string]struct {
		records []Record
		words   string
	}{
		"later format":            {[]Record{text(appMark, "portico/v2 ?")}, "later Portico"},
		"later format, elsewhere": {[]Record{text(elsewhere, "portico/v2 name="+app)}, elsewhere},
		"cut short":               {[]Record{text(appMark, dnsdriver.Mark.String())}, "damaged"},
		"no types":                {[]Record{text(appMark, strings.TrimSuffix(markText, " types=A"))}, "damaged"},
		"another text":            {[]Record{text(appMark, "hello")}, appMark},
		"another host's mark":     {[]Record{text(appMark, strings.Replace(markText, "name=app", "name=www", 1))}, "another name's mark"},
		"alias":                   {[]Record{{Name: appMark, Type: record.CNAME, Value: zone}}, "CNAME"},
		"second text":             {[]Record{text(appMark, markText), text(appMark, "hello")}, "another TXT record"},
		"two owners":              {[]Record{text(appMark, markText), text(appMark, rival)}, "two owners"},
		"two owners, apart":       {[]Record{text(appMark, markText), text(elsewhere, rival)}, "two owners"},
	} {
		entries, _ := assemble(append([]Record{address}, test.records...)...)
		if !strings.Contains(entries[0].Reserved, test.words) {
			t.Errorf("%s: reserved with %q, want %q", name, entries[0].Reserved, test.words)
		}

		// Without records the name may have no entry, and still cannot be marked.
		entries, index := assemble(test.records...)
		change := record.Write{Before: record.Entry{Name: app}, After: record.Entry{Name: app, Mark: dnsdriver.Mark}}
		if i := slices.IndexFunc(entries, func(entry record.Entry) bool { return entry.Name == app }); i >= 0 {
			change.Before = entries[i]
		}
		if edit, err := index.Edit(change); err == nil {
			t.Errorf("%s: got the edit %v", name, edit)
		}
	}
}

func TestEditFollowsTheStoredMark(t *testing.T) {
	found := Stored{Name: "old._portico." + zone, Text: markText + " later=word"}
	entries, index := assemble(address, text(found.Name, found.Text))
	marked, absent := entries[0], record.Entry{Name: app}
	rewritten := Stored{Name: found.Name, Text: markText}
	for _, step := range []struct {
		change record.Write
		want   Edit
	}{
		{record.Write{Before: marked, After: marked}, Edit{Old: []Stored{found}, New: rewritten}},
		{record.Write{Before: marked, After: absent}, Edit{Old: []Stored{rewritten}}},
		{record.Write{Before: absent, After: marked}, Edit{New: Stored{Name: appMark, Text: markText}}},
		{record.Write{Before: marked, After: absent}, Edit{Old: []Stored{{Name: appMark, Text: markText}}}},
	} {
		edit, err := index.Edit(step.change)
		if diff := cmp.Diff(step.want, edit); err != nil || diff != "" {
			t.Fatalf("%v; want (-), got (+):\n%s", err, diff)
		}
		index.Commit(step.change, edit)
	}
}
