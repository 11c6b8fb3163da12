package pihole

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/batcher"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
)

const (
	logoutTimeout = 3 * time.Second
	// loginPause spares Pi-hole a slow hash for each retry. It takes three logins a second from all its users together.
	loginPause = 30 * time.Second
	// lostSessionPause keeps sessions that cannot be used, and so cannot be ended, to three of the seats. Each lasts 30 minutes.
	lostSessionPause = 10 * time.Minute
)

// session logs in when Pi-hole asks for it. It holds one of Pi-hole's few seats until it is closed.
type session struct {
	api      *remote.Client
	password string
	id       string
	// isApp is true if the password is an application password.
	isApp bool
}

func (s *session) authorized() *remote.Client {
	if s.id == "" {
		return s.api
	}
	return s.api.WithHeader("X-Ftl-Sid", s.id)
}

// call returns only a reply that says success.
func (s *session) call(ctx context.Context, method, path string, query url.Values, body any) (remote.Reply, error) {
	reply, err := s.authorized().Call(ctx, method, path, query, body)
	if err == nil && reply.Status == http.StatusUnauthorized { // Pi-hole has done nothing of what was asked.
		if err = s.login(ctx); err == nil {
			reply, err = s.authorized().Call(ctx, method, path, query, body)
		}
		if err == nil && reply.Status == http.StatusUnauthorized {
			lost := fault.New(fault.AuthenticationFailed,
				"%s takes the password and then refuses its session; let url lead to one Pi-hole, and any proxy pass the header X-FTL-SID", s.api.Host())
			lost.NotBefore = time.Now().Add(lostSessionPause)
			return reply, lost
		}
	}
	if err == nil && reply.Status/100 != 2 {
		err = s.failure(method, reply)
	}
	return reply, err
}

func (s *session) login(ctx context.Context) error {
	if s.id = ""; s.password == "" {
		return fault.New(fault.AuthenticationFailed, "%s asks for a password; name a Secret with the key password in pihole.secretRef", s.api.Host())
	}
	reply, err := s.api.Post(ctx, "api/auth", map[string]string{"password": s.password})
	var refused *fault.Error
	switch {
	case err != nil && fault.ReasonOf(err) == fault.RateLimited:
		refused = fault.New(fault.RateLimited,
			"%s has no free session, or has had too many logins; end sessions in its settings, or raise webserver.api.max_sessions", s.api.Host())
	case err != nil:
		return err
	case reply.Status == http.StatusUnauthorized, reply.Status == http.StatusBadRequest:
		refused = fault.New(fault.AuthenticationFailed,
			"%s refuses the password; correct it in the Secret. With two-factor authentication, use an application password", s.api.Host())
	default:
		var answer struct {
			Session struct {
				Valid   bool   `json:"valid"`
				ID      string `json:"sid"`
				Message string `json:"message"`
			} `json:"session"`
		}
		if json.Unmarshal(reply.Body, &answer) != nil || !answer.Session.Valid {
			return s.badReply("the login", reply)
		}
		s.id, s.isApp = answer.Session.ID, strings.HasPrefix(answer.Session.Message, "app-password")
		return nil
	}
	refused.NotBefore = time.Now().Add(loginPause)
	return refused
}

// Close gives the seat back.
func (s *session) Close() error {
	if s.id == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), logoutTimeout)
	defer cancel()
	_, err := s.authorized().Call(ctx, http.MethodDelete, "api/auth", nil, nil)
	s.id = ""
	return err
}

func (s *session) badReply(call string, reply remote.Reply) error {
	return fault.New(fault.BadReply, "%s did not answer %s as Pi-hole 6 does (HTTP %d); set url to its address, without /admin or /api",
		s.api.Host(), call, reply.Status)
}

func (s *session) failure(method string, reply remote.Reply) error {
	var answer struct {
		Error struct {
			Message string `json:"message"`
			Hint    string `json:"hint"`
		} `json:"error"`
	}
	_ = json.Unmarshal(reply.Body, &answer) // Without Pi-hole's words, the status must do.
	words := s.api.Conceal(strings.TrimSpace(answer.Error.Message + " " + answer.Error.Hint))
	if s.id != "" {
		words = strings.ReplaceAll(words, s.id, "<session>")
	}
	cause := fmt.Errorf("%s answered HTTP %d: %.300q", s.api.Host(), reply.Status, cmp.Or(words, http.StatusText(reply.Status)))
	switch {
	case reply.Status == http.StatusUnauthorized, reply.Status == http.StatusForbidden:
		return fault.New(fault.AuthenticationFailed, "%w; check the password's rights", cause)
	case reply.Status >= http.StatusInternalServerError:
		return fault.New(fault.Unreachable, "%w; see Pi-hole's log", cause)
	case method == http.MethodGet:
		return s.badReply("the call for its settings", reply)
	case answer.Error.Message == "Item already present":
		return backend.ErrChanged
	}
	return batcher.Rejection{Cause: cause}
}
