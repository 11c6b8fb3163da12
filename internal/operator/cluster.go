package operator

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/kube/state/configmaps"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/operator/reader"
	"github.com/portico-k8s/portico/internal/reconcile/background"
	"github.com/portico-k8s/portico/internal/reconcile/part"
)

// RunCluster runs the operator until ctx ends or it loses the lead. Every replica answers DNS; only the leader writes.
func RunCluster(ctx context.Context, options Options, cluster *kube.Cluster) error {
	if err := refuseOldCluster(ctx, cluster); err != nil {
		return err
	}
	objects := store.OfCluster(cluster)
	records := configmaps.Records(objects)
	p, err := newProcess(options, objects, records, configmaps.Ledgers(objects), configmaps.Logins(objects))
	if err != nil {
		return err
	}
	p.shared.Objects = objects.Reader()
	if options.runs(dnsPart) {
		switch _, err := cluster.Client.RESTMapper().RESTMapping(v1alpha1.GroupVersion.WithKind("DNSTarget").GroupKind()); {
		case meta.IsNoMatchError(err):
			return cluster.MissingCRDs()
		case err != nil:
			return cluster.Unreadable(err)
		}
	}
	lead := untilDone(func(ctx context.Context) {
		env := part.NewEnv(objects, p.Log, p.Resync)
		env.Image = p.Image
		defer background.Go(ctx, env.Events.Send)()
		p.runParts(ctx, env)
	})
	if options.AnswerOnly {
		lead = untilDone(func(ctx context.Context) { <-ctx.Done() })
	} else if options.LeaderElect {
		lead = whileLeading(cluster, p.Now, lead)
	}
	var tasks []task
	if p.listener != nil || p.DNSInProcess {
		tasks = append(tasks, untilDone(func(ctx context.Context) { records.Follow(ctx, p.server) }))
	}
	if options.ReaderListen != "" {
		server := reader.Server{Cluster: cluster, Shared: p.shared, DNS: options.runs(dnsPart), Routers: options.runs(routerPart)}
		tasks = append(tasks, func(ctx context.Context) error { return p.serveReader(ctx, server.Handler()) })
	}
	return p.runAndDrain(ctx, lead, tasks...)
}
