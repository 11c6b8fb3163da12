package builtin

import (
	"cmp"
	"os"
	"slices"
	"testing"

	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
)

// released holds documents that a released Portico wrote. They must never be regenerated.
const released = "testdata/version1/records"

func TestReleasedDocumentsOpenWholeWithNoWrite(t *testing.T) {
	folder := t.TempDir()
	must(t, os.CopyFS(folder, os.DirFS(released)))
	r := startReplica(t, state.Folder(folder))
	lan := r.target("lan", zone, "lab.example")
	lan.Apply()
	if lan.Repair != "" || len(r.store.puts) > 0 {
		t.Errorf("repair %q, and %d writes", lan.Repair, len(r.store.puts))
	}
	for _, name := range []string{zone, app, "n41." + zone, "*.apps." + zone, "_sip._tcp." + zone, "pc.lab.example"} {
		if mark := lan.Entries[name].Mark.String(); mark != "portico/v1 owner=homelab target=lan for=DNSEndpoint/default/records" {
			t.Errorf("%s has the mark %q", name, mark)
		}
	}
	dnsdriver.WantServed(t, r.address, "pc.lab.example", "A", "192.0.2.3")
	r.offer()
	wantLines(t, r.mustCopy().Lines,
		"*.apps.home.example. 60 IN CNAME app.home.example.",
		"_sip._tcp.home.example. 60 IN SRV 0 5 5060 app.home.example.",
		"app.home.example. 300 IN A 192.0.2.1",
		"app.home.example. 300 IN A 192.0.2.2",
		"app.home.example. 60 IN AAAA 2001:db8::1",
		`app.home.example. 60 IN TXT "<a> & \"\195\169\", \\ {b}"`,
		"home.example. 300 IN NS ns.home.example.",
		"home.example. 60 IN MX 10 mail.example.",
		"n41.home.example. 60 IN A 192.0.2.4",
	)
}

// The release can read what is written here because it would have written the same bytes.
func TestDocumentsAreWrittenAsTheReleaseWroteThem(t *testing.T) {
	docs, err := state.Folder(released).List(t.Context())
	must(t, err)
	contents := map[string]content{}
	for _, doc := range docs {
		contents[doc.Name], _, err = decode(doc)
		must(t, err)
	}
	if len(docs) != 6 {
		t.Fatalf("found %d documents", len(docs))
	}
	// Each checksum covers the documents that were written before it.
	slices.SortFunc(docs, func(a, b state.Document) int { return cmp.Compare(contents[a.Name].Serial, contents[b.Name].Serial) })
	written := stamps{}
	for _, doc := range docs {
		decoded := contents[doc.Name]
		text := append(membersOf(decoded.Zones), membersOf(decoded.Names)...).encode(doc.Name, decoded.Serial, decoded.Upstreams)
		written[doc.Name] = written.seal(doc.Name, text, decoded.Serial)
		if string(text) != string(doc.Data) {
			t.Errorf("%s is written as\n%s\nwant\n%s", doc.Name, text, doc.Data)
		}
	}
}
