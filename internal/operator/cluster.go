package operator

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/reconcile/part"
)

// A leader that is killed outright is replaced within leaseDuration and two retries, each of up to 2.2 leaseRetry.
const (
	leaseDuration = 12 * time.Second
	renewDeadline = 8 * time.Second
	leaseRetry    = time.Second
)

// replica is a process that runs against a cluster.
type replica struct {
	*process

	api     *kube.Cluster
	secrets *secrets
}

// RunCluster runs the operator until ctx ends or it loses the lead. Every replica answers DNS; only the leader writes.
func RunCluster(ctx context.Context, options Options, api *kube.Cluster) error {
	p, err := newProcess(options, api.Records, api.Logins)
	if err != nil {
		return err
	}
	r := &replica{process: p, api: api, secrets: newSecrets(api)}
	election, err := r.newElection()
	if err != nil {
		return err
	}
	var tasks []func(context.Context) error
	if slices.Contains(options.Parts, dnsPart) {
		if _, err := api.Mapper.RESTMapping(v1alpha1.GroupVersion.WithKind("DNSTarget").GroupKind()); err != nil {
			return kube.Explain(err, api.Config.Host)
		}
	}
	if slices.Contains(options.Parts, dnsPart) || slices.Contains(options.Parts, routerPart) {
		tasks = append(tasks, r.secrets.follow)
	}
	if p.listener != nil {
		tasks = append(tasks, r.followTransfers, untilDone(func(ctx context.Context) { api.Records.Follow(ctx, p.server) }))
	}
	return p.runAndDrain(ctx, election.Start, tasks...)
}

// newElection returns a manager that runs the chosen parts once this replica leads.
func (r *replica) newElection() (manager.Manager, error) {
	env := part.Env{Cluster: r.api, Log: r.Log}
	election, err := env.NewManager(manager.Options{
		LeaderElection:                r.LeaderElect,
		LeaderElectionID:              "portico",
		LeaderElectionNamespace:       r.api.Namespace,
		LeaderElectionReleaseOnCancel: true,
		LeaseDuration:                 new(leaseDuration),
		RenewDeadline:                 new(renewDeadline),
		RetryPeriod:                   new(leaseRetry),
	})
	if err != nil {
		return nil, err
	}
	env.Events = part.NewEvents(election.GetClient(), r.Log)
	for name, run := range r.parts() {
		if !slices.Contains(r.Parts, name) {
			continue
		}
		if err := election.Add(manager.RunnableFunc(untilDone(func(ctx context.Context) { part.Keep(ctx, name, run, env) }))); err != nil {
			return nil, err
		}
	}
	return election, election.Add(manager.RunnableFunc(untilDone(env.Events.Send)))
}
