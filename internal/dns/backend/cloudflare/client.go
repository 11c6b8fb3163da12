package cloudflare

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/batcher"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
)

const (
	callTimeout    = 30 * time.Second
	zonesPerPage   = 50
	recordsPerPage = 5000
	maxCauseLength = 300
	// These bound a listing.
	maxPages    = 1000
	maxListSize = 256 << 20
)

// tokenCodes are the errors about a token. Some come with the status 400.
var tokenCodes = []int{6003, 9106, 9109, 10000}

type client struct {
	api *remote.Client
	// listSize is the most bytes that one listing may have.
	listSize int
}

// envelope is every reply of the API.
type envelope struct {
	Success bool `json:"success"`
	Errors  []struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	} `json:"errors"`
	Result json.RawMessage `json:"result"`
	Info   struct {
		Total *int `json:"total_count"`
	} `json:"result_info"`
}

func newClient(config Config) (*client, error) {
	token := strings.TrimSpace(config.Token)
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, fault.New(fault.InvalidSecret, "apiToken is not one word of ASCII; store the token alone, without \"Bearer\"")
	}
	api, err := remote.NewClient(remote.Config{
		URL:       config.URL,
		Header:    http.Header{"Authorization": {"Bearer " + token}},
		Timeout:   callTimeout,
		Secrets:   map[string]string{"<token>": token},
		Transport: config.Transport,
	})
	return &client{api: api, listSize: maxListSize}, err
}

// open judges a reply to a call that was made in order to do something, such as "list zones".
// The error is a batcher.Rejection if the API understood the call and declined it.
func (c *client) open(reply remote.Reply, purpose, permission string) (envelope, error) {
	var opened envelope
	readable := json.Unmarshal(reply.Body, &opened) == nil
	if readable && opened.Success && reply.Status == http.StatusOK {
		return opened, nil
	}
	denied := reply.Status == http.StatusUnauthorized || reply.Status == http.StatusForbidden
	cause := fmt.Sprintf("HTTP %d", reply.Status)
	if len(opened.Errors) > 0 {
		first := opened.Errors[0]
		cause = fmt.Sprintf("error %d: %.*s", first.Code, maxCauseLength, c.api.Conceal(first.Message))
		denied = denied || slices.Contains(tokenCodes, first.Code)
	}
	switch {
	case denied:
		return opened, fault.New(fault.AuthenticationFailed,
			"Cloudflare does not let the token %s (%s); check that apiToken is an API token that is still valid and has the permission %s", purpose, cause, permission)
	case reply.Status >= http.StatusInternalServerError:
		return opened, fault.New(fault.Unreachable, "%s failed to %s (%s); Portico tries again", c.api.Host(), purpose, cause)
	case !readable || len(opened.Errors) == 0:
		return opened, fault.New(fault.BadReply, "%s does not answer as Cloudflare's API does (%s); check url", c.api.Host(), cause)
	}
	return opened, batcher.Rejection{Cause: errors.New("Cloudflare's " + cause)}
}

// list returns all items of a listing. Pages are cut by position, so an edit between two calls
// can hide an item. The total shows that.
func list[T interface{ key() string }](ctx context.Context, c *client, path string, perPage int, purpose, permission string) ([]T, error) {
	var (
		all         []T
		total, size int
	)
	seen := map[string]bool{}
	for number := 1; number == 1 || len(all) < total; number++ {
		reply, err := c.api.Get(ctx, path, url.Values{"page": {strconv.Itoa(number)}, "per_page": {strconv.Itoa(perPage)}})
		if err != nil {
			return nil, err
		}
		if size += len(reply.Body); number > maxPages || size > c.listSize {
			return nil, fault.New(fault.BadReply, "cannot %s: %s sent over %d pages or %d MiB; check url, or split the zone", purpose, c.api.Host(), maxPages, c.listSize>>20)
		}
		opened, err := c.open(reply, purpose, permission)
		if batcher.IsRejection(err) {
			return nil, fault.New(fault.BadReply, "cannot %s: %s; check url", purpose, err)
		} else if err != nil {
			return nil, err
		}
		var page []T
		if json.Unmarshal(opened.Result, &page) != nil || opened.Info.Total == nil {
			return nil, fault.New(fault.BadReply, "cannot %s: %s sent no list with a total; check url", purpose, c.api.Host())
		}
		if number == 1 {
			total = *opened.Info.Total
		}
		for _, item := range page {
			seen[item.key()] = true
		}
		switch all = append(all, page...); {
		case total != *opened.Info.Total || len(seen) != len(all):
			return nil, fault.New(fault.BadReply, "cannot %s: between two pages, %w", purpose, backend.ErrChanged)
		case len(page) == 0 && len(all) < total:
			return nil, fault.New(fault.BadReply, "cannot %s: the list ends after %d of %d; Portico tries again", purpose, len(all), total)
		}
	}
	return all, nil
}

func (c *client) zones(ctx context.Context) ([]zone, error) {
	return list[zone](ctx, c, "zones", zonesPerPage, "list zones", "Zone:Read")
}

func (c *client) rows(ctx context.Context, z zone) ([]row, error) {
	return list[row](ctx, c, z.path(), recordsPerPage, "list the records of "+z.Name, "DNS:Edit")
}

// write makes all edits, or none.
func (c *client) write(ctx context.Context, z zone, edits batch) error {
	reply, err := c.api.Post(ctx, z.path()+"/batch", edits)
	if err == nil {
		_, err = c.open(reply, "edit the records of "+z.Name, "DNS:Edit")
	}
	return err
}

func isDenial(err error) bool { return fault.ReasonOf(err) == fault.AuthenticationFailed }
