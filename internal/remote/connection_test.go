package remote

import (
	"context"
	"crypto/sha256"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/test/fixtures/appliance"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const goodPassword = "right-password"

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func inProcess(handler http.HandlerFunc) http.RoundTripper {
	return appliance.InProcess{Handler: handler}
}

func freshLimiters(t *testing.T) *Limiters { return NewLimiters(state.Folder(t.TempDir())) }

// call makes one call on a new connection.
func call(ctx context.Context, limiters *Limiters, endpoint Endpoint) error {
	if endpoint.Username == "" {
		endpoint.Username, endpoint.Password = "admin", goodPassword
	}
	connection, err := NewConnection(endpoint, limiters)
	if err == nil {
		_, err = connection.Do(ctx, Request{Method: http.MethodPost, Path: "/api"})
	}
	return err
}

// wantFault checks the reason and the text of err. The empty reason stands for success.
func wantFault(t *testing.T, err error, reason fault.Reason, parts ...string) {
	t.Helper()
	if (err == nil) != (reason == "") || (err != nil && fault.ReasonOf(err) != reason) {
		t.Fatalf("got %v (%s), want %q", err, fault.ReasonOf(err), reason)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q lacks %q", err, part)
		}
	}
	if err != nil && strings.Contains(err.Error(), "-password") {
		t.Errorf("%q holds a password", err)
	}
}

func TestCertificates(t *testing.T) {
	var calls, open atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.Config.ConnState = func(_ net.Conn, now http.ConnState) {
		open.Add(map[http.ConnState]int32{http.StateNew: 1, http.StateClosed: -1}[now])
	}
	server.StartTLS()
	defer server.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	sum := sha256.Sum256(server.Certificate().Raw)
	fingerprint := fmt.Sprintf("%x", sum)

	for name, endpoint := range map[string]Endpoint{
		"unknown CA":      {URL: server.URL},
		"other host name": {URL: strings.Replace(server.URL, "127.0.0.1", "localhost", 1), CA: authority},
		"other pin":       {URL: server.URL, CA: authority, InsecureSkipVerify: true, Fingerprint: strings.Repeat("ab", 32)},
	} {
		t.Run(name, func(t *testing.T) {
			wantFault(t, call(t.Context(), freshLimiters(t), endpoint), fault.CertificateRejected,
				"ca.crt", "tls.fingerprint", "tls.insecureSkipVerify", fingerprint)
		})
	}
	if calls.Load() != 0 {
		t.Error("the password went to a server whose certificate was rejected")
	}
	for name, endpoint := range map[string]Endpoint{
		"CA":              {CA: authority},
		"CA with CRLF":    {CA: []byte(strings.ReplaceAll(string(authority), "\n", "\r\n"))},
		"pin":             {Fingerprint: fingerprint},
		"pin with colons": {Fingerprint: "SHA256:" + strings.ReplaceAll(fmt.Sprintf("% X", sum), " ", ":")},
		"no check":        {InsecureSkipVerify: true},
	} {
		endpoint.URL = server.URL
		t.Run(name, func(t *testing.T) { wantFault(t, call(t.Context(), freshLimiters(t), endpoint), "") })
	}
	program.Eventually(t, func() error {
		if left := open.Load(); left != 0 {
			return fmt.Errorf("dropped clients left %d connections open", left)
		}
		return nil
	})
}

func TestBadEndpoints(t *testing.T) {
	for name, test := range map[string]struct {
		edit   func(*Endpoint)
		reason fault.Reason
	}{
		"no scheme":         {func(e *Endpoint) { e.URL = "fw.home.example" }, fault.InvalidSpec},
		"password in URL":   {func(e *Endpoint) { e.URL = "https://admin:my-password@fw.home.example" }, fault.InvalidSpec},
		"short fingerprint": {func(e *Endpoint) { e.Fingerprint = "abcd" }, fault.InvalidSpec},
		"CA that is no PEM": {func(e *Endpoint) { e.CA = []byte("hello") }, fault.InvalidSecret},
		"empty password":    {func(e *Endpoint) { e.Password = "" }, fault.InvalidSecret},
		"colon in username": {func(e *Endpoint) { e.Username = "a:b" }, fault.InvalidSecret},
	} {
		t.Run(name, func(t *testing.T) {
			endpoint := Endpoint{URL: "https://fw.home.example", Username: "admin", Password: goodPassword}
			test.edit(&endpoint)
			_, err := NewConnection(endpoint, freshLimiters(t))
			wantFault(t, err, test.reason)
		})
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	url := serve(t, http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect).ServeHTTP)
	wantFault(t, call(t.Context(), freshLimiters(t), Endpoint{URL: url}), fault.BadReply, elsewhere)
}

