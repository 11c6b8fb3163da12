package cluster

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path"
	"slices"
	"strconv"
	"sync"
	"testing"

	"k8s.io/client-go/rest"
)

// Proxy stands between a client and the API server, to break its watches and record its writes.
// Its methods take a resource's plural name, such as "ingresses", and act in all namespaces.
type Proxy struct {
	// Config leads through the proxy, which adds the credentials that it was made with.
	Config *rest.Config
	// Kubeconfig is the path of a file with Config.
	Kubeconfig string

	mutex      sync.Mutex
	watches    map[string][]*watchStream
	expireNext map[string]bool
	broken     map[string]bool
	writes     []string
	forbidden  map[string]int
	intercept  Interceptor
}

// Interceptor takes a request in place of the API server, which it may pass the request on to.
type Interceptor func(w http.ResponseWriter, r *http.Request, api http.Handler)

// NewProxy serves on loopback until the end of the test.
func NewProxy(t testing.TB, cfg *rest.Config) *Proxy {
	t.Helper()
	target, err := url.Parse(cfg.Host)
	if err != nil {
		t.Fatal(err)
	}
	upstream, err := rest.TransportFor(cfg)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	proxy := &Proxy{
		Config:     &rest.Config{Host: "http://" + listener.Addr().String(), QPS: noRateLimit},
		watches:    map[string][]*watchStream{},
		expireNext: map[string]bool{},
		broken:     map[string]bool{},
		forbidden:  map[string]int{},
		intercept:  func(w http.ResponseWriter, r *http.Request, api http.Handler) { api.ServeHTTP(w, r) },
	}
	api := &httputil.ReverseProxy{
		Rewrite: func(request *httputil.ProxyRequest) {
			request.SetURL(target)
			request.Out.Header.Del("Accept-Encoding") // Events must be readable to be told apart.
		},
		Transport:     interceptor{proxy, upstream},
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0), // Clients hang up all the time.
	}
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		proxy.mutex.Lock()
		intercept := proxy.intercept
		proxy.mutex.Unlock()
		intercept(w, r, api)
	})}
	go func() { _ = server.Serve(listener) }() // It returns when closed.
	t.Cleanup(func() { _ = server.Close() })
	proxy.Kubeconfig = tempKubeconfig(t, proxy.Config)
	return proxy
}

// Watches returns how many watches of resource are open, frozen ones included.
func (p *Proxy) Watches(resource string) int {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return len(p.open(resource))
}

// AllWatches is Watches for all resources together.
func (p *Proxy) AllWatches() (count int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for resource := range p.watches {
		count += len(p.open(resource))
	}
	return count
}

// CutWatches ends the open watches of resource cleanly, as the server's time-out does.
func (p *Proxy) CutWatches(resource string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, stream := range p.open(resource) {
		stream.end(nil)
	}
}

// Freeze makes the open watches of resource deliver nothing more. They stay open until
// CutWatches or Expire. Later watches work.
func (p *Proxy) Freeze(resource string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, stream := range p.open(resource) {
		stream.frozen.Store(true)
	}
}

// Expire ends the open watches of resource with the 410 event that makes a client list again.
// If none is open, the next one gets that event and nothing else.
func (p *Proxy) Expire(resource string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	streams := p.open(resource)
	p.expireNext[resource] = len(streams) == 0
	for _, stream := range streams {
		stream.end(errExpired)
	}
}

// Break makes new lists and watches of resource fail with 502, or work again.
func (p *Proxy) Break(resource string, broken bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.broken[resource] = broken
}

// Writes returns the method and path of each request so far that was not a GET, refused or not,
// such as "POST /api/v1/namespaces/default/configmaps".
func (p *Proxy) Writes() []string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.Clone(p.writes)
}

// Intercept sets what takes the requests from now on.
func (p *Proxy) Intercept(intercept Interceptor) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.intercept = intercept
}

// Forbidden counts the lists, watches and creations of resource that the API server has answered with 403.
func (p *Proxy) Forbidden(resource string) int {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.forbidden[resource]
}

// open needs the mutex.
func (p *Proxy) open(resource string) []*watchStream {
	p.watches[resource] = slices.DeleteFunc(p.watches[resource], func(s *watchStream) bool { return s.ctx.Err() != nil })
	return p.watches[resource]
}

func (p *Proxy) opened(resource string, stream *watchStream) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.watches[resource] = append(p.open(resource), stream)
	if p.expireNext[resource] {
		p.expireNext[resource] = false
		stream.end(errExpired)
	}
}

type interceptor struct {
	proxy    *Proxy
	upstream http.RoundTripper
}

func (i interceptor) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := i.pass(request)
	if err == nil && response.StatusCode == http.StatusForbidden {
		i.proxy.mutex.Lock()
		defer i.proxy.mutex.Unlock()
		i.proxy.forbidden[path.Base(request.URL.Path)]++
	}
	return response, err
}

func (i interceptor) pass(request *http.Request) (*http.Response, error) {
	i.proxy.mutex.Lock()
	if request.Method != http.MethodGet {
		i.proxy.writes = append(i.proxy.writes, request.Method+" "+request.URL.Path)
	}
	broken := i.proxy.broken[path.Base(request.URL.Path)]
	i.proxy.mutex.Unlock()
	if broken {
		return nil, net.ErrClosed
	}
	if isWatch, _ := strconv.ParseBool(request.URL.Query().Get("watch")); !isWatch {
		return i.upstream.RoundTrip(request)
	}
	ctx, end := context.WithCancelCause(request.Context())
	stream := &watchStream{ctx: ctx, end: end}
	response, err := i.upstream.RoundTrip(request.WithContext(ctx))
	if err == nil && response.StatusCode == http.StatusOK {
		stream.intercept(response)
		i.proxy.opened(path.Base(request.URL.Path), stream)
	}
	return response, err
}
