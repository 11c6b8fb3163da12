package explain

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"time"

	"github.com/portico-k8s/portico/internal/doctor"
	"github.com/portico-k8s/portico/internal/object"
	"github.com/portico-k8s/portico/internal/version"
)

const probeTimeout = 10 * time.Second

// Probe sends one GET, and adds the outcome as a last link. It goes to address if that is valid, and otherwise
// to where this machine resolves the name. It uses no proxy, follows no redirect and reads no body.
func (e *Explanation) Probe(ctx context.Context, address netip.Addr) {
	request := e.Request
	if request.Scheme == "" {
		if request.Scheme = plain; e.hasCertificate {
			request.Scheme = secure
		}
		request.Port = cmp.Or(request.Port, defaultPorts[request.Scheme])
	}
	link := newLink(Probe)
	status, peer, err := send(ctx, request, address)
	if peer.IsValid() && !address.IsValid() && len(e.addresses) > 0 && !slices.Contains(e.addresses, peer.String()) {
		link.say(None, "this machine resolves the name to %s, and the cluster expects %s", peer, listed(e.addresses))
	}
	var failure string
	if err != nil {
		failure = err.Error()
	} else {
		link.say(Fine, "GET %s at %s: %d %s", request, peer, status, http.StatusText(status))
		if status >= http.StatusInternalServerError {
			failure = "the reply is a server error"
		}
	}
	switch {
	case failure == "":
	case e.Verdict == Broken:
		link.say(Blocked, "%s", failure)
	default:
		link.judge(doctor.NewFinding(doctor.ProbeFailed, object.Ref{}, "GET %s: %s", request, failure))
	}
	e.Links = append(e.Links, link)
	e.conclude()
}

func send(ctx context.Context, request Request, address netip.Addr) (status int, peer netip.Addr, err error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	reached := make(chan netip.Addr, 1)
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(_ context.Context, network, hostPort string) (net.Conn, error) {
		if _, port, _ := net.SplitHostPort(hostPort); address.IsValid() {
			hostPort = net.JoinHostPort(address.String(), port)
		}
		conn, err := new(net.Dialer).DialContext(ctx, network, hostPort)
		if err == nil {
			reached <- conn.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap()
		}
		return conn, err
	}}
	target := request.written
	target.Scheme, target.Host = request.Scheme, request.authority()
	response, err := transport.RoundTrip((&http.Request{
		Method: http.MethodGet, URL: &target, Header: http.Header{"User-Agent": {"portico/" + version.String()}},
	}).WithContext(ctx))
	if err == nil {
		status = response.StatusCode
		response.Body.Close()
	} else if ctx.Err() != nil {
		err = errors.New("no reply within " + probeTimeout.String())
	}
	select {
	case peer = <-reached:
	default:
	}
	return status, peer, err
}
