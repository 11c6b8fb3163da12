// Package traffic holds the terms in which an engine's model says what becomes of a request.
package traffic

import (
	"cmp"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/portico-k8s/portico/api/v1alpha1"
)

// Model is an engine with its settings and its Ingresses. It does no I/O, and takes every Service to have ready pods.
type Model interface {
	Answer(Request) Outcome
	// TrustedProxies returns the networks whose X-Forwarded-For it believes.
	TrustedProxies() []netip.Prefix
}

// Request is what a client sends. Its credentials are named, and are taken to be valid.
type Request struct {
	HTTPS bool
	// Path is as it is sent, with its percent signs and without a query.
	Host, Path string
	Client     netip.Addr
	// Proxy, if valid, takes the request and passes it on as plain HTTP, with X-Forwarded-For and X-Forwarded-Proto.
	Proxy netip.Addr
	// Offloaded says that a load balancer ends TLS and adds no header. A model sets it by its own settings.
	Offloaded bool
	Credentials
	// BodyBytes is the size of the body, and Upload how long it takes to send.
	BodyBytes int64
	Upload    time.Duration
	// TLSVersion is the only one that the client speaks. If it is empty, the client speaks all.
	TLSVersion v1alpha1.TLSVersion
}

// Credentials are what a client has, or what a rule asks for. Each may be empty.
type Credentials struct {
	// Password and Certificate name the Secret with the users, and the one with the CA, as NAMESPACE/NAME.
	Password, Certificate string
	// Session is the URL of the service that vouches for the client.
	Session string
}

// EndsTLS reports whether the request reaches the engine over TLS.
func (r Request) EndsTLS() bool { return r.HTTPS && !r.Proxy.IsValid() && !r.Offloaded }

// Peer returns the address from which the engine gets the request.
func (r Request) Peer() netip.Addr { return cmp.Or(r.Proxy, r.Client) }

// URL returns the URL that the client asks for.
func (r Request) URL() string {
	if r.HTTPS {
		return "https://" + r.Host + r.Path
	}
	return "http://" + r.Host + r.Path
}

func (r Request) String() string {
	text := r.URL() + " from " + r.Client.String()
	if r.Proxy.IsValid() {
		text += " through a proxy at " + r.Proxy.String()
	}
	var has []string
	for _, one := range [][2]string{
		{"a password of ", r.Password}, {"a certificate of ", r.Certificate}, {"a session at ", WithoutSecrets(r.Session)}, {"TLS ", string(r.TLSVersion)},
	} {
		if one[1] != "" {
			has = append(has, one[0]+one[1])
		}
	}
	if r.BodyBytes > 0 {
		has = append(has, fmt.Sprintf("a body of %d bytes", r.BodyBytes))
	}
	if r.Upload > 0 {
		has = append(has, fmt.Sprintf("an upload of %.0f minutes", r.Upload.Minutes()))
	}
	if len(has) > 0 {
		text += " with " + strings.Join(has, " and ")
	}
	return text
}

// WithoutSecrets returns the host of a URL, since its other parts may hold a token.
func WithoutSecrets(url string) string {
	_, rest, _ := strings.Cut(url, "://")
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		rest = rest[:end]
	}
	return rest[strings.LastIndex(rest, "@")+1:]
}

// Result is the kind of an Outcome.
type Result string

// The values of Result. Refused covers every error, such as 403, 404 and 503, and a failed handshake.
const (
	Served     Result = "served"
	Redirected Result = "redirected"
	Refused    Result = "refused"
	Unknown    Result = "unknown"
)

// The statuses of refusals. A pure package may not import net/http.
const (
	StatusBadRequest          = 400
	StatusUnauthorized        = 401
	StatusForbidden           = 403
	StatusNotFound            = 404
	StatusTooLarge            = 413
	StatusInternalServerError = 500
	StatusServiceUnavailable  = 503
	StatusGatewayTimeout      = 504
)

