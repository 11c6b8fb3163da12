package hosted

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
)

const (
	// renewBefore outlasts a call.
	renewBefore    = 2 * time.Minute
	loginTimeout   = time.Minute
	maxCauseLength = 400
)

// Token is an OAuth 2.0 access token.
type Token struct {
	Value   string
	Expires time.Time
}

// Session calls an API with a bearer token, which it renews.
type Session struct {
	API *remote.Client
	// LogIn gets a new token from the vendor's library, which is to make its calls with client.
	LogIn func(ctx context.Context, client *http.Client) (Token, error)
	// Transport, when set, carries those calls in place of the network.
	Transport http.RoundTripper
	// Advice says what to check when a login fails.
	Advice string

	token Token
}

// Client returns API with a valid token.
func (s *Session) Client(ctx context.Context) (*remote.Client, error) {
	if time.Until(s.token.Expires) < renewBefore {
		ctx, cancel := context.WithTimeout(ctx, loginTimeout)
		defer cancel()
		calls := &loginCalls{login: ctx, transport: s.Transport}
		token, err := s.LogIn(ctx, &http.Client{Transport: calls})
		if err != nil || token.Value == "" {
			cause := calls.explain(err)
			failed := fault.New(fault.ReasonOf(cause), "cannot log in: %w; %s", cause, s.Advice)
			failed.NotBefore = fault.NotBefore(cause)
			return nil, failed
		}
		s.token = token
	}
	return s.API.WithHeader("Authorization", "Bearer "+s.token.Value), nil
}

// Quote returns the API's own words about a failed call, in one short line without the token.
func (s *Session) Quote(words string) string {
	return oneLine(strings.ReplaceAll(s.API.Conceal(words), s.token.Value, "<token>"))
}

// Expire makes the next call log in again, as it should after a 401.
func (s *Session) Expire() { s.token.Expires = time.Time{} }

func oneLine(text string) string {
	return fmt.Sprintf("%.*s", maxCauseLength, strings.Join(strings.Fields(text), " "))
}

// loginCalls carries the calls of one login, and notes how the last one went. A library's error may quote a reply, and so a credential.
type loginCalls struct {
	// login also ends the calls of a library that passes no context on.
	login     context.Context
	transport http.RoundTripper
	failure   error
}

func (l *loginCalls) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	defer cancel()
	defer context.AfterFunc(l.login, cancel)()
	reply, err := remote.Relay(ctx, l.transport, request)
	if l.failure = err; err != nil {
		return nil, err
	}
	if reply.Status != http.StatusOK || !strings.Contains(request.URL.Path, "/.well-known/") { // Such a page is public.
		l.failure = refusal(request.URL.Host, reply)
	}
	return reply.Response(request), nil
}

// explain takes a library's own words only if it has asked nobody for a token.
func (l *loginCalls) explain(err error) error {
	return cmp.Or[error](l.failure, fault.New(fault.AuthenticationFailed, "%s", oneLine(fmt.Sprint(err))))
}

// errorCode matches the codes of OAuth 2.0, and Microsoft's finer ones.
var errorCode = regexp.MustCompile(`^(?:[a-z]{1,15}(?:_[a-z]{1,15}){1,3}$|AADSTS\d{1,9})`)

// refusal says what a reply means if the login ends with it.
func refusal(host string, reply remote.Reply) error {
	var answer struct {
		Error       string `json:"error"`
		Description string `json:"error_description"`
	}
	_ = json.Unmarshal(reply.Body, &answer) // Without the codes, the status must do.
	cause := strings.TrimSpace(fmt.Sprint("HTTP ", reply.Status, " ", errorCode.FindString(answer.Error), " ", errorCode.FindString(answer.Description)))
	switch reply.Status / 100 {
	case 4:
		return fault.New(fault.AuthenticationFailed, "%s refuses the login (%s)", host, cause)
	case 5:
		return fault.New(fault.Unreachable, "%s failed (%s)", host, cause)
	}
	return fault.New(fault.BadReply, "%s sent no token (%s)", host, cause)
}
