// Package remote holds the HTTP client with which Portico calls firewalls and DNS providers.
//
// Client is that client. Connection adds what a firewall needs on top of it: calls take turns,
// saves are spaced, and no login is sent that could trip the firewall's lockout.
package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/reconcile/fence"
	"github.com/portico-k8s/portico/internal/version"
)

const (
	// DefaultTimeout bounds a call when no timeout is set.
	DefaultTimeout      = 60 * time.Second
	defaultMaxReplySize = 64 << 20
)

// Config describes one API. Only URL is required.
type Config struct {
	URL string
	// Header is sent with each call. Its Content-Type is left out of calls without a body.
	Header http.Header
	// Timeout bounds one call, and MaxReplySize the bytes of one reply.
	Timeout      time.Duration
	MaxReplySize int
	// TLS is nil for an API whose spec has no TLS settings. The system's authorities are then trusted.
	TLS *TLS
	// Direct ignores the environment's proxy, and keeps no connection open between calls.
	Direct bool
	// Secrets maps a placeholder, such as "<token>", to the credential that Conceal replaces with it. The URL's path and query need none.
	Secrets map[string]string
	// Transport, when set, carries the calls in place of the network.
	Transport http.RoundTripper
}

// Client calls one API. It follows no redirect, bounds each reply in time and size, and its errors
// hold neither a credential nor a URL's path. It is safe for concurrent use, and needs no closing.
type Client struct {
	config    Config
	base      *url.URL
	host      string
	http      *http.Client
	concealer *strings.Replacer
	sign      func(request *http.Request, body []byte) error
}

// Reply is a whole answer. Its status is neither a redirect nor 429, which are errors.
type Reply struct {
	Status      int
	ContentType string
	Header      http.Header
	Body        []byte

	tls *tls.ConnectionState
}

// NewClient checks the configuration. It does no I/O.
func NewClient(config Config) (*Client, error) {
	base, ok := parseURL(config.URL)
	if !ok {
		return nil, fault.New(fault.InvalidSpec, "url must be http:// or https://, a host and an optional path")
	}
	transport, err := newTransport(config)
	if err != nil {
		return nil, err
	}
	config.Timeout, config.MaxReplySize = cmp.Or(config.Timeout, DefaultTimeout), cmp.Or(config.MaxReplySize, defaultMaxReplySize)
	return &Client{config: config, base: base, host: base.Host, concealer: newConcealer(base, config.Secrets), http: &http.Client{
		Transport:     fence.Transport(cmp.Or(config.Transport, transport)),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

func newTransport(config Config) (http.RoundTripper, error) {
	if config.TLS == nil && !config.Direct {
		return http.DefaultTransport, nil // Such clients share one pool of connections.
	}
	tlsConfig, err := cmp.Or(config.TLS, &TLS{}).config()
	if err != nil {
		return nil, err
	}
	if config.Direct {
		return &http.Transport{TLSClientConfig: tlsConfig, DisableKeepAlives: true}, nil
	}
	return &http.Transport{TLSClientConfig: tlsConfig, Proxy: http.ProxyFromEnvironment, IdleConnTimeout: time.Minute}, nil
}

// Host names the API in messages.
func (c *Client) Host() string { return c.host }

// Get asks for a path below the client's URL.
func (c *Client) Get(ctx context.Context, path string, query url.Values) (Reply, error) {
	return c.Call(ctx, http.MethodGet, path, query, nil)
}

// Post sends a value as JSON to a path below the client's URL.
func (c *Client) Post(ctx context.Context, path string, value any) (Reply, error) {
	return c.sendJSON(ctx, http.MethodPost, c.base.JoinPath(path), value)
}

func (c *Client) sendJSON(ctx context.Context, method string, address *url.URL, value any) (Reply, error) {
	body, err := json.Marshal(value)
	if err != nil {
		return Reply{}, fmt.Errorf("encoding a call to %s: %w", c.host, err)
	}
	return c.send(ctx, method, address, cmp.Or(c.config.Header.Get("Content-Type"), "application/json"), body)
}

// Call is for any method. It sends a value as JSON, and no body for nil. The path is in escaped form.
func (c *Client) Call(ctx context.Context, method, path string, query url.Values, value any) (Reply, error) {
	address := c.base.JoinPath(path)
	address.RawQuery = query.Encode()
	if value == nil {
		return c.send(ctx, method, address, "", nil)
	}
	return c.sendJSON(ctx, method, address, value)
}

// WithHeader returns a client that also sends this header, such as a session's id.
func (c *Client) WithHeader(name, value string) *Client {
	with := *c
	with.config.Header = http.Header{}
	maps.Copy(with.config.Header, c.config.Header)
	with.config.Header.Set(name, value)
	return &with
}

// WithSigner returns a client that passes each finished request to sign, whose error must hold no credential.
func (c *Client) WithSigner(sign func(request *http.Request, body []byte) error) *Client {
	with := *c
	with.sign = sign
	return &with
}

// PostXML sends a value as XML to a path below the client's URL.
func (c *Client) PostXML(ctx context.Context, path string, value any) (Reply, error) {
	body, err := xml.Marshal(value)
	if err != nil {
		return Reply{}, fmt.Errorf("encoding a call to %s: %w", c.host, err)
	}
	return c.send(ctx, http.MethodPost, c.base.JoinPath(path), "application/xml", body)
}

func (c *Client) send(ctx context.Context, method string, address *url.URL, contentType string, body []byte) (Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return Reply{}, c.transportFault(err)
	}
	maps.Copy(request.Header, c.config.Header)
	request.Header.Set("User-Agent", version.UserAgent())
	request.Header.Del("Content-Type")
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	if c.sign != nil {
		if err := c.sign(request, body); err != nil {
			return Reply{}, err
		}
	}
	return c.do(request)
}

func (c *Client) do(request *http.Request) (Reply, error) {
	response, err := c.http.Do(request)
	if err != nil {
		return Reply{}, c.transportFault(err)
	}
	defer response.Body.Close()

	switch {
	case response.StatusCode == http.StatusTooManyRequests:
		return Reply{}, c.rateLimitFault(response.Header.Get("Retry-After"))
	case response.StatusCode/100 == 3:
		return Reply{}, c.redirectFault(response)
	}
	received, err := io.ReadAll(io.LimitReader(response.Body, int64(c.config.MaxReplySize)+1))
	if err != nil {
		return Reply{}, c.transportFault(err)
	}
	if len(received) > c.config.MaxReplySize {
		return Reply{}, fault.New(fault.BadReply, "%s sent a reply of over %d MiB; check url", c.host, c.config.MaxReplySize>>20)
	}
	return Reply{Status: response.StatusCode, ContentType: response.Header.Get("Content-Type"), Header: response.Header, Body: received, tls: response.TLS}, nil
}
