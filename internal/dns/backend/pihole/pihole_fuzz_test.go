package pihole

import (
	"slices"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/backend/rows"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// A row that Portico may delete is all that its line says, and is read the same from the line that Portico would write.
func FuzzPiholeLine(f *testing.F) {
	for _, line := range []string{"192.0.2.1 A.example", "2001:DB8::1\ta.example b.example # c", "a.example,b.example,60", "a, b ,c."} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		for _, read := range []func(string) []rows.Row{hostRows, new(client).aliasRows} {
			found := read(line)
			for _, row := range found {
				if row.ID != line || (row.Reserved == "" && len(found) > 1) {
					t.Fatalf("%q gave %+v", line, found)
				}
				written := row.Value + " " + row.Name
				if isAlias(row) {
					written = row.Name + "," + row.Value
				}
				want := rows.Row{Name: row.Name, Type: row.Type, Value: row.Value, TTL: row.TTL, ID: written}
				writable := dnsname.CheckCanonical(row.Name) == nil && (!isAlias(row) || dnsname.CheckCanonical(row.Value) == nil)
				if again := read(written); writable && !slices.Equal(again, []rows.Row{want}) {
					t.Errorf("%q gave %+v, and its own line %+v", line, row, again)
				}
			}
		}
	})
}
