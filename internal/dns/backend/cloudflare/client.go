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
	"github.com/portico-k8s/portico/internal/dnsname"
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

// decode checks a reply. purpose says what the call was for, such as "list zones", and permission what it needs.
// The error is a batcher.Rejection if the API understood the call and declined it.
func (c *client) decode(reply remote.Reply, purpose, permission string) (envelope, error) {
	var decoded envelope
	readable := json.Unmarshal(reply.Body, &decoded) == nil
	if readable && decoded.Success && reply.Status == http.StatusOK {
		return decoded, nil
	}
	denied := reply.Status == http.StatusUnauthorized || reply.Status == http.StatusForbidden
	cause := fmt.Sprintf("HTTP %d", reply.Status)
	if len(decoded.Errors) > 0 {
		first := decoded.Errors[0]
		cause = fmt.Sprintf("error %d: %.*s", first.Code, maxCauseLength, c.api.Conceal(first.Message))
		denied = denied || slices.Contains(tokenCodes, first.Code)
	}
	switch {
	case denied:
		return decoded, fault.New(fault.AuthenticationFailed,
			"Cloudflare does not let the token %s (%s); check that apiToken is an API token that is still valid and has the permission %s",
			purpose, cause, permission)
	case reply.Status >= http.StatusInternalServerError:
		return decoded, fault.New(fault.Unreachable, "%s failed to %s (%s); Portico tries again", c.api.Host(), purpose, cause)
	case !readable || len(decoded.Errors) == 0:
		return decoded, fault.New(fault.BadReply, "%s does not answer as Cloudflare's API does (%s); check url", c.api.Host(), cause)
	}
	return decoded, batcher.Rejection{Cause: errors.New("Cloudflare's " + cause)}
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
		size += len(reply.Body)
		if number > maxPages || size > c.listSize {
			return nil, fault.New(fault.BadReply,
				"cannot %s: %s sent over %d pages or %d MiB; check url, or split the zone", purpose, c.api.Host(), maxPages, c.listSize>>20)
		}
		decoded, err := c.decode(reply, purpose, permission)
		if batcher.IsRejection(err) {
			return nil, fault.New(fault.BadReply, "cannot %s: %s; check url", purpose, err)
		} else if err != nil {
			return nil, err
		}
		var page []T
		if json.Unmarshal(decoded.Result, &page) != nil || decoded.Info.Total == nil {
			return nil, fault.New(fault.BadReply, "cannot %s: %s sent no list with a total; check url", purpose, c.api.Host())
		}
		if number == 1 {
			total = *decoded.Info.Total
		}
		for _, item := range page {
			seen[item.key()] = true
		}
		all = append(all, page...)
		switch {
		case total != *decoded.Info.Total || len(seen) != len(all):
			return nil, fault.New(fault.BadReply, "cannot %s: between two pages, %w", purpose, backend.ErrChanged)
		case len(page) == 0 && len(all) < total:
			return nil, fault.New(fault.BadReply, "cannot %s: the list ends after %d of %d; Portico tries again", purpose, len(all), total)
		}
	}
	return all, nil
}

func (c *client) zones(ctx context.Context) ([]zone, error) {
	zones, err := list[zone](ctx, c, "zones", zonesPerPage, "list zones", "Zone:Read")
	for i := range zones {
		zones[i].Name = dnsname.Canonical(zones[i].Name) // Zones are listed in Unicode, and their records in punycode.
	}
	return zones, err
}

func (c *client) rows(ctx context.Context, z zone) ([]row, error) {
	return list[row](ctx, c, z.path(), recordsPerPage, "list the records of "+z.Name, "DNS:Edit")
}

// write makes all edits, or none.
func (c *client) write(ctx context.Context, z zone, edits batch) error {
	reply, err := c.api.Post(ctx, z.path()+"/batch", edits)
	if err == nil {
		_, err = c.decode(reply, "edit the records of "+z.Name, "DNS:Edit")
	}
	return err
}

func isDenial(err error) bool { return fault.ReasonOf(err) == fault.AuthenticationFailed }
