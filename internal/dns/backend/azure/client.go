package azure

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/batcher"
	"github.com/portico-k8s/portico/internal/dns/backend/hosted"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
)

// client implements hosted.Client.
type client struct {
	dialect

	session   *hosted.Session
	zonesPath string
	// vacated is the name whose sets were deleted last, and orphaned their metadata, for the set that takes their place.
	vacated  string
	orphaned map[string]string
}

func (c *client) Zones(ctx context.Context, page string) (zones []backend.HostedZone, next string, err error) {
	type zone struct {
		Name       string
		Properties struct{ ZoneType string }
	}
	listed, next, err := list[zone](ctx, c, c.zonesPath, nil, page, "list the zones of the resource group")
	for _, z := range listed {
		if z.Properties.ZoneType != "Private" { // The public API also lists the private zones of its preview.
			zones = append(zones, backend.HostedZone{Name: dnsname.Canonical(z.Name), ID: z.Name})
		}
	}
	return zones, next, err
}

func (c *client) RecordSets(ctx context.Context, zone backend.HostedZone, page string) (sets []hosted.RecordSet[native], next string, err error) {
	c.vacated = ""
	purpose := "list the records of " + zone.Name
	// A zone may be listed only 60 times a minute, so pages are as large as they can be.
	listed, next, err := list[recordSet](ctx, c, c.zonePath(zone)+c.allSets, url.Values{"$top": {"1000"}}, page, purpose)
	if err == nil && page+next == "" && len(listed) == 0 { // Every zone has an SOA record.
		return nil, "", c.badReply(purpose)
	}
	for _, set := range listed {
		if !set.complete() {
			return nil, "", c.badReply(purpose)
		}
		sets = append(sets, set.decode(zone.Name))
	}
	return sets, next, err
}

func (c *client) zonePath(zone backend.HostedZone) string {
	return c.zonesPath + "/" + url.PathEscape(zone.ID) + "/"
}

// list gets the page that a nextLink names. It leaves out the link's host, so the token goes nowhere but to the endpoint.
func list[T any](ctx context.Context, c *client, path string, query url.Values, nextLink, purpose string) (items []T, next string, err error) {
	if nextLink != "" {
		link, err := url.Parse(nextLink)
		if err != nil {
			return nil, "", c.badReply(purpose)
		}
		path, query = link.EscapedPath(), link.Query()
	}
	reply, err := c.send(ctx, call{method: http.MethodGet, path: path, query: query})
	if err != nil {
		return nil, "", err
	}
	var page struct {
		Value    []T
		NextLink string
	}
	switch {
	case reply.Status != http.StatusOK:
		return nil, "", c.listFailure(reply, purpose)
	case json.Unmarshal(reply.Body, &page) != nil || page.Value == nil:
		return nil, "", c.badReply(purpose)
	}
	return page.Value, page.NextLink, nil
}

type call struct {
	method, path string
	query        url.Values
	// condition is a header's name, and etag its value.
	condition, etag string
	body            any
}

func (c *client) send(ctx context.Context, sent call) (remote.Reply, error) {
	api, err := c.session.Client(ctx)
	if err != nil {
		return remote.Reply{}, err
	}
	if sent.condition != "" {
		api = api.WithHeader(sent.condition, sent.etag)
	}
	query := url.Values{"api-version": {c.version}}
	maps.Copy(query, sent.query)
	return api.Call(ctx, sent.method, sent.path, query, sent.body)
}

func (c *client) badReply(purpose string) error {
	return fault.New(fault.BadReply, "cannot %s: %s does not answer as Azure Resource Manager does; check azure.endpoint", purpose, c.session.API.Host())
}

// complaint is an error of the API. Resource Manager wraps its own in "error", and the public DNS service does not.
type complaint struct {
	Code, Message string
	Error         *complaint
}

func complaintIn(reply remote.Reply) complaint {
	var said complaint
	_ = json.Unmarshal(reply.Body, &said) // It then has no code.
	return *cmp.Or(said.Error, &said)
}

// failure is a batcher.Rejection if the API understood the call and declined it.
func (c *client) failure(reply remote.Reply, purpose string) error {
	said := complaintIn(reply)
	cause := c.session.Quote(fmt.Sprint("HTTP ", reply.Status, " ", said.Code, " ", said.Message))
	switch {
	case reply.Status == http.StatusUnauthorized:
		c.session.Expire()
		return fault.New(fault.AuthenticationFailed, "Azure refuses the token (%s); check that the identity is of the subscription's tenant", cause)
	case reply.Status == http.StatusForbidden:
		return batcher.Rejection{Cause: fault.New(fault.AuthenticationFailed,
			"Azure does not let Portico %s (%s); give its identity the roles Reader on the resource group and %s on the zone", purpose, cause, c.role)}
	case reply.Status == http.StatusConflict && strings.Contains(said.Message, "Another operation is pending"):
		return fault.New(fault.RateLimited, "Azure is busy with another write to the zone (%s); Portico tries again", cause)
	case reply.Status >= http.StatusInternalServerError:
		return fault.New(fault.Unreachable, "%s failed to %s (%s); Portico tries again", c.session.API.Host(), purpose, cause)
	case reply.Status < http.StatusBadRequest || said.Code == "":
		return c.badReply(purpose)
	case reply.Status == http.StatusPreconditionFailed, reply.Status == http.StatusNotFound:
		return batcher.Rejection{Cause: fmt.Errorf("%w (%s)", backend.ErrChanged, cause)}
	}
	return batcher.Rejection{Cause: errors.New("Azure's " + cause)}
}

func (c *client) listFailure(reply remote.Reply, purpose string) error {
	err := c.failure(reply, purpose)
	if rejection, is := errors.AsType[batcher.Rejection](err); !is {
		return err
	} else if reply.Status == http.StatusForbidden {
		return rejection.Cause
	}
	said, reason := complaintIn(reply), fault.BadReply
	if reply.Status == http.StatusNotFound {
		reason = fault.ZoneNotFound
	}
	return fault.New(reason, "cannot %s (%s); check azure.subscriptionID and azure.resourceGroup", purpose, c.session.Quote(said.Code+" "+said.Message))
}
