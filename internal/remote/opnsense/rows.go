package opnsense

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// pageSize is large because the firewall loads its whole model for every page.
const pageSize = 1000

// idsPerURL keeps a request's headers well below the 8 KiB that the firewall's web server takes.
const idsPerURL = 100

// maxPages bounds a listing.
const maxPages = 100

// Table is a list of rows in the firewall's configuration.
type Table struct {
	Module Module
	// noun ends the names of its actions, and wrapper is the key around one row.
	noun, wrapper string
	// node is where its rows are in the module's model.
	node string
}

// The tables that hold names.
var (
	HostOverrides = Table{Unbound, "host_override", "host", "hosts.host"}
	HostAliases   = Table{Unbound, "host_alias", "alias", "aliases.alias"}
	DnsmasqHosts  = Table{Dnsmasq, "host", "host", "hosts"}
)

func (t Table) path(verb, id string) string {
	return strings.TrimSuffix("settings/"+verb+"_"+t.noun+"/"+id, "/")
}

// Rows returns all rows of a table, each with its uuid, or an error. Before 25.7 a choice is its display text.
func (c *Client) Rows(ctx context.Context, table Table) ([]Fields, error) {
	return c.search(ctx, table.Module, table.path("search", ""), "uuid", query{})
}

// AliasesOf returns the rows of HostAliases that belong to one host override.
func (c *Client) AliasesOf(ctx context.Context, id string) ([]Fields, error) {
	return c.search(ctx, Unbound, HostAliases.path("search", ""), "uuid", query{Host: id})
}

type query struct {
	Current  int    `json:"current"`
	RowCount int    `json:"rowCount"`
	Host     string `json:"host,omitempty"`
}

// search reads every page. The field named key tells rows apart.
func (c *Client) search(ctx context.Context, module Module, path, key string, filter query) ([]Fields, error) {
	rows, pages, err := c.readPages(ctx, module, path, key, filter)
	if err != nil || pages == 1 {
		return rows, err
	}
	// A removal and an addition between two pages hide a row and keep the total. Only a second pass shows that.
	again, _, err := c.readPages(ctx, module, path, key, filter)
	if err != nil {
		return nil, err
	}
	if !slices.EqualFunc(rows, again, func(a, b Fields) bool { return a[key] == b[key] }) {
		return nil, c.rowsMoved(module, path)
	}
	return again, nil
}

func (c *Client) readPages(ctx context.Context, module Module, path, key string, filter query) (rows []Fields, pages int, err error) {
	seen, total := map[string]bool{}, 0
	for pages == 0 || len(rows) < total {
		pages++
		if pages > maxPages {
			return nil, 0, fault.New(fault.BadReply,
				"/api/%s/%s on %s lists over %d pages of rows: check that url names an OPNsense, and keep a table below %d rows",
				module, path, c.connection.Address(), maxPages, maxPages*pageSize)
		}
		filter.Current, filter.RowCount = pages, pageSize
		var page struct {
			Rows  []Fields `json:"rows"`
			Total *int     `json:"total"`
		}
		if err := c.post(ctx, module, path, filter, &page); err != nil {
			return nil, 0, err
		}
		if page.Rows == nil || page.Total == nil {
			return nil, 0, c.unexpected(module, path, "it lacks rows or total")
		}
		if pages > 1 && *page.Total != total {
			return nil, 0, c.rowsMoved(module, path)
		}
		total, rows = *page.Total, append(rows, page.Rows...)
		for _, row := range page.Rows {
			if row[key] == "" {
				return nil, 0, c.unexpected(module, path, "a row lacks its "+key)
			}
			if seen[row[key]] {
				return nil, 0, c.rowsMoved(module, path)
			}
			seen[row[key]] = true
		}
		if len(rows) > total || (len(page.Rows) == 0 && len(rows) < total) {
			return nil, 0, c.unexpected(module, path, fmt.Sprintf("%d rows for a total of %d", len(rows), total))
		}
	}
	return rows, pages, nil
}

func (c *Client) rowsMoved(module Module, path string) error {
	return fault.New(fault.BadReply, "the rows of /api/%s/%s on %s moved between two pages, as when someone edits them; they will be read again",
		module, path, c.connection.Address())
}

