//go:build integration

package ingress

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/portico-k8s/portico/internal/routing"
)

// globalSignIn has the settings with which oauth2-proxy usually guards all Ingresses.
func globalSignIn(s *sandbox) {
	auth := serve(s, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Asked", r.RequestURI+" "+r.Header.Get("X-Forwarded-Host")+r.Header.Get("X-Forwarded-Uri"))
		switch r.Header.Get("Cookie") {
		case "user=ann":
			w.Header().Set("X-User", "ann")
		case "user=bob":
			w.WriteHeader(http.StatusForbidden)
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	s.putApp("red", "wiki", s.name, nil)
	s.putApp("red", "office", s.name, map[string]string{routing.NginxPrefix + "satisfy": "any", routing.NginxPrefix + "allowlist-source-range": "127.1.0.0/16"})
	running := s.open(s.name, spec{NginxCompatibility: new(true), TrustedProxies: []string{frontProxy + "/32"}, Config: map[string]string{
		"global-auth-url": auth.URL + "/$host/auth?groups=staff", "global-auth-signin": "https://login.$host/start",
		"global-auth-response-headers": "X-User, X-Role",
	}}).runTraefik()
	const path, escaped = "/a%20b?x=1&y=2", "%2Fa%2520b%3Fx%3D1%26y%3D2"
	forged := func(cookie string) http.Header {
		return http.Header{
			"Cookie": {cookie}, "X-User": {"root"}, "X-Role": {"admin"}, "X_user": {"root"},
			"X-Forwarded-Uri": {"/public"}, "X-Forwarded-Proto": {"https"},
		}
	}
	wiki := func(listener, from, cookie string) request {
		return request{listener: listener, name: "wiki", path: path, from: from, header: forged(cookie)}
	}
	running.waitStatus(wiki("web", "", "user=ann"), http.StatusOK)
	running.waitStatus(wiki("websecure", "", "user=ann"), http.StatusOK)
	running.waitStatus(wiki("web", "", ""), http.StatusFound)
	want := func(got response, header, text string) {
		s.Helper()
		if got.header.Get(header) != text {
			s.Errorf("%s is %q, want %q", header, got.header.Get(header), text)
		}
	}
	const page = "https://login.wiki.example.com/start?rd=%s://wiki.example.com%s"
	want(running.expect(wiki("web", "", ""), http.StatusFound), "Location", fmt.Sprintf(page, "http", escaped))
	want(running.expect(wiki("web", frontProxy, ""), http.StatusFound), "Location", fmt.Sprintf(page, "https", escaped))
	posted := wiki("websecure", "", "")
	posted.body = strings.NewReader("text")
	want(running.expect(posted, http.StatusFound), "Location", fmt.Sprintf(page, "https", escaped))
	want(running.expect(wiki("web", frontProxy, "user=bob"), http.StatusForbidden), "X-Asked", "/wiki.example.com/auth?groups=staff wiki.example.com"+path)
	want(running.expect(wiki("web", "", "user=ann"), http.StatusOK), "X-Seen", "[ann] [] []")
	want(running.expect(request{listener: "web", name: "office", from: "127.1.0.5", header: forged("")}, http.StatusOK), "X-Seen", "[] [] []")
	running.expect(request{listener: "web", name: "wiki", path: backendRefuses, header: forged("user=ann")}, http.StatusUnauthorized)
	want(running.expect(request{listener: "web", name: "office", header: forged("user=bob")}, http.StatusForbidden), "X-Asked",
		"/office.example.com/auth?groups=staff office.example.com/")
	relay := request{listener: "traefik", name: "wiki", path: "/global-auth/http/wiki.example.com", header: forged("user=ann")}
	running.expect(relay, http.StatusOK)
	relay.from = frontProxy
	running.expect(relay, http.StatusNotFound)
	auth.Close()
	running.expect(wiki("web", "", "user=ann"), http.StatusBadGateway)
}
