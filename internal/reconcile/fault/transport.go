package fault

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
)

var errNotHTTP = errors.New("the exchange broke off, or the reply is not valid HTTP")

// Transport returns an HTTP client's error in a form that is safe to show. For a malformed reply net/http
// quotes the offending line, in which a server may repeat the credentials that it was sent.
func Transport(err error) error {
	_, network := errors.AsType[*net.OpError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	if network || notTLS || errors.Is(err, http.ErrSchemeMismatch) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, context.Canceled) {
		return err
	}
	return errNotHTTP
}
