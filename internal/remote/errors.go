package remote

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/reconcile/fence"
)

const (
	// defaultRetryAfter follows a 429 that names no time. maxRetryAfter bounds one that does.
	defaultRetryAfter = time.Minute
	maxRetryAfter     = time.Hour
)

var errNotHTTP = errors.New("the exchange broke off, or the reply is not valid HTTP")

func (c *Client) transportFault(err error) error {
	if rejected, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return c.certificateFault(rejected)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fault.New(fault.Unreachable, "%s did not answer within %s: %w", c.host, c.config.Timeout, context.DeadlineExceeded)
	}
	return fault.New(fault.Unreachable, "cannot reach %s: %w", c.host, safeToShow(err))
}

// safeToShow keeps credentials out of an error of net/http. That quotes the URL, whose path may hold a token,
// and the offending line of a malformed reply, in which a server may repeat what it was sent.
func safeToShow(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	_, network := errors.AsType[*net.OpError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	if network || notTLS || errors.Is(err, http.ErrSchemeMismatch) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, context.Canceled) || errors.Is(err, fence.ErrRefused) {
		return err
	}
	return errNotHTTP
}

func (c *Client) certificateFault(rejected *tls.CertificateVerificationError) error {
	if c.config.TLS == nil {
		return fault.New(fault.CertificateRejected,
			"the certificate of %s is not trusted (%w); add its authority to the file that SSL_CERT_FILE names", c.host, rejected.Err)
	}
	return fault.New(fault.CertificateRejected,
		"the certificate of %s was rejected: %w. Put its CA in the Secret as ca.crt and use a host name that it lists, "+
			"or set tls.fingerprint (the one seen is %x), or set tls.insecureSkipVerify",
		c.host, rejected.Err, sha256.Sum256(rejected.UnverifiedCertificates[0].Raw))
}

func (c *Client) redirectFault(response *http.Response) error {
	var destination string
	if location, err := response.Location(); err == nil {
		destination = " to " + c.Conceal(location.Scheme+"://"+location.Host)
	}
	return fault.New(fault.BadReply,
		"%s redirects%.300s, and Portico follows no redirect; set url to the API's own address", c.host, destination)
}

func (c *Client) rateLimitFault(retryAfter string) error {
	limited := fault.New(fault.RateLimited,
		"%s has had too many calls, and Portico waits as long as it asks; if this repeats, raise --resync, or find what else calls it", c.host)
	limited.NotBefore = time.Now().Add(min(parseRetryAfter(retryAfter), maxRetryAfter))
	return limited
}

// parseRetryAfter reads both forms of the header: seconds, and a date.
func parseRetryAfter(text string) time.Duration {
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(text); err == nil {
		return time.Until(at)
	}
	return defaultRetryAfter
}
