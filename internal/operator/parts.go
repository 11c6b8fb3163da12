package operator

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	clusterdns "github.com/portico-k8s/portico/internal/clusterdns/controller"
	dns "github.com/portico-k8s/portico/internal/dns/controller"
	ingress "github.com/portico-k8s/portico/internal/ingress/controller"
	"github.com/portico-k8s/portico/internal/kube/config"
	"github.com/portico-k8s/portico/internal/kube/store"
	policy "github.com/portico-k8s/portico/internal/policy/controller"
	"github.com/portico-k8s/portico/internal/reconcile/background"
	"github.com/portico-k8s/portico/internal/reconcile/part"
	"github.com/portico-k8s/portico/internal/reconcile/runner"
	"github.com/portico-k8s/portico/internal/reconcile/status"
	router "github.com/portico-k8s/portico/internal/router/controller"
)

const (
	dnsPart    = "dns"
	routerPart = "router"

	monitorInterval = 10 * time.Second
)

var partFailures = prometheus.NewCounterVec(prometheus.CounterOpts{
	Name: "portico_part_failures_total", Help: "Checks, ten seconds apart, at which a part could not read its own kind.",
}, []string{"part"})

type partEntry struct {
	run part.Run
	// objects is the part's own kind.
	objects   store.Need
	fromFiles bool
}

func (p *process) parts() map[string]partEntry {
	return map[string]partEntry{
		dnsPart:      {run: p.runDNS, objects: config.Targets, fromFiles: true},
		routerPart:   {run: p.runRouter, objects: config.Routers, fromFiles: true},
		"ingress":    {run: ingress.Run, objects: ingress.Objects},
		"policy":     {run: policy.Run, objects: policy.Objects},
		"clusterdns": {run: p.runClusterDNS, objects: clusterdns.Objects},
	}
}

// PartNames returns the values that Options.Parts may hold.
func PartNames() []string { return slices.Sorted(maps.Keys(new(process).parts())) }

func (o Options) runs(name string) bool { return slices.Contains(o.Parts, name) }

func (p *process) runDNS(ctx context.Context, env part.Env) {
	if !p.runs(routerPart) { // A DNSTarget's Router has a status all the same.
		defer background.Go(ctx, func(ctx context.Context) {
			router.Run(ctx, env, router.Options{Limiters: p.shared.Limiters, LoginOnly: true})
		})()
	}
	dns.Run(ctx, env, dns.Options{Shared: p.shared, ServesNames: p.hint})
}

func (p *process) runRouter(ctx context.Context, env part.Env) {
	router.Run(ctx, env, router.Options{Limiters: p.shared.Limiters})
}

func (p *process) runClusterDNS(ctx context.Context, env part.Env) { clusterdns.Run(ctx, env, p.Pods) }

// runParts runs the chosen parts until ctx ends.
func (p *process) runParts(ctx context.Context, env part.Env) {
	p.leading.Set(1)
	defer p.leading.Set(0)
	if p.runs(dnsPart) { // From files, the store holds these even without their part.
		defer status.Report(&p.gauges, env.Store, config.Targets)()
	}
	defer status.Report(&p.gauges, env.Store, config.Routers)()
	defer status.Report(&p.gauges, env.Store, ingress.Objects)()
	defer status.Report(&p.gauges, env.Store, policy.Objects)()
	defer status.Report(&p.gauges, env.Store, clusterdns.Objects)()
	var running sync.WaitGroup
	for name, entry := range p.parts() {
		if !p.runs(name) || (env.Cluster == nil && !entry.fromFiles) {
			continue
		}
		env := env
		env.Log = env.Log.WithValues("part", name)
		running.Go(func() { entry.run(ctx, env) })
		running.Go(func() { monitor(ctx, env, entry.objects, partFailures.WithLabelValues(name)) })
	}
	running.Wait()
}

// monitor reports a part that cannot read its own kind, since no object's status can say so.
func monitor(ctx context.Context, env part.Env, objects store.Need, failures prometheus.Counter) {
	feed := env.Store.Subscribe(objects)
	defer feed.Close()
	feed.AwaitLists(ctx, runner.FirstListTimeout)
	for ctx.Err() == nil {
		var status store.Status
		feed.Drain(func(view store.View, _ store.Events) { status = view.Status(objects) })
		if status.Uninstalled {
			status.Err = env.Cluster.MissingCRDs()
		}
		if status.Err != nil && status.Knowledge != store.Incomplete {
			failures.Inc()
			env.Log.Error(status.Err, "This part cannot read its objects; check its CRDs and permissions, or leave it out of --parts")
		}
		background.Sleep(ctx, monitorInterval)
	}
}