// Outcome is what becomes of a request.
type Outcome struct {
	Result Result
	// Doubts say why the Result is Unknown. The other fields then hold what would happen without their causes, and Likely that Result.
	Doubts []Doubt
	Likely Result

	// Ingress owns the rule that the request reaches, as NAMESPACE/NAME. It is empty if none does.
	Ingress string
	// Guards are that rule's, whether or not the request passes them.
	Guards Guards

	// Status is that of a refusal. It is 0 for a failed handshake.
	Status int
	// Cause is the full key of the annotation, or the name of the setting, that decides the result. It is empty if the rules alone do.
	Cause string
	// Location is the target of a redirect.
	Location string

	// Backend is the Service that serves, as NAMESPACE/NAME:PORT, or Itself. Path is what it is asked for.
	Backend, Path string
	// PassesTLS says that TLS ends at the backend.
	PassesTLS bool
	Headers   Headers
	// AuthHeaders are those that the backend gets from the service at global-auth-url, in lower case.
	AuthHeaders []string
}

// Itself is the Backend of a request that the engine answers, such as a health check.
const Itself = "the engine itself"

// Guards are what a rule asks of a client.
type Guards struct {
	// Ranges are the networks that its allow-list and its deny-list name.
	Ranges []netip.Prefix
	Credentials
	// MaxBodyBytes is 0 for no limit.
	MaxBodyBytes int64
}

// Headers is what the engine does to the headers of a response that is served.
type Headers struct {
	HSTS bool
	// Hidden are removed, and are in canonical form.
	Hidden []string
	// AddedFrom names the ConfigMap of those that are added.
	AddedFrom string
}

// Doubt is something whose effect a model cannot tell.
type Doubt struct {
	// Ingress has the annotation. It is empty for a setting.
	Ingress string
	// Cause is the annotation's full key, the setting's name, or a word for what is wrong with the rules.
	Cause string
	// Reason is a clause, such as "a snippet can hold any directive".
	Reason string
}

// Refuse returns o as a refusal.
func (o Outcome) Refuse(status int, cause string) Outcome {
	o.Result, o.Status, o.Cause = Refused, status, cause
	return o
}

// Redirect returns o as a redirect.
func (o Outcome) Redirect(location, cause string) Outcome {
	o.Result, o.Location, o.Cause = Redirected, location, cause
	return o
}

// Serve returns o as served.
func (o Outcome) Serve(backend, path string) Outcome {
	o.Result, o.Backend, o.Path = Served, backend, path
	return o
}

// Doubted returns o as Unknown if there are doubts.
func (o Outcome) Doubted(doubts ...Doubt) Outcome {
	if len(doubts) > 0 && o.Result != Unknown {
		o.Result, o.Likely = Unknown, o.Result
	}
	o.Doubts = append(o.Doubts[:len(o.Doubts):len(o.Doubts)], doubts...)
	return o
}

// String reads on from "was" or "would be".
func (o Outcome) String() string {
	cause := ""
	if o.Cause != "" {
		cause = ", by " + ShortCause(o.Cause)
	}
	switch {
	case o.Result == Unknown:
		return "unknown, because " + o.Doubts[0].Reason
	case o.Result == Redirected:
		target, _, _ := strings.Cut(o.Location, "?") // The query may hold a token.
		return "redirected to " + target
	case o.Result == Refused && o.Status == 0:
		return "refused (in the handshake" + cause + ")"
	case o.Result == Refused:
		return fmt.Sprintf("refused (%d%s)", o.Status, cause)
	case o.PassesTLS:
		return "passed to " + o.Backend + " with its TLS"
	case o.Backend == Itself:
		return "answered by " + Itself
	}
	return "served by " + o.Backend + " as " + o.Path
}

// ShortCause returns a Cause without an annotation's prefix.
func ShortCause(cause string) string { return cause[strings.LastIndex(cause, "/")+1:] }
