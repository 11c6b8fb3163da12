package operator

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	clusterdns "github.com/portico-k8s/portico/internal/clusterdns/controller"
	"github.com/portico-k8s/portico/internal/dns/backend/builtin/upstream"
	dns "github.com/portico-k8s/portico/internal/dns/controller"
	"github.com/portico-k8s/portico/internal/operator/reader"
	policy "github.com/portico-k8s/portico/internal/policy/controller"
	"github.com/portico-k8s/portico/internal/reconcile/runner"
)

// collectors returns Portico's own metrics.
func (p *process) collectors() []prometheus.Collector {
	return slices.Concat([]prometheus.Collector{p.leading, partFailures, &p.gauges},
		dns.Collectors(), upstream.Collectors(), policy.Collectors(), clusterdns.Collectors(), runner.Collectors())
}

// serveHTTP serves metrics and health, which may share an address.
func (p *process) serveHTTP(ctx context.Context) error {
	own := prometheus.NewRegistry()
	own.MustRegister(p.collectors()...)
	own.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		collectors.NewGoCollector(collectors.WithGoCollectorRuntimeMetrics(collectors.MetricsAll)))
	// controller-runtime's registry has client-go's metrics: those of its requests, and of the leader election.
	all := prometheus.Gatherers{own, metrics.Registry}
	muxes := map[string]*http.ServeMux{p.MetricsListen: http.NewServeMux(), p.HealthListen: http.NewServeMux()}
	muxes[p.MetricsListen].Handle("GET /metrics", promhttp.HandlerFor(all, promhttp.HandlerOpts{}))
	muxes[p.HealthListen].HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	muxes[p.HealthListen].HandleFunc("GET /readyz", p.readiness)
	delete(muxes, "")

	failed := make(chan error, len(muxes))
	for address, mux := range muxes {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return fmt.Errorf("serving metrics or health: %w", err)
		}
		server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
		context.AfterFunc(ctx, func() { _ = server.Close() })
		go func() { failed <- server.Serve(listener) }()
	}
	select {
	case <-ctx.Done():
	case err := <-failed:
		if !errors.Is(err, http.ErrServerClosed) {
			return err
		}
	}
	return nil
}

// serveReader answers commands. Every replica does, since it only reads.
func (p *process) serveReader(ctx context.Context, handler http.Handler) error {
	config, err := reader.TLS()
	if err != nil {
		return err
	}
	server := &http.Server{
		Addr: p.ReaderListen, Handler: handler, TLSConfig: config, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog:     log.New(io.Discard, "", 0), // Anyone can fail a handshake.
		WriteTimeout: 10 * time.Minute,           // A caller that stops reading would keep one of the few turns for ever.
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.ListenAndServeTLS("", ""); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("--reader-listen: %w", err)
	}
	return nil
}

// readiness is about answering queries. It does not depend on leading or on any other backend,
// or a dead router would take the built-in server's replicas out of their Service.
func (p *process) readiness(w http.ResponseWriter, _ *http.Request) {
	if p.listener != nil && !p.server.Loaded() {
		http.Error(w, "the stored records are not read yet", http.StatusServiceUnavailable)
	}
}
