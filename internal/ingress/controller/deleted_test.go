package controller_test

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/test/fixtures/apiserver"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const office = "198.51.100.0/24"

func (c *cluster) restrictAndDelete() {
	restricted := parttest.Get(c.Cluster, service("a"))
	restricted.Spec.LoadBalancerSourceRanges, restricted.Finalizers = []string{office}, nil // As `kubectl replace` leaves it.
	program.Must(c, c.Client.Update(c.Context(), restricted))
	c.Delete(restricted)
}

func (c *cluster) forceDelete() {
	stripped := parttest.Get(c.Cluster, service("a"))
	stripped.Finalizers = nil
	program.Must(c, c.Client.Update(c.Context(), stripped))
	c.Delete(stripped)
}

func (c *cluster) wantRestricted() {
	c.Helper()
	if got := parttest.Get(c.Cluster, service("a")).Spec.LoadBalancerSourceRanges; !slices.Equal(got, []string{office}) {
		c.Errorf("the new Service has the ranges %q", got)
	}
}

// The worker reads nothing between the edit and the deletion, so only the watch has seen the ranges.
func TestHandSetRangesOutliveADeletedService(t *testing.T) {
	for name, others := range map[string][]store.Need{
		"own watch":    nil,
		"shared watch": {store.Whole[*corev1.Service](store.Selection{Kind: store.Services})},
	} {
		t.Run(name, func(t *testing.T) {
			inCluster(t, func(c *cluster) {
				defer c.Env.Store.Subscribe(others...).Close()
				c.startReady()
				release := c.hang(func(request apiserver.Request) bool { return request.Verb == "get" })
				c.restrictAndDelete()
				parttest.Advance(0)
				release()
				parttest.Advance(settle)
				c.wantRestricted()
				if watches := c.Watches("services"); watches != 1 {
					c.Errorf("Services have %d watches", watches)
				}
			})
		})
	}
}

func TestADeletedServiceIsNotReplacedBeforeTheWatchHasReportedIt(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.startReady()
		// The next watch opens late, and then goes on from where the last one ended.
		release := c.hang(func(request apiserver.Request) bool { return request.Verb == "watch" && request.Resource == "services" })
		parttest.Advance(45 * time.Second)
		c.restrictAndDelete()
		c.Delete(deployment("a")) // This wakes the worker.
		parttest.Advance(10 * time.Second)
		if c.Exists(service("a")) {
			c.Fatal("the Service was made again without its last state")
		}
		release()
		parttest.Advance(settle)
		c.wantRestricted()
	})
}

func TestAWatchThatNeverReportsDelaysTheNewServiceOnlyForAWhile(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.startReady()
		c.hang(func(request apiserver.Request) bool { return request.Verb == "watch" && request.Resource == "services" })
		parttest.Advance(45 * time.Second)
		c.forceDelete()
		c.Delete(deployment("a"))
		parttest.Advance(20*time.Second + settle)
		if !c.Exists(service("a")) {
			c.Error("the Service is not made again")
		}
	})
}

func TestAnOlderCopyInTheWatchDoesNotReplaceRememberedRanges(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.startReady()
		setRanges := func(ranges ...string) {
			edited := parttest.Get(c.Cluster, service("a"))
			edited.Spec.LoadBalancerSourceRanges = ranges
			program.Must(c, c.Client.Update(c.Context(), edited))
		}
		setRanges(office, "10.0.0.0/8")
		release := c.hang(func(request apiserver.Request) bool { return request.Verb == "watch" && request.Resource == "services" })
		parttest.Advance(45 * time.Second)
		setRanges(office)
		c.Delete(deployment("a")) // This wakes the worker, which reads the Service itself.
		parttest.Advance(settle)
		c.forceDelete()
		c.Expire("services")
		release()
		parttest.Advance(time.Minute)
		c.wantRestricted()
	})
}