// Row returns one row with its stored values, or nil if there is none.
func (c *Client) Row(ctx context.Context, table Table, id string) (Fields, error) {
	var reply object[Fields]
	if err := c.get(ctx, table.Module, table.path("get", id), &reply); err != nil {
		return nil, err
	}
	if len(reply) > 0 && len(reply[table.wrapper]) == 0 {
		return nil, c.unexpected(table.Module, table.path("get", id), "it lacks the row")
	}
	return reply[table.wrapper], nil
}

// Form holds the fields that a table has in this release, each with its choices if it has any.
type Form map[string][]string

// Has reports whether the release knows a field.
func (f Form) Has(field string) bool {
	_, found := f[field]
	return found
}

// Form returns what a new row of the table can hold.
func (c *Client) Form(ctx context.Context, table Table) (Form, error) {
	var reply map[string]map[string]json.RawMessage
	if err := c.get(ctx, table.Module, table.path("get", ""), &reply); err != nil {
		return nil, err
	}
	form := Form{}
	for field, value := range reply[table.wrapper] {
		var options choices
		_ = json.Unmarshal(value, &options) // A text field has none.
		form[field] = slices.Sorted(maps.Keys(options))
	}
	if len(form) == 0 {
		return nil, c.unexpected(table.Module, table.path("get", ""), "it lacks the empty row")
	}
	return form, nil
}

// Rejection is the firewall's objection to a row, which was not saved.
type Rejection struct {
	// Messages each begin with the field that they are about.
	Messages []string
}

func (r *Rejection) Error() string {
	return "OPNsense rejected the row: " + strings.Join(r.Messages, "; ")
}

// Put sets some fields of a row, and makes the row if no row has this id, which must be a version 4 UUID.
// Nothing is served before Reconfigure. The error may be a *Rejection.
func (c *Client) Put(ctx context.Context, table Table, id string, fields Fields) error {
	return c.write(ctx, table, table.path("set", id), map[string]Fields{table.wrapper: fields}, "saved")
}

// PutAll is Put for many rows in one save, which holds all of them or none. The firewall gives each new row an id of its own choosing.
func (c *Client) PutAll(ctx context.Context, table Table, byID map[string]Fields) error {
	var body any = byID
	for _, key := range slices.Backward(strings.Split(string(table.Module)+"."+table.node, ".")) {
		body = map[string]any{key: body}
	}
	return c.write(ctx, table, "settings/set", body, "saved")
}

// Delete removes a row if it is there. A host override takes its aliases with it.
func (c *Client) Delete(ctx context.Context, table Table, id string) error {
	return c.write(ctx, table, table.path("del", id), map[string]Fields{}, "deleted", "not found")
}

// DeleteAll removes rows that have no aliases, in as few saves as the release allows.
func (c *Client) DeleteAll(ctx context.Context, table Table, ids []string) error {
	for some := range slices.Chunk(ids, idsPerURL) {
		if err := c.Delete(ctx, table, strings.Join(some, ",")); err != nil {
			return err
		}
	}
	// Before 26.1.3 a list of ids is taken for one id, which no row has.
	left, err := c.Rows(ctx, table)
	for _, id := range ids {
		if err == nil && slices.ContainsFunc(left, func(row Fields) bool { return row["uuid"] == id }) {
			err = c.Delete(ctx, table, id)
		}
	}
	return err
}

// write does not wait for the save interval: its batch does so once, at Reconfigure.
func (c *Client) write(ctx context.Context, table Table, path string, body any, successes ...string) error {
	var reply struct {
		Result      string                  `json:"result"`
		Validations object[json.RawMessage] `json:"validations"`
	}
	if err := c.post(ctx, table.Module, path, body, &reply); err != nil {
		return err
	}
	if len(reply.Validations) > 0 {
		rejection := &Rejection{}
		for _, field := range slices.Sorted(maps.Keys(reply.Validations)) {
			// Each is a text or a list of texts, and reads well enough as it came.
			rejection.Messages = append(rejection.Messages,
				fmt.Sprintf("%s: %.200s", strings.TrimPrefix(field, table.wrapper+"."), c.connection.Conceal(string(reply.Validations[field]))))
		}
		return rejection
	}
	if !slices.Contains(successes, reply.Result) {
		return fault.New(fault.WriteFailed, "%s answered /api/%s/%s with the result %.40q: look in its log under System > Log Files",
			c.connection.Address(), table.Module, path, c.connection.Conceal(reply.Result))
	}
	return nil
}
