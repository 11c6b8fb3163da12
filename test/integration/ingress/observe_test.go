//go:build integration

package ingress

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/traffic"
	"github.com/portico-k8s/portico/test/fixtures/enginetest"
)

// echo answers with the backend's name and the path. Without a name it takes the header X-Backend.
func echo(name string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if r.Host == "partners.example" && r.Header.Get("Ssl-Client-Verify") != "" {
			w.WriteHeader(http.StatusTeapot) // The client has forged it.
		}
		w.Header().Set("X-Powered-By", "tests")
		w.Header().Set("X-Served", cmp.Or(name, r.Header.Get("X-Backend"))+" "+r.RequestURI)
		if r.TLS != nil {
			w.Header().Set("X-Ended-TLS", "here")
		}
	})
}

func serve(t testing.TB, handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// openURL is one for which the service of runAuth asks for no session. Every client claims to want it.
const openURL = "https://open.example/"

// runAuth returns the URL of a service that knows whoever has a cookie.
func runAuth(t testing.TB) string {
	return serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Cookie") == "" && r.Header.Get("X-Original-URL") != openURL {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})).URL
}

var tlsVersions = map[v1alpha1.TLSVersion]uint16{v1alpha1.TLS11: tls.VersionTLS11, v1alpha1.TLS12: tls.VersionTLS12}

// observe sends a request to a real engine, which listens at plain and secure, and returns what a client can tell of the outcome.
func observe(ctx context.Context, plain, secure string, request traffic.Request) (outcome traffic.Outcome, err error) {
	address, scheme := plain, "http://"
	if request.EndsTLS() {
		address, scheme = secure, "https://"
	}
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: request.Peer().AsSlice()}}
	transport := &http.Transport{
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return dialer.DialContext(ctx, network, address)
		},
		DisableKeepAlives: true,
		TLSClientConfig: &tls.Config{
			InsecureSkipVerify: true, MinVersion: tls.VersionTLS10, MaxVersion: tlsVersions[request.TLSVersion], //nolint:gosec // Traefik makes up its certificate.
			GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
				if request.Certificate == "" {
					return &tls.Certificate{}, nil
				}
				return enginetest.Certificate(request.Certificate), nil
			},
		},
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	body := strings.NewReader(strings.Repeat("a", int(request.BodyBytes)))
	sent, err := http.NewRequestWithContext(ctx, http.MethodPost, scheme+request.Host+request.Path, body)
	if err != nil {
		return outcome, err
	}
	addHeaders(sent, request)
	reply, err := transport.RoundTrip(sent)
	if err != nil && request.EndsTLS() && ctx.Err() == nil {
		return outcome.Refuse(0, ""), nil
	} else if err != nil {
		return outcome, err
	}
	defer reply.Body.Close()
	return outcomeOf(reply), nil
}

func addHeaders(sent *http.Request, request traffic.Request) {
	sent.Header.Set("Ssl-Client-Verify", "SUCCESS")
	sent.Header.Set("X-Original-URL", openURL)
	if namespace, _, has := strings.Cut(request.Password, "/"); has {
		sent.SetBasicAuth(namespace+"-"+enginetest.User, enginetest.Password)
	}
	if request.Session != "" {
		sent.Header.Set("Cookie", "session=1")
	}
	if request.Proxy.IsValid() {
		sent.Header.Set("X-Forwarded-For", request.Client.String())
		sent.Header.Set("X-Forwarded-Proto", strings.Split(request.URL(), ":")[0])
	}
}

func outcomeOf(reply *http.Response) (outcome traffic.Outcome) {
	switch backend, path, served := strings.Cut(reply.Header.Get("X-Served"), " "); {
	case reply.StatusCode >= http.StatusBadRequest:
		return outcome.Refuse(reply.StatusCode, "")
	case reply.StatusCode >= http.StatusMultipleChoices:
		return outcome.Redirect(reply.Header.Get("Location"), "")
	case !served:
		return outcome.Serve(traffic.Itself, "")
	default:
		outcome.PassesTLS = reply.Header.Get("X-Ended-TLS") != ""
		outcome.Headers = traffic.Headers{HSTS: reply.Header.Get("Strict-Transport-Security") != "", AddedFrom: reply.Header.Get("X-Added")}
		if reply.Header.Get("X-Powered-By") == "" {
			outcome.Headers.Hidden = []string{"X-Powered-By"}
		}
		return outcome.Serve(backend, path)
	}
}

// visible is what a client can tell of an outcome.
func visible(outcome traffic.Outcome) string {
	if outcome.Result == traffic.Unknown {
		outcome.Result = outcome.Likely
	}
	if outcome.Backend == traffic.Itself || outcome.Result != traffic.Served {
		outcome.Headers = traffic.Headers{}
	}
	outcome.Cause, outcome.Backend = "", strings.TrimSuffix(outcome.Backend, ":80")
	text, _ := url.PathUnescape(outcome.String())
	return fmt.Sprint(text, outcome.Headers)
}

// tally holds a model against a real engine.
type tally struct {
	testing.TB

	results map[string]int
	total   int
}

func (c *tally) check(model traffic.Model, ingresses []*networkingv1.Ingress, requests []traffic.Request, plain, secure string) {
	c.Helper()
	if c.results == nil {
		c.results = map[string]int{}
	}
	for _, request := range requests {
		want := model.Answer(request)
		if slices.ContainsFunc(want.Doubts, func(doubt traffic.Doubt) bool { return doubt.Cause == "same-priority" }) {
			continue
		}
		got, err := observe(c.Context(), plain, secure, request)
		if err != nil || visible(got) != visible(want) {
			c.Fatalf("%s is %s (%v), but the model says %s, for %s among:\n%s", request, visible(got), err, visible(want), want.Ingress, describe(ingresses))
		}
		c.total++
		c.results[strings.TrimSuffix(fmt.Sprint(got.Result, " ", got.Status), " 0")]++
	}
}

// wantVariety keeps the comparison from passing because everything is refused alike.
func (c *tally) wantVariety(least int, results ...string) {
	c.Logf("%d requests, with no disagreement: %v", c.total, c.results)
	for _, result := range results {
		if c.results[result] == 0 || c.total < least {
			c.Errorf("want %d requests, and one that is %s", least, result)
		}
	}
}

func describe(ingresses []*networkingv1.Ingress) (text string) {
	for _, ingress := range (traffic.Objects{Ingresses: ingresses}).OldestFirst() {
		text += fmt.Sprintf("%s %v tls=%t default=%t\n", traffic.NameOf(ingress), ingress.Annotations,
			ingress.Spec.TLS != nil, ingress.Spec.DefaultBackend != nil)
		for host, path := range traffic.Paths(ingress) {
			text += fmt.Sprintf("  %s%s %s %s\n", host, path.Path, *path.PathType, path.Backend.Service.Name)
		}
	}
	return text
}
