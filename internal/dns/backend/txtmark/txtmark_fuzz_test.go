package txtmark

import (
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/ownership"
)

// No text at a mark's name makes an address disappear, or makes it Portico's unless it is a whole mark for that host.
func FuzzMarkText(f *testing.F) {
	f.Add("portico/v1 owner=homelab target=lan for=Ingress/default/app name=" + app + " types=A,AAAA")
	f.Add("portico/v1 owner=homelab target=lan for=Ingress/default/app name=other." + zone + " types=A")
	f.Add("portico/v2 name=" + app)
	f.Fuzz(func(t *testing.T, written string) {
		name, err := Name(app, zone, zone)
		if err != nil {
			t.Fatal(err)
		}
		entries, _ := assemble(address, text(name, written))
		var found record.Entry
		for _, entry := range entries {
			if entry.Name == app {
				found = entry
			}
		}
		if got := found.All().String(); got != "A "+address.Value {
			t.Fatalf("beside %q the name has %q", written, got)
		}
		if len(found.Records) == 0 {
			return
		}
		if mark, err := ownership.ParseMark(written); err != nil || !mark.Equal(found.Mark) || !strings.Contains(strings.ToLower(written), "name="+app) {
			t.Fatalf("%q took the address for %+v", written, found.Mark)
		}
		if again, err := parse(Text(found)); err != nil || again.host != app || !again.mark.Equal(found.Mark) || !again.covers(record.A) {
			t.Errorf("%q is rewritten as %q, which gives %+v, %v", written, Text(found), again, err)
		}
	})
}
