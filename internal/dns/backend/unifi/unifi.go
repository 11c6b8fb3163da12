// Package unifi publishes the DNS records of a UniFi gateway, through the API that its Network application's own pages use.
package unifi

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/batcher"
	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dns/backend/rows"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
)

type client struct {
	api  *remote.Client
	path string
}

// entry is a record in the API's form. The numbers of MX and SRV are apart from Value.
type entry struct {
	ID       string      `json:"_id,omitempty"`
	Enabled  bool        `json:"enabled"`
	Name     string      `json:"key"`
	Type     record.Type `json:"record_type"`
	Value    string      `json:"value"`
	TTL      uint32      `json:"ttl,omitempty"`
	Priority *int        `json:"priority,omitempty"`
	Weight   *int        `json:"weight,omitempty"`
	Port     *int        `json:"port,omitempty"`
}

// numbers returns the fields that come before Value in the record's text.
func (e *entry) numbers() []**int {
	return map[record.Type][]**int{record.MX: {&e.Priority}, record.SRV: {&e.Priority, &e.Weight, &e.Port}}[e.Type]
}

func (e entry) row() rows.Row {
	row := rows.Row{Name: dnsname.Fold(e.Name), ID: e.ID}
	if !e.Enabled {
		row.Reserved = "it has a record that is paused; resume that, or delete it"
		return row
	}
	var text strings.Builder
	for _, number := range e.numbers() {
		fmt.Fprint(&text, ptr.Deref(*number, 0), " ")
	}
	row.Type, row.Value = e.Type, rdata.Canonical(e.Type, text.String()+e.Value)
	if e.Type.Points() {
		row.TTL = cmp.Or(e.TTL, automaticTTL)
	}
	return row
}

// entryOf takes a row whose value is in canonical form.
func entryOf(row rows.Row) entry {
	made := entry{Enabled: true, Name: row.Name, Type: row.Type, Value: row.Value}
	for _, number := range made.numbers() {
		var word string
		word, made.Value, _ = strings.Cut(made.Value, " ")
		value, _ := strconv.Atoi(word)
		*number = &value
	}
	if row.Type.Points() && row.TTL != automaticTTL {
		made.TTL = row.TTL
	}
	return made
}

func (c *client) List(ctx context.Context) (rows.Listing, error) {
	reply, err := c.api.Get(ctx, c.path, nil)
	if err != nil {
		return rows.Listing{}, err
	}
	var entries []entry
	if reply.Status != http.StatusOK || json.Unmarshal(reply.Body, &entries) != nil || entries == nil ||
		slices.ContainsFunc(entries, func(found entry) bool { return found.ID == "" }) {
		return rows.Listing{}, c.failure(reply)
	}
	var listed rows.Listing
	if listed.Rows, err = c.devices(ctx); err != nil {
		return rows.Listing{}, err
	}
	for _, found := range entries {
		listed.Rows = append(listed.Rows, found.row())
	}
	return listed, nil
}

// devices reserves the local DNS names of client devices. A console that does not list them still refuses a record there.
func (c *client) devices(ctx context.Context) (reserved []rows.Row, err error) {
	reply, err := c.api.Get(ctx, c.path+"/devices", nil)
	var devices []struct{ Hostname string }
	if err == nil && reply.Status == http.StatusOK && json.Unmarshal(reply.Body, &devices) == nil {
		for _, device := range devices {
			reserved = append(reserved, rows.Row{
				Name: dnsname.Fold(device.Hostname), Reserved: "a client device has it as its local DNS record; clear that, or use another name",
			})
		}
	}
	return reserved, err
}

func (c *client) Write(ctx context.Context, edits []rows.Edit, refusals backend.Refusals) error {
	return rows.OneByOne(edits, refusals, func(edit rows.Edit) error { return c.edit(ctx, edit) })
}

// edit changes a record in place where it can. The device takes no alias beside another record, so deletions come first.
func (c *client) edit(ctx context.Context, edit rows.Edit) error {
	added, deleted := make([]entry, len(edit.Add)), slices.Clone(edit.Delete)
	for i, row := range edit.Add {
		added[i] = entryOf(row)
	}
	// A row that keeps its value is paired first, since the device refuses a copy of one that is still there.
	for _, sameValue := range []bool{true, false} {
		for i, row := range edit.Add {
			at := slices.IndexFunc(deleted, func(old rows.Row) bool { return old.Type == row.Type && (!sameValue || old.Value == row.Value) })
			if at >= 0 && added[i].ID == "" {
				added[i].ID = deleted[at].ID
				deleted = slices.Delete(deleted, at, at+1)
			}
		}
	}
	for _, row := range deleted {
		if err := c.send(ctx, http.MethodDelete, row.ID, nil); err != nil {
			return err
		}
	}
	for _, next := range added {
		method := http.MethodPut
		if next.ID == "" {
			method = http.MethodPost
		}
		if err := c.send(ctx, method, next.ID, next); err != nil {
			return err
		}
	}
	return nil
}

func (c *client) send(ctx context.Context, method, id string, body any) error {
	reply, err := c.api.Call(ctx, method, strings.TrimSuffix(c.path+"/"+url.PathEscape(id), "/"), nil, body)
	if err != nil || reply.Status/100 == 2 {
		return err
	}
	var answer struct {
		Code    string `json:"code"`
		Message string `json:"message"`
	}
	_ = json.Unmarshal(reply.Body, &answer) // Without the device's words, the status must do.
	switch {
	case answer.Code == "api.err.StaticDnsRecordAlreadyExists":
		return backend.ErrChanged
	case reply.Status == http.StatusBadRequest, answer.Code == "api.err.StaticDnsRecordNotFound":
		return batcher.Rejection{Cause: fmt.Errorf("%s answered HTTP %d: %.300q", c.api.Host(), reply.Status, c.api.Conceal(answer.Message))}
	}
	return c.failure(reply)
}

func (c *client) failure(reply remote.Reply) error {
	cause := fmt.Sprintf("%s answered HTTP %d", c.api.Host(), reply.Status)
	switch {
	case reply.Status == http.StatusUnauthorized, reply.Status == http.StatusForbidden:
		return fault.New(fault.AuthenticationFailed, "%s; check apiKey in the Secret, that its owner may change the site, and unifi.site", cause)
	case reply.Status >= http.StatusInternalServerError:
		return fault.New(fault.Unreachable, "%s; see whether its Network application runs", cause)
	}
	return fault.New(fault.BadReply, "%s, and not as a UniFi console does; set url to the console's own address, and check unifi.site", cause)
}
