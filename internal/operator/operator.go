// Package operator is `portico run`: it wires the parts to a cluster or to files, and keeps them running.
package operator

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"

	clusterdns "github.com/portico-k8s/portico/internal/clusterdns/controller"
	"github.com/portico-k8s/portico/internal/dns/backend/builtin"
	"github.com/portico-k8s/portico/internal/dns/connect"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile/background"
	"github.com/portico-k8s/portico/internal/reconcile/status"
	"github.com/portico-k8s/portico/internal/remote"
)

// Options are the flags of `portico run`. An empty address switches its listener off.
type Options struct {
	// Parts are among PartNames.
	Parts []string
	// Namespace is the operator's, where it runs from files.
	Namespace string
	DNSListen string
	// DNSOptional lets the process go on if DNSListen is taken. Builtin targets then say so.
	DNSOptional bool
	// DNSDrain is how long a replica goes on answering after it is told to stop.
	DNSDrain      time.Duration
	MetricsListen string
	HealthListen  string
	ReaderListen  string
	LeaderElect   bool
	// AnswerOnly makes a replica that never leads.
	AnswerOnly   bool
	Resync       time.Duration
	SaveInterval time.Duration
	Log          logr.Logger
	// Image is Portico's own. It may be empty.
	Image string
	// Out is for the person at the terminal.
	Out io.Writer
	// Transport, when set, carries the HTTP calls to all backends in place of the network.
	Transport http.RoundTripper
	// Dial, when set, makes the connections to name servers in place of the network.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Pods, when set, reaches CoreDNS's pods in place of the network.
	Pods clusterdns.PodNetwork
	// DNSInProcess has the built-in server keep its records current, and open no socket.
	DNSInProcess bool
	// Now, when set, replaces the clock by which pauses and the age of the Lease are measured.
	Now func() time.Time
}

// process is what running against a cluster and running from files have in common.
type process struct {
	Options

	store  *store.Store
	shared *connect.Shared
	server *builtin.Server
	// listener is nil if the process answers no queries.
	listener *builtin.Listener
	hinted   sync.Once
	gauges   status.Gauges
	leading  prometheus.Gauge
}

func newProcess(options Options, objects *store.Store, records, ledgers, logins state.Store) (*process, error) {
	p := &process{Options: options, store: objects, server: builtin.NewServer()}
	p.leading = prometheus.NewGauge(prometheus.GaugeOpts{Name: "portico_leading", Help: "1 while this replica runs the parts, with a Lease or without."})
	if p.Now == nil {
		p.Now = time.Now
	}
	p.shared = &connect.Shared{Limiters: remote.NewLimiters(logins), Builtin: builtin.NewStorage(records, p.server), Ledgers: ledgers, Kept: &sync.Map{}}
	p.shared.Limiters.SaveInterval = options.SaveInterval
	p.shared.Limiters.Transport, p.shared.Transport, p.shared.Dial = options.Transport, options.Transport, options.Dial
	if options.DNSInProcess {
		return p, nil
	}
	if options.DNSListen == "" || !options.runs(dnsPart) {
		p.shared.BuiltinDown = errors.New("the built-in server is switched off; give `portico run` an address with --dns-listen")
		return p, nil
	}
	listener, err := builtin.Listen(options.DNSListen)
	if err != nil {
		p.shared.BuiltinDown = fmt.Errorf("the built-in server cannot start: %w; give another address with --dns-listen", err)
		if !options.DNSOptional {
			return nil, p.shared.BuiltinDown
		}
		return p, nil
	}
	p.listener = listener
	return p, nil
}

// task runs until its context ends, or it fails.
type task func(context.Context) error

// run runs the store and serves DNS beside the tasks, until ctx ends or one of them fails.
func (p *process) run(ctx context.Context, tasks ...task) error {
	// This outlasts ctx, as some writes do.
	defer background.Go(context.WithoutCancel(ctx), func(ctx context.Context) { p.store.Pauses().Run(ctx, p.Log, p.Now) })()
	tasks = append(tasks, untilDone(p.store.Run))
	if p.listener != nil {
		p.Log.Info("Answering DNS queries", "address", p.listener.Addr())
		tasks = append(tasks, untilDone(p.followTransfers), func(ctx context.Context) error { return p.server.Serve(ctx, p.listener) })
	}
	running, ctx := errgroup.WithContext(logr.NewContext(ctx, p.Log))
	for _, run := range tasks {
		running.Go(func() error { return run(ctx) })
	}
	return running.Wait()
}

// untilDone adapts a task that cannot fail.
func untilDone(run func(context.Context)) task {
	return func(ctx context.Context) error {
		run(ctx)
		return nil
	}
}
