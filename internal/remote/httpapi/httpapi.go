// Package httpapi makes the calls of the backends that have a JSON API.
package httpapi

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/version"
)

const (
	maxReplySize = 64 << 20
	// usualPause follows a 429 that names no time. longestPause bounds one that does.
	usualPause   = time.Minute
	longestPause = time.Hour
)

// Client calls one API. It follows no redirect.
type Client struct {
	base   *url.URL
	header http.Header
	http   *http.Client
}

// Reply is a whole answer.
type Reply struct {
	Status      int
	ContentType string
	Body        []byte
}

// New returns a client that sends header with each call.
func New(address string, header http.Header, timeout time.Duration) (*Client, error) {
	base, err := url.Parse(address)
	if err != nil || (base.Scheme != "http" && base.Scheme != "https") || base.Host == "" || base.User != nil {
		return nil, fault.New(fault.InvalidSpec, "url must be http:// or https://, a host and an optional path")
	}
	header.Set("User-Agent", "portico/"+version.String())
	return &Client{base: base, header: header, http: &http.Client{
		Timeout:       timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// Host names the API in messages.
func (c *Client) Host() string { return c.base.Host }

// Get asks for a path below the client's URL.
func (c *Client) Get(ctx context.Context, path string, query url.Values) (Reply, error) {
	address := c.base.JoinPath(path)
	address.RawQuery = query.Encode()
	return c.do(ctx, http.MethodGet, address, nil)
}

// Post sends a value as JSON.
func (c *Client) Post(ctx context.Context, path string, value any) (Reply, error) {
	body, err := json.Marshal(value)
	if err != nil {
		return Reply{}, err
	}
	return c.do(ctx, http.MethodPost, c.base.JoinPath(path), body)
}

func (c *Client) do(ctx context.Context, method string, address *url.URL, body []byte) (Reply, error) {
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return Reply{}, err
	}
	if request.Header = c.header.Clone(); body == nil {
		request.Header.Del("Content-Type")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return Reply{}, c.transportFault(err)
	}
	defer response.Body.Close()

	reply := Reply{Status: response.StatusCode, ContentType: response.Header.Get("Content-Type")}
	reply.Body, err = io.ReadAll(io.LimitReader(response.Body, maxReplySize+1))
	switch {
	case reply.Status == http.StatusTooManyRequests:
		limited := fault.New(fault.RateLimited, "%s has had too many calls, and Portico waits as long as it asks; if this repeats, raise --resync, or find what else calls it", c.Host())
		limited.NotBefore = time.Now().Add(pause(response.Header.Get("Retry-After")))
		return Reply{}, limited
	case reply.Status/100 == 3:
		return Reply{}, fault.New(fault.BadReply, "%s redirects, and Portico follows no redirect; set url to the API's own address", c.Host())
	case err != nil:
		return Reply{}, c.transportFault(err)
	case len(reply.Body) > maxReplySize:
		return Reply{}, fault.New(fault.BadReply, "%s sent a reply of over %d MiB; check url", c.Host(), maxReplySize>>20)
	}
	return reply, nil
}

// pause reads Retry-After in both its forms.
func pause(text string) time.Duration {
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, longestPause)
	}
	if at, err := http.ParseTime(text); err == nil {
		return min(time.Until(at), longestPause)
	}
	return usualPause
}

func (c *Client) transportFault(err error) error {
	if rejected, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fault.New(fault.CertificateRejected, "the certificate of %s is not trusted (%w); add its authority to the file that SSL_CERT_FILE names", c.Host(), rejected.Err)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fault.New(fault.Unreachable, "%s did not answer within %s: %w", c.Host(), c.http.Timeout, context.DeadlineExceeded)
	}
	return fault.New(fault.Unreachable, "cannot reach %s: %w", c.Host(), fault.Transport(err))
}
