package remote

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/test/fixtures/appliance"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func get(ctx context.Context, config Config) error {
	client, err := NewClient(config)
	if err == nil {
		_, err = client.Get(ctx, "records", nil)
	}
	return err
}

// eachLayer runs a test with a plain Client, and with a firewall's Connection on top of one.
func eachLayer(t *testing.T, test func(t *testing.T, send func(http.HandlerFunc) error)) {
	for name, send := range map[string]func(*testing.T, http.RoundTripper) error{
		"API": func(t *testing.T, transport http.RoundTripper) error {
			return get(t.Context(), Config{URL: "https://api.example", Secrets: map[string]string{"<password>": goodPassword}, Transport: transport})
		},
		"firewall": func(t *testing.T, transport http.RoundTripper) error {
			limiters := freshLimiters(t)
			limiters.Transport = transport
			return call(t.Context(), limiters, Endpoint{URL: "https://api.example"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				test(t, func(handler http.HandlerFunc) error { return send(t, inProcess(handler)) })
			})
		})
	}
}

func TestEveryCallNamesPortico(t *testing.T) {
	eachLayer(t, func(t *testing.T, send func(http.HandlerFunc) error) {
		var agent string
		wantFault(t, send(func(_ http.ResponseWriter, r *http.Request) { agent = r.UserAgent() }), "")
		if !strings.HasPrefix(agent, "portico/") {
			t.Errorf("the User-Agent is %q", agent)
		}
	})
}

func TestTooManyRequestsSaysWhenToRetry(t *testing.T) {
	eachLayer(t, func(t *testing.T, send func(http.HandlerFunc) error) {
		date := time.Now().Add(5 * time.Minute).UTC().Format(http.TimeFormat)
		for header, want := range map[string]time.Duration{
			"7": 7 * time.Second, date: 5 * time.Minute, "": time.Minute, "soon": time.Minute, "999999": time.Hour,
		} {
			err := send(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Retry-After", header)
				w.WriteHeader(http.StatusTooManyRequests)
			})
			wantFault(t, err, fault.RateLimited, "too many calls")
			if got := time.Until(fault.NotBefore(err)); got != want {
				t.Errorf("Retry-After %q: the next try is in %s, want %s", header, got, want)
			}
		}
	})
}

func TestARedirectShowsNoCredential(t *testing.T) {
	eachLayer(t, func(t *testing.T, send func(http.HandlerFunc) error) {
		redirect := http.RedirectHandler("https://"+goodPassword+".example/other-password", http.StatusFound)
		wantFault(t, send(redirect.ServeHTTP), fault.BadReply, "redirects to https://<password>.example,")
	})
}

func TestASilentServerTimesOut(t *testing.T) {
	eachLayer(t, func(t *testing.T, send func(http.HandlerFunc) error) {
		err := send(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		wantFault(t, err, fault.Unreachable, "did not answer within 1m0s")
	})
}

func TestErrorsShowNeitherThePathNorAMalformedReply(t *testing.T) {
	for reply, want := range map[string]string{"": "EOF", "echoed-password\r\n\r\n": "not valid HTTP"} {
		address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				fmt.Fprint(conn, reply)
				_ = conn.Close()
			}
		})
		wantFault(t, get(t.Context(), Config{URL: address + "/path-password"}), fault.Unreachable, want)
	}
}

func TestAnAPICanHaveItsOwnAuthority(t *testing.T) {
	web := appliance.Serve(t, http.NotFoundHandler())
	wantFault(t, get(t.Context(), Config{URL: web.URL}), fault.CertificateRejected, "SSL_CERT_FILE")
	wantFault(t, get(t.Context(), Config{URL: web.URL, TLS: &TLS{}}), fault.CertificateRejected, web.Fingerprint)
	wantFault(t, get(t.Context(), Config{URL: web.URL, TLS: &TLS{CA: web.CA}}), "")
	wantFault(t, get(t.Context(), Config{URL: web.URL, TLS: &TLS{Fingerprint: web.Fingerprint}}), "")
}

func TestWhatIsSent(t *testing.T) {
	client, err := NewClient(Config{
		URL:    "https://api.example/v4/",
		Header: http.Header{"Content-Type": {"application/custom"}, "Accept": {"text/plain"}},
		Transport: inProcess(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			fmt.Fprintf(w, "%s %s %s [%s] [%s]", r.Method, r.URL, r.Header.Get("Accept"), r.Header.Get("Content-Type"), body)
		}),
	})
	program.Must(t, err)
	reply, err := client.Get(t.Context(), "zones", url.Values{"page": {"2"}})
	if want := "GET https://api.example/v4/zones?page=2 text/plain [] []"; err != nil || string(reply.Body) != want {
		t.Errorf("got %q, %v; want %q", reply.Body, err, want)
	}
	reply, err = client.Post(t.Context(), "batch", 7)
	if want := "POST https://api.example/v4/batch text/plain [application/custom] [7]"; err != nil || string(reply.Body) != want {
		t.Errorf("got %q, %v; want %q", reply.Body, err, want)
	}
}

func TestBadURLs(t *testing.T) {
	for _, address := range []string{"", "api.example", "ftp://api.example", "https://user:my-password@api.example", "https://%my-password"} {
		_, err := NewClient(Config{URL: address})
		wantFault(t, err, fault.InvalidSpec, "url must be")
	}
}
