// Package pihole publishes Pi-hole 6's local DNS records, which are the lines of its settings dns.hosts and dns.cnameRecords.
package pihole

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/batcher"
	"github.com/portico-k8s/portico/internal/dns/backend/rows"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

const (
	// restartTime is how long Pi-hole may be away after a change of its aliases, and restartPoll how often it is asked meanwhile.
	restartTime = 30 * time.Second
	restartPoll = 500 * time.Millisecond
)

type client struct {
	session

	// aliasesFixed is true if an environment variable sets dns.cnameRecords.
	aliasesFixed bool
	restartedAt  time.Time
}

// setting is one of Pi-hole's, in its detailed form. Value is nil if the reply lacked it.
type setting[T any] struct {
	Value *T `json:"value"`
	Flags struct {
		FromEnvironment bool `json:"env_var"`
	} `json:"flags"`
}

type settings struct {
	DNS struct {
		Hosts   setting[[]string] `json:"hosts"`
		Aliases setting[[]string] `json:"cnameRecords"`
	} `json:"dns"`
	Misc struct {
		ReadOnly setting[bool] `json:"readOnly"`
	} `json:"misc"`
	Webserver struct {
		API struct {
			AppSudo setting[bool] `json:"app_sudo"`
		} `json:"api"`
	} `json:"webserver"`
}

// get reads the settings below a path into found. It waits for a restart that Portico has caused.
func (c *client) get(ctx context.Context, path string, found *settings) error {
	for {
		reply, err := c.call(ctx, http.MethodGet, "api/config/"+path, url.Values{"detailed": {"true"}}, nil)
		if err == nil {
			answer := struct {
				Config *settings `json:"config"`
			}{found}
			if json.Unmarshal(reply.Body, &answer) != nil || found.DNS.Hosts.Value == nil || found.DNS.Aliases.Value == nil {
				return c.badReply("the call for its settings", reply)
			}
			return nil
		}
		if fault.ReasonOf(err) != fault.Unreachable || time.Since(c.restartedAt) > restartTime {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(restartPoll):
		}
	}
}

func (c *client) List(ctx context.Context) (rows.Listing, error) {
	var found settings
	if err := c.get(ctx, "dns", &found); err != nil {
		return rows.Listing{}, err
	}
	if err := c.checkWritable(ctx, &found); err != nil {
		return rows.Listing{}, err
	}
	c.aliasesFixed = found.DNS.Aliases.Flags.FromEnvironment
	var listed rows.Listing
	for _, line := range *found.DNS.Hosts.Value {
		listed.Rows = append(listed.Rows, hostRows(line)...)
	}
	for _, line := range *found.DNS.Aliases.Value {
		listed.Rows = append(listed.Rows, c.aliasRows(line)...)
	}
	return listed, nil
}

// checkWritable keeps a plan from promising what Pi-hole would refuse, or take and not save.
func (c *client) checkWritable(ctx context.Context, found *settings) error {
	err := c.get(ctx, "misc/readOnly", found)
	if err == nil && c.isApp {
		err = c.get(ctx, "webserver/api/app_sudo", found)
	}
	switch readOnly, sudo := found.Misc.ReadOnly.Value, found.Webserver.API.AppSudo.Value; {
	case err != nil:
		return err
	case found.DNS.Hosts.Flags.FromEnvironment:
		return fault.New(fault.ServiceDisabled, "%s takes its local records from FTLCONF_dns_hosts, so they cannot be changed; unset that", c.api.Host())
	case readOnly != nil && *readOnly:
		return fault.New(fault.ServiceDisabled, "%s saves no change to its settings; switch misc.readOnly off", c.api.Host())
	case sudo != nil && !*sudo:
		return fault.New(fault.AuthenticationFailed, "%s lets an application password only read; switch webserver.api.app_sudo on", c.api.Host())
	}
	return nil
}

// hostRows reads "ADDRESS NAME [NAME...] [# comment]".
func hostRows(line string) (found []rows.Row) {
	text, _, commented := strings.Cut(line, "#")
	words := strings.Fields(text)
	for i := 1; i < len(words); i++ {
		row, ok := rows.AddressRow(dnsname.Fold(words[i]), words[0])
		if row.ID = line; commented || len(words) > 2 {
			row.Reserved = "its line in dns.hosts also has another name or a comment, which must stay; give it a line of its own"
		}
		if ok {
			found = append(found, row)
		}
	}
	return found
}

