package google

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/batcher"
	"github.com/portico-k8s/portico/internal/dns/backend/hosted"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
)

// client implements hosted.Client.
type client struct {
	spec    v1alpha1.GoogleBackend
	session *hosted.Session
	// project may be known only after the first login.
	project string
	// zones are all of the last list, admitted or not.
	zones []managedZone
}

func (c *client) RecordSets(ctx context.Context, zone backend.HostedZone, page string) ([]hosted.RecordSet[recordSet], string, error) {
	purpose := "list the records of " + zone.Name
	var listed struct {
		Kind, NextPageToken string
		RRSets              []recordSet
	}
	if err := c.call(ctx, purpose, url.PathEscape(zone.ID)+"/rrsets", page, nil, &listed); err != nil {
		return nil, "", err
	}
	// Every zone has an SOA record, so only a page among others can be empty.
	if len(listed.RRSets) == 0 && (page+listed.NextPageToken == "" || listed.Kind != "dns#resourceRecordSetsListResponse") {
		return nil, "", c.badReply(purpose)
	}
	return decode(listed.RRSets), listed.NextPageToken, nil
}

func (c *client) Change(ctx context.Context, zone backend.HostedZone, edits []hosted.Edit[recordSet]) ([]hosted.RecordSet[recordSet], error) {
	purpose := "edit the records of " + zone.Name
	var asked change
	for _, edit := range edits {
		asked.add(edit)
	}
	var made struct {
		change

		Status string
	}
	if err := c.call(ctx, purpose, url.PathEscape(zone.ID)+"/changes", "", &asked, &made); err != nil {
		return nil, err
	}
	if made.Status == "" || len(made.Additions) != len(asked.Additions) {
		return nil, c.badReply(purpose)
	}
	return decode(made.Additions), nil
}

// call gets a page at a path below the project's zones, or posts a change there. purpose says what for, such as "list the project's zones".
func (c *client) call(ctx context.Context, purpose, path, page string, posted *change, into any) error {
	api, err := c.session.Client(ctx)
	if err != nil {
		return err
	}
	if c.project == "" {
		return fault.New(fault.InvalidSpec, "the credentials name no project; set google.project")
	}
	path = "dns/v1/projects/" + url.PathEscape(c.project) + "/managedZones" + strings.TrimSuffix("/"+path, "/")
	var reply remote.Reply
	switch {
	case posted != nil:
		reply, err = api.Post(ctx, path, posted)
	case page != "":
		reply, err = api.Get(ctx, path, url.Values{"pageToken": {page}})
	default:
		reply, err = api.Get(ctx, path, nil)
	}
	switch {
	case err != nil:
		return err
	case reply.Status != http.StatusOK:
		return c.failure(reply, purpose, posted != nil)
	case json.Unmarshal(reply.Body, into) != nil:
		return c.badReply(purpose)
	}
	return nil
}

func (c *client) badReply(purpose string) error {
	return fault.New(fault.BadReply, "cannot %s: %s does not answer as Cloud DNS does; check google.endpoint", purpose, c.session.API.Host())
}

// failure is a batcher.Rejection if the API understood a change and declined it. A 403 can mean four things, which its reason tells apart.
func (c *client) failure(reply remote.Reply, purpose string, isChange bool) error {
	var answer struct {
		Error struct {
			Message string
			Errors  []struct{ Reason string }
		}
	}
	_ = json.Unmarshal(reply.Body, &answer) // It then has no message.
	var reason string
	if len(answer.Error.Errors) > 0 {
		reason = answer.Error.Errors[0].Reason
	}
	cause := c.session.Quote(fmt.Sprint("HTTP ", reply.Status, " ", reason, " ", answer.Error.Message))
	switch status, overQuota := reply.Status, reason == "quotaExceeded"; {
	case slices.Contains([]string{"rateLimitExceeded", "userRateLimitExceeded", "dailyLimitExceeded"}, reason), overQuota && !isChange:
		return fault.New(fault.RateLimited, "Cloud DNS has had too many calls (%s); if this repeats, raise --resync, or the project's quota", cause)
	case reason == "accessNotConfigured":
		return fault.New(fault.ServiceDisabled, "cannot %s (%s); enable dns.googleapis.com", purpose, cause)
	case status == http.StatusUnauthorized:
		c.session.Expire()
		return fault.New(fault.AuthenticationFailed, "Google refuses the token (%s); check that the service account is enabled", cause)
	case status == http.StatusForbidden && !overQuota:
		denial := fault.New(fault.AuthenticationFailed, "Google does not let Portico %s (%s); check google.project, "+
			"and give its identity the roles dns.reader on the project and dns.admin on the zone", purpose, cause)
		if isChange {
			return batcher.Rejection{Cause: denial}
		}
		return denial
	case status >= http.StatusInternalServerError:
		return fault.New(fault.Unreachable, "%s failed to %s (%s); Portico tries again", c.session.API.Host(), purpose, cause)
	case status < http.StatusBadRequest || answer.Error.Message == "":
		return c.badReply(purpose)
	case !isChange:
		return fault.New(fault.BadReply, "cannot %s (%s); check google.project", purpose, cause)
	case status == http.StatusPreconditionFailed, status == http.StatusConflict, status == http.StatusNotFound:
		return batcher.Rejection{Cause: fmt.Errorf("%w (%s)", backend.ErrChanged, cause)}
	}
	return batcher.Rejection{Cause: errors.New("Google's " + cause)}
}
