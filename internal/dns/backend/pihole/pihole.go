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
	// note is this client's own. overdue are the notes of the last List whose restart is this client's to make.
	note    string
	notes   backend.Leftovers[string]
	overdue []string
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
	notes := slices.DeleteFunc(*found.DNS.Aliases.Value, func(line string) bool { return !isNote(line) || c.aliasesFixed })
	if c.overdue = c.notes.Among(notes); len(c.overdue) > 0 {
		listed.Repair = "a change of aliases was saved, and Pi-hole has not restarted with it"
	} else if len(notes) > 0 {
		listed.Unserved = "another process has saved aliases and not restarted Pi-hole yet; Portico does so in a few minutes"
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

// Write changes addresses first, so that they are served before a change of aliases restarts Pi-hole's DNS server.
func (c *client) Write(ctx context.Context, edits []rows.Edit, refusals backend.Refusals) error {
	if err := rows.OneByOne(edits, refusals, func(edit rows.Edit) error { return c.writeHosts(ctx, edit) }); err != nil {
		return err
	}
	return c.writeAliases(ctx, edits, refusals)
}

// writeHosts adds first, so that the name never lacks an address.
func (c *client) writeHosts(ctx context.Context, edit rows.Edit) error {
	for i, row := range slices.Concat(edit.Add, edit.Delete) {
		method, line := http.MethodDelete, row.ID
		if i < len(edit.Add) {
			method, line = http.MethodPut, row.Value+" "+row.Name
		}
		if isAlias(row) {
			continue
		}
		if err := c.writeLine(ctx, method, "hosts", line, nil); err != nil {
			return err
		}
	}
	return nil
}

// writeLine puts one line into a list or deletes it, which cannot undo another writer's edit.
func (c *client) writeLine(ctx context.Context, method, list, line string, query url.Values) error {
	done := map[string]int{http.MethodPut: http.StatusCreated, http.MethodDelete: http.StatusNoContent}[method]
	reply, err := c.call(ctx, method, "api/config/dns/"+list+"/"+url.PathEscape(line), query, nil)
	if err == nil && reply.Status != done { // A proxy may have answered in its place.
		return c.badReply("a write", reply)
	}
	return err
}
