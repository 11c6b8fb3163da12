package controller

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/portico-k8s/portico/test/fixtures/apiserver"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const direct = zones + ", rollout: Direct"

func (c *cluster) wantEvents(want ...string) {
	c.Helper()
	var got []string
	for _, event := range c.Events("default") {
		typeAndReason, _, _ := strings.Cut(event, ":")
		got = append(got, typeAndReason)
	}
	if !slices.Equal(got, want) {
		c.Errorf("the Events are %q, want %q", c.Events("default"), want)
	}
}

func (c *cluster) wantNoWriteFor(duration time.Duration) {
	c.Helper()
	before := len(c.Writes())
	parttest.Advance(duration)
	if more := c.Writes()[before:]; len(more) > 0 {
		c.Fatalf("at rest it wrote %+v", more)
	}
}

func TestFirstSyncGoesThroughACanaryAndThenWritesNothing(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Apply(clusterDNS("default", zones))
		stop := c.start()
		c.WantCondition(named("default"), "Progressing=True/Trying", "waiting for pod")
		c.wantZones(false)

		c.runPod(parttest.Get(c.Cluster, canary()), canaryAddress)
		parttest.Advance(settle)
		c.WantCondition(named("default"), "Ready=True/Serving")
		c.wantZones(true)
		c.wantEvents("Normal Trying", "Normal RollingOut", "Normal Serving")
		if c.Exists(canary()) {
			c.Error("the canary is left")
		}

		stop()
		c.Go(func(ctx context.Context) { Run(ctx, c.Env, c) })
		c.wantNoWriteFor(time.Hour)
		if watches := c.Watches("configmaps") + c.Watches("pods") + c.Watches("deployments"); watches > 0 {
			c.Errorf("CoreDNS's objects have %d watches", watches)
		}
	})
}

func TestAnOverwriteIsRepaired(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Apply(clusterDNS("default", direct))
		c.start()
		main := parttest.Get(c.Cluster, configMap("kube-system", "coredns"))
		main.Data["Corefile"] = platform
		program.Must(c, c.Client.Update(c.Context(), main))
		parttest.Advance(idleInterval + settle)
		c.wantZones(true)
		c.WantCondition(named("default"), "Ready=True/Serving", "overwrote it")
	})
}

func TestATextThatIsNotLoadedInTimeIsTakenBack(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.afflictFirst(c.stale)
		c.Apply(clusterDNS("default", direct+", timeout: 1m"))
		stop := c.start()
		stop() // The time runs on through a restart.
		c.start()
		parttest.Advance(time.Minute - 2*settle - time.Second)
		c.WantCondition(named("default"), "Progressing=True/RollingOut", "0 of 1 replicas")
		c.wantZones(true)

		parttest.Advance(5 * time.Second)
		c.WantCondition(named("default"), "Degraded=True/RolledBack", "after spec.timeout (1m0s)")
		c.wantZones(false)
		c.wantEvents("Normal RollingOut", "Warning RolledBack")
		c.wantNoWriteFor(10 * time.Minute)
	})
}

func TestAnErrorInAPodsLogIsTakenBackAtOnce(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.afflictFirst(c.stale)
		c.SetPodLog("kube-system", "replica", "[ERROR] plugin/reload: Corefile changed but reload failed: bad option\n")
		c.Apply(clusterDNS("default", direct))
		c.start()
		c.WantCondition(named("default"), "Degraded=True/RolledBack", "bad option")
		c.wantZones(false)
	})
}

func TestAHungPodDelaysNoOtherInstallation(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.afflictFirst(c.hung)
		c.installCoreDNS("other", "10.244.0.2")
		c.Apply(clusterDNS("default", direct) + clusterDNS("other", direct+", configMap: {namespace: other}"))
		c.start()
		c.WantCondition(named("other"), "Ready=True/Serving")
		parttest.Advance(2 * syncTimeout)
		c.wantZones(false)
	})
}

func TestAHungCallIsGivenUpAndRepeated(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Intercept(func(ctx context.Context, request apiserver.Request) error {
			if request.Resource == "deployments" {
				<-ctx.Done()
			}
			return ctx.Err()
		})
		c.Apply(clusterDNS("default", direct))
		c.start()
		c.Intercept(nil)
		parttest.Advance(syncTimeout)
		c.WantCondition(named("default"), "Ready=True/Serving")
	})
}

func TestARecordThatCannotBeReadIsNotTakenForNothingToRestore(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Apply(clusterDNS("default", direct+", deletionPolicy: Restore"))
		c.start()
		c.Forbid("configmaps")
		c.Delete(named("default"))
		parttest.Advance(time.Minute)
		c.WantCondition(named("default"), "Degraded=True/ReadFailed", "the earlier text is not restored", "needs a Role")
		c.wantZones(true)

		c.Allow("configmaps")
		parttest.Advance(idleInterval + settle)
		c.wantZones(false)
		if c.Exists(named("default")) || c.Exists(configMap("kube-system", "portico-coredns")) {
			c.Error("the object or its record is left")
		}
	})
}

func TestRetainLetsAnObjectGoWithoutReadingCoreDNS(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Apply(clusterDNS("default", direct+", deletionPolicy: Restore"))
		c.start()
		c.Forbid("configmaps")
		c.Delete(named("default"))
		parttest.Advance(settle)
		stuck := parttest.Get(c.Cluster, named("default"))
		stuck.Spec.DeletionPolicy = "Retain"
		program.Must(c, c.Client.Update(c.Context(), stuck))
		parttest.Advance(0)
		if c.Exists(named("default")) {
			c.Error("the object is left")
		}
		c.wantZones(true)
	})
}

func TestAnObjectDeletedDuringARolloutStaysToTakeItBack(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.afflictFirst(c.stale)
		c.Apply(clusterDNS("default", direct+", timeout: 1m"))
		c.start()
		c.wantZones(true)
		c.Delete(named("default"))
		parttest.Advance(time.Minute)
		c.wantZones(false)
		if c.Exists(named("default")) {
			c.Error("the object is left")
		}
	})
}

func TestAFailedReadDoesNotLetAnObjectGoDuringARollout(t *testing.T) {
	for _, recovers := range []bool{true, false} {
		inCluster(t, func(c *cluster) {
			c.afflictFirst(c.stale)
			c.Apply(clusterDNS("default", direct+", timeout: 1m"))
			c.start()
			c.Forbid("services")
			c.Delete(named("default"))
			parttest.Advance(settle)
			if recovers {
				c.Allow("services")
			}
			parttest.Advance(5 * time.Minute)
			c.wantZones(!recovers)
			if c.Exists(named("default")) {
				c.Error("the object is left")
			}
		})
	}
}

func TestRetainHasNoFinalizerAtRest(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Apply(clusterDNS("default", direct))
		c.start()
		if finalizers := parttest.Get(c.Cluster, named("default")).Finalizers; len(finalizers) > 0 {
			c.Errorf("the finalizers are %q", finalizers)
		}
	})
}
