package webhook

import (
	"context"
	"encoding/json"
	"fmt"
	"mime"
	"net/http"

	"github.com/portico-k8s/portico/internal/dns/backend/batcher"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
)

const (
	mediaFamily = "application/external.dns.webhook+json"
	mediaType   = mediaFamily + ";version=1"
)

type client struct {
	api *remote.Client
}

// edits is the body of a write. UpdateOld[i] belongs to UpdateNew[i].
type edits struct {
	Create    []endpoint `json:"create,omitempty"`
	UpdateOld []endpoint `json:"updateOld,omitempty"`
	UpdateNew []endpoint `json:"updateNew,omitempty"`
	Delete    []endpoint `json:"delete,omitempty"`
}

func (e edits) isEmpty() bool { return len(e.Create)+len(e.UpdateNew)+len(e.Delete) == 0 }

func (e *edits) add(other edits) {
	e.Create = append(e.Create, other.Create...)
	e.UpdateOld = append(e.UpdateOld, other.UpdateOld...)
	e.UpdateNew = append(e.UpdateNew, other.UpdateNew...)
	e.Delete = append(e.Delete, other.Delete...)
}

func newClient(config Config) (*client, error) {
	api, err := remote.NewClient(remote.Config{
		URL:       config.URL,
		Header:    http.Header{"Accept": {mediaType}, "Content-Type": {mediaType}},
		Timeout:   config.Timeout,
		Transport: config.Transport,
	})
	return &client{api}, err
}

func (c *client) negotiate(ctx context.Context) (filter, error) {
	reply, err := c.api.Get(ctx, "", nil)
	if err != nil {
		return filter{}, err
	}
	if reply.Status/100 != 2 {
		return filter{}, c.failure(reply, "the greeting")
	}
	if family, parameters, _ := mime.ParseMediaType(reply.ContentType); family != mediaFamily || parameters["version"] != "1" {
		return filter{}, fault.New(fault.BadReply,
			"%s answers with %.80q, not %s; set url to the provider's webhook port, usually 8888, and not to its health port",
			c.api.Host(), c.api.Conceal(reply.ContentType), mediaType)
	}
	var found filter
	if err := json.Unmarshal(reply.Body, &found); err != nil {
		return filter{}, fault.New(fault.BadReply,
			"the domain filter of %s cannot be read (%w); correct the provider's settings", c.api.Host(), err)
	}
	return found, nil
}

func (c *client) records(ctx context.Context) ([]endpoint, error) {
	reply, err := c.api.Get(ctx, "records", nil)
	if err != nil {
		return nil, err
	}
	if reply.Status != http.StatusOK {
		return nil, c.failure(reply, "the call for its records")
	}
	return c.endpoints(reply)
}

// adjust returns the endpoints as the provider would store them.
func (c *client) adjust(ctx context.Context, wanted []endpoint) ([]endpoint, error) {
	reply, err := c.api.Post(ctx, "adjustendpoints", wanted)
	if err != nil {
		return nil, err
	}
	if reply.Status != http.StatusOK {
		return nil, c.rejection(reply, "the check of the records")
	}
	return c.endpoints(reply)
}

// write may have made some of the edits even if it fails.
func (c *client) write(ctx context.Context, changes edits) error {
	reply, err := c.api.Post(ctx, "records", changes)
	if err == nil && reply.Status/100 != 2 {
		return c.rejection(reply, "the write")
	}
	return err
}

func (c *client) endpoints(reply remote.Reply) ([]endpoint, error) {
	var listed []endpoint
	if err := json.Unmarshal(reply.Body, &listed); err != nil {
		return nil, fault.New(fault.BadReply, "%s sent no whole list of records (%w); see the provider's log", c.api.Host(), err)
	}
	return listed, nil
}

// rejection is failure for a call whose content may be to blame. Most providers say 500 to whatever goes wrong.
func (c *client) rejection(reply remote.Reply, call string) error {
	switch reply.Status {
	case http.StatusBadRequest, http.StatusConflict, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity, http.StatusInternalServerError:
		return batcher.Rejection{Cause: c.failure(reply, call)}
	}
	return c.failure(reply, call)
}

// failure leaves out the body, in which a provider may repeat its own credentials.
func (c *client) failure(reply remote.Reply, call string) error {
	cause := fmt.Sprintf("%s answered %s with HTTP %d", c.api.Host(), call, reply.Status)
	switch {
	case reply.Status == http.StatusUnauthorized || reply.Status == http.StatusForbidden:
		return fault.New(fault.AuthenticationFailed, "%s; Portico sends no credentials, so check the provider's own", cause)
	case reply.Status >= http.StatusInternalServerError:
		return fault.New(fault.Unreachable, "%s; the provider's log says why", cause)
	}
	return fault.New(fault.BadReply, "%s; see the provider's log, and check url", cause)
}
