package fence_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"

	"github.com/portico-k8s/portico/internal/reconcile/background"
	"github.com/portico-k8s/portico/internal/reconcile/fence"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

var errLost = errors.New("lost")

func TestAWriteIsCheckedAgainOnceItHasAConnection(t *testing.T) {
	for protocol, http2 := range map[string]bool{"HTTP1": false, "HTTP2": true} {
		t.Run(protocol, func(t *testing.T) {
			var received atomic.Int32
			server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { received.Add(1) }))
			server.EnableHTTP2 = http2
			server.StartTLS()
			defer server.Close()
			var lost atomic.Bool
			network := server.Client().Transport.(*http.Transport)
			network.DialContext = func(ctx context.Context, kind, address string) (net.Conn, error) {
				lost.Store(true)
				return new(net.Dialer).DialContext(ctx, kind, address)
			}
			ctx := fence.With(t.Context(), func(context.Context) error {
				if lost.Load() {
					return errLost
				}
				return nil
			})
			send := func(method string) error {
				request, err := http.NewRequestWithContext(ctx, method, server.URL, strings.NewReader("x"))
				program.Must(t, err)
				response, err := fence.Transport(network).RoundTrip(request)
				if err != nil {
					return err
				}
				return response.Body.Close()
			}
			for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
				if err := send(method); !errors.Is(err, errLost) || !errors.Is(err, fence.ErrRefused) {
					t.Errorf("%s ended with %v", method, err)
				}
			}
			program.Must(t, send(http.MethodGet))
			if received.Load() != 1 {
				t.Errorf("the server got %d requests, want only the GET", received.Load())
			}
		})
	}
}

func TestTheFirstWriteAfterAPauseNoticesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pauses, clock := fence.NewPauses(), &parttest.Clock{}
		defer background.Go(t.Context(), func(ctx context.Context) { pauses.Run(ctx, logr.Discard(), clock.Now) })()
		ctx, cancel := pauses.AwaitRead(t.Context()).Bind(t.Context())
		defer cancel()
		parttest.Advance(time.Hour)
		clock.Suspend(time.Second)
		program.Must(t, fence.Check(ctx))

		clock.Suspend(3 * time.Second)
		if err := fence.Check(context.WithoutCancel(ctx)); !errors.Is(err, fence.ErrRefused) || ctx.Err() == nil {
			t.Errorf("the check gave %v, and the context %v", err, ctx.Err())
		}
		began := time.Now()
		time.AfterFunc(time.Minute, pauses.Epoch().MarkRead)
		next, cancel := pauses.AwaitRead(t.Context()).Bind(t.Context())
		defer cancel()
		if err := fence.Check(next); err != nil || time.Since(began) != time.Minute {
			t.Errorf("the next epoch began after %s, and its check gave %v", time.Since(began), err)
		}
	})
}
