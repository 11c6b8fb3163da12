package explain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/version"
)

const probeTimeout = 10 * time.Second

// stream is a connection that need not speak HTTP.
type stream struct {
	// port is zero if there is none for TCP.
	port int32
}

// stream returns nil if the request or the rule is one of HTTP.
func (b *branch) stream() *stream {
	if !b.passesOn() || b.Scheme != "" || b.Path != "" {
		return nil
	}
	rule := b.matches[0]
	i := slices.IndexFunc(rule.Backends, func(backend source.Backend) bool { return backend.Protocol == corev1.ProtocolTCP })
	switch {
	case i < 0 && len(rule.Backends) > 0:
		return &stream{}
	case b.Port != 0:
		return &stream{b.Port}
	case len(rule.Listeners) > 0:
		return &stream{rule.Listeners[0].Port}
	case i < 0 || !b.IsDirect():
		return nil
	case b.Balancers[0].Type == corev1.ServiceTypeNodePort:
		return &stream{b.Balancers[0].Ports[i].NodePort}
	}
	return &stream{b.Balancers[0].Ports[i].Port}
}

// Probe sends one GET, or only connects where the port need not speak HTTP, and adds the outcome as a last link.
// It goes to address if that is valid, and otherwise to where this machine resolves the name.
func (e *Explanation) Probe(ctx context.Context, address netip.Addr) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	link, through := newLink(topology.StepProbe), &dialer{address: address}
	var err error
	switch {
	case e.stream == nil:
		err = through.get(ctx, link, e.httpRequest())
	case e.stream.port == 0:
		link.say(Skipped, "only TCP can be probed")
	default:
		err = through.connect(ctx, link, net.JoinHostPort(e.Request.Host, strconv.Itoa(int(e.stream.port))))
	}
	if peer := through.peer.Load(); peer != nil && !address.IsValid() && len(e.addresses) > 0 && !slices.Contains(e.addresses, peer.String()) {
		link.say(None, "this machine resolves the name to %s, and the cluster expects %s", peer, listed(e.addresses))
	}
	switch {
	case err == nil:
	case e.Verdict == Broken:
		link.say(Blocked, "%v", err)
	default:
		link.judge(doctor.NewFinding(doctor.ProbeFailed, object.Ref{}, "%v", err))
	}
	e.Links = append(e.Links, link)
	e.conclude()
}

func (e *Explanation) httpRequest() Request {
	request := e.Request
	request.Method = "" // A probe is always a GET.
	if request.Scheme == "" {
		request.Scheme = plain
		if e.hasCertificate {
			request.Scheme = secure
		}
		request.Port = cmp.Or(request.Port, defaultPorts[request.Scheme])
	}
	return request
}

// dialer makes a probe's one connection.
type dialer struct {
	// address, if valid, stands in for the name.
	address netip.Addr
	peer    atomic.Pointer[netip.Addr]
}

func (d *dialer) dial(ctx context.Context, hostPort string) (net.Conn, error) {
	if _, port, _ := net.SplitHostPort(hostPort); d.address.IsValid() {
		hostPort = net.JoinHostPort(d.address.String(), port)
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", hostPort)
	if err == nil {
		d.peer.Store(new(conn.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap()))
	}
	return conn, err
}

func (d *dialer) connect(ctx context.Context, link *Link, hostPort string) error {
	conn, err := d.dial(ctx, hostPort)
	if err != nil {
		return fmt.Errorf("connecting to %s: %w", hostPort, err)
	}
	link.say(Fine, "%s at %s accepts a TCP connection", hostPort, d.peer.Load())
	return conn.Close()
}

// get uses no proxy, follows no redirect and reads no body.
func (d *dialer) get(ctx context.Context, link *Link, request Request) error {
	// A transport would let a dial outlive its request.
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(_ context.Context, _, hostPort string) (net.Conn, error) {
		return d.dial(ctx, hostPort)
	}}
	target := request.written
	target.Scheme, target.Host = request.Scheme, request.authority()
	header := http.Header{"User-Agent": {version.UserAgent()}}
	maps.Copy(header, request.header)
	response, err := transport.RoundTrip((&http.Request{Method: http.MethodGet, URL: &target, Header: header}).WithContext(ctx))
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("GET %s: no reply within %s", request, probeTimeout)
	case err != nil && strings.Contains(err.Error(), "malformed"): // net/http quotes such a reply, which may repeat the query.
		return fmt.Errorf("GET %s: the reply is not valid HTTP", request)
	case err != nil:
		return fmt.Errorf("GET %s: %w", request, err)
	}
	defer response.Body.Close()
	outcome := fmt.Sprintf("GET %s at %s: %d %s", request, d.peer.Load(), response.StatusCode, http.StatusText(response.StatusCode))
	if response.StatusCode >= http.StatusInternalServerError {
		return errors.New(outcome)
	}
	link.say(Fine, "%s", outcome)
	return nil
}
