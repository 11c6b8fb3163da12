package remote

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/reconcile/fence"
)

const (
	// firewallReplySize is enough for some 100,000 host rows.
	firewallReplySize = 32 << 20
	// loginGrace is the least Grace of a call: the firewall counts a refused login even if nobody waits for it.
	loginGrace = 2 * time.Second
)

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
	// Grace is how long the call goes on after its context is cancelled, once it has begun. The wait for its turn has no grace.
	Grace time.Duration
	// Login is set for a firewall that blocks an address after refused logins, as pfSense does. It says what a reply whose status
	// is not 401 shows of the login: that it was accepted, the cause of its refusal and the fix, or neither.
	Login func(Reply) (accepted bool, refusal string)
}

// Connection makes calls to one firewall with one login. It is safe for concurrent use, and needs no closing.
type Connection struct {
	client *Client
	// anonymous sends no credentials.
	anonymous *Client
	login     *login
	limiter   *limiter
	guards    *loginGuards
}

// NewConnection checks the endpoint. It does no I/O.
func NewConnection(endpoint Endpoint, limiters *Limiters) (*Connection, error) {
	base, ok := parseURL(endpoint.URL)
	if !ok || base.RawQuery != "" {
		return nil, fault.New(fault.InvalidSpec,
			"the firewall's url must be an http or https URL with no credentials or query, such as https://fw.home.example")
	}
	login, err := newLogin(addressOf(base), endpoint)
	if err != nil {
		return nil, err
	}
	basic := base64.StdEncoding.EncodeToString([]byte(login.credentials()))
	client, err := NewClient(Config{
		URL:          endpoint.URL,
		Header:       http.Header{"Authorization": {"Basic " + basic}},
		Timeout:      endpoint.Timeout,
		MaxReplySize: firewallReplySize,
		TLS:          &TLS{CA: endpoint.CA, Fingerprint: endpoint.Fingerprint, InsecureSkipVerify: endpoint.InsecureSkipVerify},
		Direct:       true,
		Secrets:      map[string]string{"<login>": basic, "<password>": login.password},
		Transport:    limiters.Transport,
	})
	if err != nil {
		return nil, err
	}
	client.host = login.address
	anonymous := *client
	anonymous.config.Header = nil
	return &Connection{client: client, anonymous: &anonymous, login: login, limiter: limiters.limiterFor(client.host), guards: &limiters.guards}, nil
}

// Address returns the firewall's host:port.
func (c *Connection) Address() string { return c.client.Host() }

// SaveInterval returns the least time between two calls that may save.
func (c *Connection) SaveInterval() time.Duration { return c.limiter.saveInterval }

// Conceal is Client.Conceal.
func (c *Connection) Conceal(text string) string { return c.client.Conceal(text) }

// Lock takes a lock on a part of the firewall, such as one service, which all connections to that firewall share.
func (c *Connection) Lock(ctx context.Context, part string) (unlock func(), err error) {
	lock := c.limiter.lockFor(part)
	if err := lock.acquire(ctx); err != nil {
		return nil, fault.New(fault.Unreachable, "waiting for another batch on %s: %w", c.Address(), err)
	}
	return lock.release, nil
}

// Do waits for its turn at the firewall and makes one call.
func (c *Connection) Do(ctx context.Context, request Request) (Reply, error) {
	done, err := c.limiter.wait(ctx, request.Access)
	if err != nil {
		return Reply{}, fault.New(fault.Unreachable, "waiting for a turn to call %s: %w", c.Address(), err)
	}
	defer done()
	locksOut := request.Login != nil
	probed := locksOut && c.limiter.certificate == ""
	if probed {
		if err := c.probe(ctx, request.Path); err != nil {
			return Reply{}, err
		}
	}
	guard := c.guards.of(cmp.Or(c.limiter.certificate, c.Address()))
	if err := guard.turn.acquire(ctx); err != nil {
		return Reply{}, fault.New(fault.Unreachable, "waiting for a turn to call %s: %w", c.Address(), err)
	}
	defer guard.turn.release()
	attempt, err := guard.admit(ctx, c.login, locksOut)
	if err == nil && locksOut && !attempt.proven {
		if !probed {
			err = c.probe(ctx, request.Path)
		}
		if err == nil {
			err = attempt.reserve(ctx)
		}
	}
	if err != nil {
		return Reply{}, err
	}
	return c.logIn(ctx, attempt, request)
}

// probe makes a call that has neither credentials nor a body, and so is no login. It shows which
// firewall is at this address, and keeps one that is down from using up the tries.
func (c *Connection) probe(ctx context.Context, path string) error {
	reply, err := c.anonymous.send(ctx, http.MethodGet, c.client.base.JoinPath(path), "", nil)
	switch {
	case err != nil:
		return withTimeoutAdvice(err)
	case reply.Status == http.StatusGatewayTimeout:
		return fault.New(fault.Unreachable, "%s answered with HTTP %d: its web interface is busy or hangs", c.Address(), reply.Status)
	case reply.tls != nil:
		c.limiter.certificate = fmt.Sprintf("%x", sha256.Sum256(reply.tls.PeerCertificates[0].Raw))
	case c.client.base.Scheme == "http": // Nothing tells such firewalls apart, so they count as one.
		c.limiter.certificate = "none"
	default: // Limiters.Transport has no TLS.
		c.limiter.certificate = c.Address()
	}
	return nil
}

// logIn sends a request that was admitted, and records what became of its login.
func (c *Connection) logIn(ctx context.Context, attempt *attempt, request Request) (Reply, error) {
	if err := ctx.Err(); err != nil {
		attempt.release(ctx)
		return Reply{}, fault.New(fault.Unreachable, "waiting for a turn to call %s: %w", c.Address(), err)
	}
	ctx, cancel := WithGrace(ctx, max(request.Grace, loginGrace))
	defer cancel()
	reply, err := c.client.send(ctx, request.Method, c.client.base.JoinPath(request.Path), request.ContentType, request.Body)
	accepted, refusal := request.loginIn(reply)
	switch {
	case err != nil && mayHaveArrived(err), reply.Status == http.StatusGatewayTimeout:
		attempt.lost(ctx)
	case refusal != "":
		return Reply{}, attempt.refused(ctx, refusal)
	case err == nil && accepted:
		attempt.accepted(ctx)
	default:
		attempt.release(ctx)
	}
	return reply, withTimeoutAdvice(err)
}

// mayHaveArrived is false if the call was not sent, got no connection, or was turned away with a redirect or a 429.
func mayHaveArrived(err error) bool {
	network, _ := errors.AsType[*net.OpError](err)
	return fault.ReasonOf(err) == fault.Unreachable && !errors.Is(err, fence.ErrRefused) && (network == nil || network.Op != "dial")
}

func withTimeoutAdvice(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return fault.New(fault.Unreachable, "%w; raise timeout if it is slow, and check that its login protection has not blocked this address", err)
	}
	return err
}

func (r Request) loginIn(reply Reply) (accepted bool, refusal string) {
	switch {
	case reply.Status == http.StatusUnauthorized:
		return false, "it answered 401 Unauthorized; correct the credentials in the Secret"
	case r.Login != nil:
		return r.Login(reply)
	}
	return true, ""
}

// WithGrace returns a context with the deadline of ctx that outlasts a cancellation of ctx by some time.
func WithGrace(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	extended, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	release := cancel
	if deadline, ok := ctx.Deadline(); ok {
		extended, release = context.WithDeadline(extended, deadline)
	}
	return extended, func() {
		stop()
		release()
		cancel()
	}
}
