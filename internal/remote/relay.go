package remote

import (
	"cmp"
	"context"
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
