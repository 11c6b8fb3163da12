package remote

import (
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"time"

	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

const (
	// firewallReplySize is enough for some 100,000 host rows.
	firewallReplySize = 32 << 20
	// loginGrace is the Grace of a call whose login may be refused: the firewall counts a refusal even if nobody waits for it.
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
	// Refusal, when set, finds a refused login in a reply whose status is not 401,
	// and returns its cause and the fix. For any other reply it returns "".
	Refusal func(Reply) string
}

// Connection makes calls to one firewall with one login. It is safe for concurrent use, and needs no closing.
type Connection struct {
	client  *Client
	login   *login
	limiter *limiter
}

// NewConnection checks the endpoint. It does no I/O.
func NewConnection(endpoint Endpoint, limiters *Limiters) (*Connection, error) {
	base, ok := parseURL(endpoint.URL)
	if !ok || base.RawQuery != "" {
		return nil, fault.New(fault.InvalidSpec,
			"the firewall's url must be an http or https URL with no credentials or query, such as https://fw.home.example")
	}
	login, err := newLogin(endpoint.Username, endpoint.Password)
	if err != nil {
		return nil, err
	}
	basic := base64.StdEncoding.EncodeToString([]byte(login.username + ":" + login.password))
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
	client.host = addressOf(base)
	return &Connection{client: client, login: login, limiter: limiters.limiterFor(client.host)}, nil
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
	ctx, cancel := context.WithTimeout(ctx, c.client.config.Timeout)
	defer cancel()
	if err := c.limiter.logins.admit(ctx, c.login); err != nil {
		return Reply{}, err
	}

	grace := request.Grace
	if !c.login.accepted {
		grace = max(grace, loginGrace)
	}
	if grace > 0 {
		ctx, cancel = WithGrace(ctx, grace)
		defer cancel()
	}
	reply, err := c.client.send(ctx, request.Method, c.client.base.JoinPath(request.Path), request.ContentType, request.Body)
	if errors.Is(err, context.DeadlineExceeded) {
		return Reply{}, fault.New(fault.Unreachable,
			"%w; raise timeout if it is slow, and check that its login protection has not blocked this address", err)
	} else if err != nil {
		return Reply{}, err
	}

	cause := request.refusalIn(reply)
	c.login.accepted = cause == ""
	if !c.login.accepted {
		return Reply{}, c.limiter.logins.refused(ctx, c.login, cause)
	}
	return reply, nil
}

func (r Request) refusalIn(reply Reply) string {
	switch {
	case reply.Status == http.StatusUnauthorized:
		return "it answered 401 Unauthorized; correct the credentials in the Secret"
	case r.Refusal != nil:
		return r.Refusal(reply)
	}
	return ""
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
