package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// maxReplySize is enough for some 100,000 host rows.
const maxReplySize = 32 << 20

// Access says whether a call may save the firewall's configuration.
type Access int

// The values of Access.
const (
	NoSave Access = iota
	MaySave
)

// Request is one call to a firewall.
type Request struct {
	Method string
	// Path follows the endpoint's URL.
	Path        string
	ContentType string
	Body        []byte
	Access      Access
	// Refusal, when set, finds a refused login in a reply whose status is not 401,
	// and returns its cause and the fix. For any other reply it returns "".
	Refusal func(Reply) string
}

// Reply is a firewall's whole answer.
type Reply struct {
	Status int
	Body   []byte
}

// Connection makes calls to one firewall with one login. It is safe for concurrent use, and needs no closing.
type Connection struct {
	base    *url.URL
	timeout time.Duration
	client  *http.Client
	login   *login
	gate    *gate
}

// NewConnection checks the endpoint. It does no I/O.
func NewConnection(endpoint Endpoint, gates *Gates) (*Connection, error) {
	base, err := parseURL(endpoint.URL)
	if err != nil {
		return nil, err
	}
	login, err := newLogin(endpoint.Username, endpoint.Password)
	if err != nil {
		return nil, err
	}
	config, err := tlsConfig(endpoint)
	if err != nil {
		return nil, err
	}
	return &Connection{
		base:    base,
		timeout: cmp.Or(endpoint.Timeout, DefaultTimeout),
		client: &http.Client{
			// Calls are seconds apart, so no connection is kept, and a dropped client leaves none behind.
			Transport:     &http.Transport{TLSClientConfig: config, DisableKeepAlives: true},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		login: login,
		gate:  gates.gateFor(addressOf(base)),
	}, nil
}

// Address returns the firewall's host:port.
func (c *Connection) Address() string { return c.gate.address }

// SaveInterval returns the least time between two calls that may save.
func (c *Connection) SaveInterval() time.Duration { return c.gate.gates.SaveInterval }

// Conceal takes the credentials out of the firewall's own words. Call it before cutting them short.
func (c *Connection) Conceal(text string) string {
	header := base64.StdEncoding.EncodeToString([]byte(c.login.username + ":" + c.login.password))
	return strings.NewReplacer(header, "<login>", c.login.password, "<password>").Replace(text)
}

// Do waits for its turn at the firewall's gate and makes one call.
func (c *Connection) Do(ctx context.Context, request Request) (Reply, error) {
	leave, err := c.gate.enter(ctx, request.Access)
	if err != nil {
		return Reply{}, fault.New(fault.Unreachable, "waiting for a turn to call %s: %w", c.Address(), err)
	}
	defer leave()
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()

	if err := c.gate.guard.admit(ctx, c.login); err != nil {
		return Reply{}, err
	}
	if !c.login.accepted {
		ctx, cancel = linger(ctx)
		defer cancel()
	}
	reply, err := c.exchange(ctx, request)
	if err != nil {
		return Reply{}, err
	}
	var cause string
	if reply.Status == http.StatusUnauthorized {
		cause = "it answered 401 Unauthorized; correct the credentials in the Secret"
	} else if request.Refusal != nil {
		cause = request.Refusal(reply)
	}
	if c.login.accepted = cause == ""; !c.login.accepted {
		return Reply{}, c.gate.guard.refused(ctx, c.login, cause)
	}
	return reply, nil
}

// linger returns a context with the same deadline that outlives a cancellation by a moment:
// the firewall counts a refusal whether or not we stay to hear it.
func linger(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, _ := ctx.Deadline()
	lingering, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline)
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(2*time.Second, cancel) })
	return lingering, func() {
		stop()
		cancel()
	}
}

func (c *Connection) exchange(ctx context.Context, request Request) (Reply, error) {
	call, err := http.NewRequestWithContext(ctx, request.Method, c.base.JoinPath(request.Path).String(), bytes.NewReader(request.Body))
	if err != nil {
		return Reply{}, fmt.Errorf("building a call to %s: %w", c.Address(), err)
	}
	call.SetBasicAuth(c.login.username, c.login.password)
	if request.ContentType != "" {
		call.Header.Set("Content-Type", request.ContentType)
	}
	response, err := c.client.Do(call)
	if err != nil {
		return Reply{}, c.transportFault(err)
	}
	defer response.Body.Close()

	if elsewhere, err := response.Location(); err == nil && response.StatusCode/100 == 3 {
		return Reply{}, fault.New(fault.BadReply,
			"%s redirects to %s://%s, and the password is never sent after a redirect: set url to the web interface's own address",
			c.Address(), elsewhere.Scheme, c.Conceal(elsewhere.Host))
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplySize+1))
	if err != nil {
		return Reply{}, c.transportFault(err)
	}
	if len(body) > maxReplySize {
		return Reply{}, fault.New(fault.BadReply,
			"%s sent a reply of over %d MiB: check that url names the firewall", c.Address(), maxReplySize>>20)
	}
	return Reply{Status: response.StatusCode, Body: body}, nil
}

func (c *Connection) transportFault(err error) error {
	if rejected, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return certificateFault(c.Address(), rejected)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fault.New(fault.Unreachable,
			"%s did not answer within %s (%w): raise timeout if it is slow, and check that its login protection has not blocked this address",
			c.Address(), c.timeout, context.DeadlineExceeded)
	}
	return fault.New(fault.Unreachable, "cannot reach %s: %w", c.Address(), fault.Transport(err))
}