// aliasRows reads "NAME,[NAME,...]TARGET[,TTL]".
func (c *client) aliasRows(line string) (found []rows.Row) {
	words := strings.Split(line, ",")
	if _, err := strconv.ParseUint(strings.TrimSpace(words[len(words)-1]), 10, 32); err == nil && len(words) > 2 {
		words = words[:len(words)-1]
	}
	target := dnsname.Fold(strings.TrimSpace(words[len(words)-1]))
	for _, name := range words[:len(words)-1] {
		row := rows.Row{Name: dnsname.Fold(strings.TrimSpace(name)), Type: record.CNAME, Value: target, ID: line}
		if c.aliasesFixed {
			row.Reserved = "its alias is set by FTLCONF_dns_cnameRecords; remove it there"
		} else if len(words) > 2 {
			row.Reserved = "its line in dns.cnameRecords also has another name, which must stay; give it a line of its own"
		}
		found = append(found, row)
	}
	return found
}

func isAlias(row rows.Row) bool { return row.Type == record.CNAME }

// Write changes addresses line by line, which cannot undo another writer's edit. Aliases come last and together,
// since each change of them restarts Pi-hole's DNS server.
func (c *client) Write(ctx context.Context, edits []rows.Edit, refusals backend.Refusals) error {
	if err := rows.OneByOne(edits, refusals, func(edit rows.Edit) error { return c.writeHosts(ctx, edit) }); err != nil {
		return err
	}
	edits = slices.DeleteFunc(slices.Clone(edits), func(edit rows.Edit) bool {
		return refusals[edit.Name] != nil || !slices.ContainsFunc(slices.Concat(edit.Add, edit.Delete), isAlias)
	})
	if len(edits) == 0 {
		return nil
	}
	return batcher.Bisect(edits, func(batch []rows.Edit) (bool, error) {
		err := c.writeAliases(ctx, batch, refusals)
		if !batcher.IsRejection(err) {
			return false, err
		}
		if len(batch) == 1 {
			refusals[batch[0].Name] = err
		}
		return true, nil
	})
}

// writeHosts adds first, so that the name never lacks an address.
func (c *client) writeHosts(ctx context.Context, edit rows.Edit) error {
	for i, row := range slices.Concat(edit.Add, edit.Delete) {
		method, line, done := http.MethodDelete, row.ID, http.StatusNoContent
		if i < len(edit.Add) {
			method, line, done = http.MethodPut, row.Value+" "+row.Name, http.StatusCreated
		}
		if isAlias(row) {
			continue
		}
		reply, err := c.call(ctx, method, "api/config/dns/hosts/"+url.PathEscape(line), nil, nil)
		if err != nil {
			return err
		}
		if reply.Status != done { // A proxy may have answered in its place.
			return c.badReply("a write", reply)
		}
	}
	return nil
}

// writeAliases replaces the whole list, so it reads that just before.
func (c *client) writeAliases(ctx context.Context, edits []rows.Edit, refusals backend.Refusals) error {
	var found settings
	if err := c.get(ctx, "dns", &found); err != nil {
		return err
	}
	lines, present := slices.Clone(*found.DNS.Aliases.Value), map[string][]rows.Row{}
	for _, line := range lines {
		for _, row := range c.aliasRows(line) {
			present[row.Name] = append(present[row.Name], row)
		}
	}
	for _, edit := range edits {
		stays := func(row rows.Row) bool { return !slices.Contains(edit.Delete, row) }
		if slices.ContainsFunc(edit.Add, isAlias) && slices.ContainsFunc(present[edit.Name], stays) {
			refusals[edit.Name] = backend.ErrChanged // After any other refusal, an alias with the intended target would count as Portico's.
			continue
		}
		for _, row := range edit.Delete {
			lines = slices.DeleteFunc(lines, func(line string) bool { return line == row.ID })
		}
		for _, row := range edit.Add {
			if isAlias(row) {
				lines = append(lines, row.Name+","+row.Value)
			}
		}
	}
	if slices.Equal(lines, *found.DNS.Aliases.Value) {
		return nil
	}
	_, err := c.call(ctx, http.MethodPatch, "api/config", nil, map[string]map[string]map[string][]string{"config": {"dns": {"cnameRecords": lines}}})
	if err == nil {
		c.restartedAt = time.Now()
	}
	return err
}
