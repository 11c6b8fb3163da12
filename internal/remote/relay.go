package remote

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"time"
)

const (
	relayTimeout   = 30 * time.Second
	relayReplySize = 1 << 20
)

// Relay makes a library's call for a token, with the bounds and the errors of a Client. A login changes nothing, so it passes no fence.
// transport, when set, carries it in place of the network.
func Relay(ctx context.Context, transport http.RoundTripper, request *http.Request) (Reply, error) {
	c, err := NewClient(Config{URL: request.URL.Scheme + "://" + request.URL.Host, Timeout: relayTimeout, MaxReplySize: relayReplySize})
	if err != nil {
		return Reply{}, err
	}
	c.http.Transport = cmp.Or(transport, http.DefaultTransport)
	ctx, cancel := context.WithTimeout(ctx, relayTimeout)
	defer cancel()
	return c.do(request.WithContext(ctx))
}

// Response returns the reply to a relayed request, in the form that the library expects.
func (r Reply) Response(request *http.Request) *http.Response {
	return &http.Response{StatusCode: r.Status, Header: r.Header, Body: io.NopCloser(bytes.NewReader(r.Body)), Request: request}
}
