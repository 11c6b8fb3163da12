package operator

import (
	"context"
	"errors"
	"os"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/reconcile/background"
	"github.com/portico-k8s/portico/internal/reconcile/fence"
)

// A leader that is killed outright is replaced within leaseDuration and two retries, each of up to 2.2 leaseRetry.
// A leader writes until renewDeadline after a renewal, which leaves a write the rest of leaseDuration to arrive.
const (
	leaseDuration = 12 * time.Second
	renewDeadline = 8 * time.Second
	leaseRetry    = time.Second
)

var errLeaseLost = errors.New("leader election lost")

// whileLeading returns a task that waits for the Lease and then runs lead. It gives the Lease up only after lead has returned.
// What lead writes is refused unless the Lease is held, even where it ignores cancellation.
func whileLeading(cluster *kube.Cluster, now func() time.Time, lead task) task {
	return func(ctx context.Context) error {
		lock, err := newLock(cluster)
		if err != nil {
			return err
		}
		election, lose := context.WithCancel(context.WithoutCancel(ctx))
		defer lose()
		lease := &trackedLease{Interface: lock, now: now, lose: lose, renewed: make(chan struct{})}
		elected := make(chan context.Context, 1)
		elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
			Name: kube.LeaseName, Lock: lease, LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: leaseRetry,
			Callbacks: leaderelection.LeaderCallbacks{OnStartedLeading: func(term context.Context) { elected <- term }, OnStoppedLeading: func() {}},
		})
		if err != nil {
			return err
		}
		stopElection := background.Go(election, elector.Run)
		select {
		case <-ctx.Done():
		case term := <-elected:
			err = endingWith(term, lead)(fence.With(ctx, lease.heldDuring(term)))
			if term.Err() != nil {
				stopElection()
				return errLeaseLost
			}
		}
		stopElection()
		if elector.IsLeader() {
			release(context.WithoutCancel(ctx), lock)
		}
		return err
	}
}

// release lets another replica take over at once. client-go's ReleaseOnCancel would
// also try this after a failed renewal, and would end the term only once that call has returned.
func release(ctx context.Context, lock resourcelock.Interface) {
	held, _, err := lock.Get(ctx)
	if err != nil || held.HolderIdentity != lock.Identity() {
		return
	}
	held.HolderIdentity, held.LeaseDurationSeconds = "", 1
	_ = lock.Update(ctx, *held) // Otherwise the Lease expires.
}

func newLock(cluster *kube.Cluster) (resourcelock.Interface, error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	config := rest.CopyConfig(cluster.Config)
	config.Timeout = renewDeadline / 2 // One request that hangs must not cost the Lease.
	leases, err := coordinationv1.NewForConfig(config)
	return &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: cluster.Namespace, Name: kube.LeaseName},
		Client:     leases,
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())},
	}, err
}