func TestAnEndlessReplyIsCutOff(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		for chunk := make([]byte, 1<<20); ; {
			if _, err := w.Write(chunk); err != nil {
				return
			}
		}
	})
	wantFault(t, call(t.Context(), freshLimiters(t), Endpoint{URL: url}), fault.BadReply, "32 MiB")
}

func TestSavesArePacedAndReadsPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter := freshLimiters(t).limiterFor("fw:443")
		start := time.Now()
		wantEntry := func(access Access, after time.Duration) {
			done, err := limiter.wait(t.Context(), access)
			if err != nil || time.Since(start) != after {
				t.Errorf("entered after %s with error %v, want %s", time.Since(start), err, after)
			}
			done()
		}
		wantEntry(MaySave, 0)

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := limiter.wait(ctx, MaySave); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a saver that gave up got %v", err)
		}
		var savers sync.WaitGroup
		for _, after := range []time.Duration{DefaultSaveInterval, 2 * DefaultSaveInterval} {
			savers.Go(func() { wantEntry(MaySave, after) })
			synctest.Wait()
		}
		wantEntry(NoSave, time.Second)
		savers.Wait()
	})
}

func TestSpellingsOfAnAddressShareALimiter(t *testing.T) {
	limiters := freshLimiters(t)
	for _, url := range []string{"https://fw.home.example", "https://FW.home.example.:443/"} {
		_, err := NewConnection(Endpoint{URL: url, Username: "admin", Password: goodPassword}, limiters)
		wantFault(t, err, "")
	}
	if len(limiters.byAddress) != 1 {
		t.Errorf("got the limiters %v, want one", limiters.byAddress)
	}
}

func TestASilentFirewallHoldsUpOnlyItsOwnCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiters, start := freshLimiters(t), time.Now()
		limiters.Transport = inProcess(func(_ http.ResponseWriter, r *http.Request) {
			if r.URL.Host == "silent.example" {
				<-r.Context().Done()
			}
		})
		var first sync.WaitGroup
		first.Go(func() {
			err := call(t.Context(), limiters, Endpoint{URL: "https://silent.example", Timeout: time.Hour})
			wantFault(t, err, fault.Unreachable, "within 1h0m0s", "login protection")
		})
		synctest.Wait()

		wantFault(t, call(t.Context(), limiters, Endpoint{URL: "https://other.example"}), "")
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		wantFault(t, call(ctx, limiters, Endpoint{URL: "https://silent.example/"}), fault.Unreachable, "waiting for a turn")
		if waited := time.Since(start); waited != time.Second {
			t.Errorf("the other calls took %s, want only the second of the one that gave up", waited)
		}
		first.Wait()
	})
}

func TestALockIsSharedByAFirewallsConnectionsOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiters := freshLimiters(t)
		lock := func(url, part string) (func(), error) {
			connection, err := NewConnection(Endpoint{URL: url, Username: "admin", Password: goodPassword}, limiters)
			wantFault(t, err, "")
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			return connection.Lock(ctx, part)
		}
		unlock, err := lock("https://a.example", "unbound")
		wantFault(t, err, "")
		_, err = lock("https://a.example:443", "unbound")
		wantFault(t, err, fault.Unreachable, "another batch")
		_, err = lock("https://a.example", "dnsmasq")
		wantFault(t, err, "")
		_, err = lock("https://b.example", "unbound")
		wantFault(t, err, "")
		unlock()
		_, err = lock("https://a.example", "unbound")
		wantFault(t, err, "")
	})
}
