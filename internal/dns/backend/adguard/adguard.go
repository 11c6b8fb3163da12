// Package adguard publishes AdGuard Home's DNS rewrites.
package adguard

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/batcher"
	"github.com/portico-k8s/portico/internal/dns/backend/rows"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
)

type client struct {
	api   *remote.Client
	guard *guard
	scope backend.Scope
	// wildcardAliases are the domains of those in the last list.
	wildcardAliases []string
	// inRules are the names that custom rules answered for in the last list.
	inRules map[string]bool
}

type rewrite struct {
	Domain string `json:"domain"`
	Answer string `json:"answer"`
	// Enabled is nil in older releases, where all are.
	Enabled *bool `json:"enabled,omitempty"`
}

func (c *client) call(ctx context.Context, method, path string, body any) (remote.Reply, error) {
	return c.guard.send(c.api.Host(), func() (remote.Reply, error) { return c.api.Call(ctx, method, "control/"+path, nil, body) })
}

func (c *client) failure(path string, reply remote.Reply) error {
	if reply.Status >= http.StatusInternalServerError {
		return fault.New(fault.Unreachable, "%s answered %s with HTTP %d; see AdGuard Home's log", c.api.Host(), path, reply.Status)
	}
	return fault.New(fault.BadReply, "%s did not answer %s as AdGuard Home does (HTTP %d); set url to its web interface, without /control",
		c.api.Host(), path, reply.Status)
}

// checkEnabled reads a switch without which no rewrite is served. An optional one is missing from older releases.
func (c *client) checkEnabled(ctx context.Context, path string, optional bool, mend string) error {
	var status struct {
		Enabled *bool `json:"enabled"`
	}
	switch reply, err := c.call(ctx, http.MethodGet, path, nil); {
	case err != nil, optional && reply.Status == http.StatusNotFound:
		return err
	case reply.Status != http.StatusOK || json.Unmarshal(reply.Body, &status) != nil || status.Enabled == nil:
		return c.failure(path, reply)
	case !*status.Enabled:
		return fault.New(fault.ServiceDisabled, "%s serves no DNS rewrites; %s", c.api.Host(), mend)
	}
	return nil
}

func (c *client) List(ctx context.Context) (rows.Listing, error) {
	if err := c.checkEnabled(ctx, "filtering/status", false, "switch on blocking with filters in its general settings"); err != nil {
		return rows.Listing{}, err
	}
	if err := c.checkEnabled(ctx, "rewrite/settings", true, "switch them on under Filters, DNS rewrites"); err != nil {
		return rows.Listing{}, err
	}
	rewrites, err := c.rewrites(ctx)
	if err != nil {
		return rows.Listing{}, err
	}
	var listed rows.Listing
	c.wildcardAliases = nil
	for _, found := range rewrites {
		row := found.row()
		listed.Rows = append(listed.Rows, row)
		if domain, wild := strings.CutPrefix(row.Name, "*."); wild && row.Type == record.CNAME {
			c.wildcardAliases = append(c.wildcardAliases, domain)
			if c.scope.Writable(domain) || slices.ContainsFunc(c.scope.Domains, func(own string) bool { return dnsname.Within(own, domain) }) {
				listed.Unserved = hidden(domain).Error()
			}
		}
	}
	rules, err := c.rules(ctx)
	listed.Rows = append(listed.Rows, c.ruleRows(rules, listed.Rows)...)
	return listed, err
}

func (c *client) rewrites(ctx context.Context) (listed []rewrite, _ error) {
	reply, err := c.call(ctx, http.MethodGet, "rewrite/list", nil)
	if err == nil && (reply.Status != http.StatusOK || json.Unmarshal(reply.Body, &listed) != nil || listed == nil) {
		return nil, c.failure("rewrite/list", reply)
	}
	return listed, err
}

func hidden(domain string) error {
	return fmt.Errorf("the rewrite of *.%s to a name beats every address below it; give that rewrite an address, or delete it", domain)
}

func (r rewrite) row() rows.Row {
	name, target := strings.ToLower(r.Domain), dnsname.Fold(r.Answer)
	row, isAddress := rows.AddressRow(name, r.Answer)
	switch {
	case r.Enabled != nil && !*r.Enabled:
		return rows.Row{Name: name, Reserved: "it has a rewrite that is switched off; switch that on, or delete it"}
	case r.Answer == "A", r.Answer == "AAAA", target == name:
		return rows.Row{Name: name, Reserved: "it has a rewrite that passes it to the upstream servers; delete that"}
	case !isAddress:
		row.Type, row.Value = record.CNAME, target
	}
	row.ID = r.Answer
	return row
}

// Write keeps a name that is in the custom rules there, since one rewrite would hide all of its rules.
func (c *client) Write(ctx context.Context, edits []rows.Edit, refusals backend.Refusals) error {
	var ofRules, ofRewrites []rows.Edit
	for _, edit := range edits {
		if c.inRules[edit.Name] {
			ofRules = append(ofRules, edit)
		} else {
			ofRewrites = append(ofRewrites, edit)
		}
	}
	if err := c.writeRules(ctx, ofRules); err != nil {
		return err
	}
	return c.writeRewrites(ctx, ofRewrites, refusals)
}

// writeRewrites deletes a name's old rewrites only once its new ones are listed, so that it never lacks an answer.
// The reply to a write is empty, and shows nothing.
func (c *client) writeRewrites(ctx context.Context, edits []rows.Edit, refusals backend.Refusals) error {
	err := rows.OneByOne(edits, refusals, func(edit rows.Edit) error { return c.add(ctx, edit) })
	if err != nil || !slices.ContainsFunc(edits, func(edit rows.Edit) bool { return len(edit.Delete) > 0 }) {
		return err
	}
	rewrites, err := c.rewrites(ctx)
	if err != nil {
		return err
	}
	listed := map[rewrite]bool{}
	for _, found := range rewrites {
		listed[rewrite{Domain: found.Domain, Answer: found.Answer}] = true
	}
	missing := func(row rows.Row) bool { return !listed[rewrite{Domain: row.Name, Answer: row.Value}] }
	return rows.OneByOne(edits, refusals, func(edit rows.Edit) error {
		if slices.ContainsFunc(edit.Add, missing) {
			return nil // The name is refused already, or will be when it is read back.
		}
		for _, row := range edit.Delete {
			if err := c.post(ctx, "rewrite/delete", rewrite{Domain: row.Name, Answer: row.ID}); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *client) add(ctx context.Context, edit rows.Edit) error {
	for _, row := range edit.Add {
		if domain, below := dnsname.Enclosing(dnsname.Parent(row.Name), c.wildcardAliases); below && row.Type.IsAddress() &&
			!slices.ContainsFunc(edit.Delete, func(old rows.Row) bool { return old.Name == "*."+domain }) {
			return batcher.Rejection{Cause: hidden(domain)}
		}
		if err := c.post(ctx, "rewrite/add", rewrite{Domain: row.Name, Answer: row.Value}); err != nil {
			return err
		}
	}
	return nil
}

func (c *client) post(ctx context.Context, path string, body rewrite) error {
	switch reply, err := c.call(ctx, http.MethodPost, path, body); {
	case err != nil, reply.Status == http.StatusOK:
		return err
	case reply.Status == http.StatusBadRequest:
		return batcher.Rejection{Cause: fmt.Errorf("%s answered %.300q", c.api.Host(), c.api.Conceal(strings.TrimSpace(string(reply.Body))))}
	default:
		return c.failure(path, reply)
	}
}
