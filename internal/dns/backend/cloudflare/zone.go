package cloudflare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/backend/txtmark"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/ownership"
)

type zone struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Status string `json:"status"`

	// denial is why the token cannot read the zone.
	denial error
}

func (z zone) key() string  { return z.ID }
func (z zone) path() string { return "zones/" + url.PathEscape(z.ID) + "/dns_records" }
func (z zone) active() bool { return z.Status == "active" }

// contents is one complete listing of a zone.
type contents struct {
	zone zone
	// rows and entries are by name.
	rows    map[string][]row
	entries map[string]record.Entry
	// uncommented are the entries without the rows whose comment is a mark, as markIndex has them.
	uncommented map[string]record.Entry
	markIndex   *txtmark.Index
	// cuts are its delegations.
	cuts record.Cuts
}

func (a *account) readZone(ctx context.Context, z zone) (*contents, error) {
	rows, err := a.client.rows(ctx, z)
	if err != nil {
		return nil, err
	}
	// Cloudflare proxies all addresses of a name if it proxies one, and a set has the settings of its first record.
	proxiedFirst := map[bool]int{true: 0, false: 1}
	slices.SortStableFunc(rows, func(x, y row) int { return cmp.Compare(proxiedFirst[x.Proxied], proxiedFirst[y.Proxied]) })

	c := &contents{zone: z, rows: map[string][]row{}, entries: map[string]record.Entry{}, uncommented: map[string]record.Entry{}, cuts: record.Cuts{}}
	assembler := txtmark.NewAssembler(z.Name, a.scope.Domains, a.scope.Dropped)
	readable := a.scope.Readable()
	listed := listValues(rows)
	var commented, unlisted []row
	for _, r := range rows {
		name := dnsname.Fold(r.Name)
		c.rows[name] = append(c.rows[name], r)
		if r.Type == "NS" && name != z.Name {
			c.cuts.Delegate(name, r.Content)
		}
		_, wanted := dnsname.Enclosing(name, readable)
		switch isHost := wanted && !txtmark.IsMarkName(name); {
		case isHost && r.isMarked():
			commented = append(commented, r)
		case isHost && listed.omits(r):
			unlisted = append(unlisted, r)
		default:
			assembler.Add(r.record())
		}
	}
	var entries []record.Entry
	entries, c.markIndex = assembler.Finish()
	for _, entry := range entries {
		c.entries[entry.Name], c.uncommented[entry.Name] = entry, entry
	}
	for _, r := range unlisted {
		found := r.record()
		entry := c.entries[found.Name]
		entry.Name, entry.Unmarked = found.Name, entry.Unmarked.With(found.Set())
		c.entries[found.Name], c.uncommented[found.Name] = entry, entry
	}
	for _, r := range commented {
		c.addCommented(r)
	}
	return c, nil
}

// isMarked reports whether the comment is a mark, readable or not.
func (r row) isMarked() bool {
	_, err := ownership.ParseMark(r.comment())
	return !errors.Is(err, ownership.ErrNoMark)
}

func (c *contents) addCommented(r row) {
	found := r.record()
	entry := c.entries[found.Name]
	entry.Name = found.Name
	switch mark, err := ownership.ParseMark(r.comment()); {
	case err != nil:
		entry.Reserved = fmt.Sprintf("%v; mend or clear the comment of its %s record", err, r.Type)
		entry.Unmarked = entry.Unmarked.With(found.Set())
	case !entry.Mark.IsZero() && !entry.Mark.SameWriter(mark):
		entry.Reserved = fmt.Sprintf("its records have the marks of two owners, %s (DNSTarget %s) and %s (DNSTarget %s); delete the wrong ones",
			entry.Mark.Owner, entry.Mark.Target, mark.Owner, mark.Target)
		entry.Unmarked = entry.Unmarked.With(found.Set())
	default:
		entry.Mark, entry.Records = mark, entry.Records.With(found.Set())
	}
	c.entries[found.Name] = entry
}

// entry returns what the zone holds at a name, which may be nothing.
func (c *contents) entry(name string) record.Entry {
	entry := c.entries[name]
	entry.Name = name
	entry.Reserved = cmp.Or(c.cuts.Cause(name), entry.Reserved)
	return entry
}
