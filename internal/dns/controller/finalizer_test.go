package controller_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/dns/controller"
	"github.com/portico-k8s/portico/test/fixtures/apiserver"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestAFinalizerThatIsRemovedUnseenIsSetAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, released := start(t, "lan"), make(chan struct{})
		var patched atomic.Bool
		r.Intercept(func(ctx context.Context, request apiserver.Request) error {
			switch {
			case request.Resource != "dnstargets":
			case request.Verb == "patch" && !patched.Swap(true):
				r.Expire("dnstargets")
			case request.Verb == "list" && patched.Load():
				select {
				case <-released:
				case <-ctx.Done():
				}
			}
			return ctx.Err()
		})
		synctest.Wait()
		r.putTarget("lan", "deletionPolicy: Delete")
		r.putIngresses("web")
		parttest.Advance(time.Second)

		program.Must(t, r.Client.Patch(t.Context(), target("lan"), client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))))
		close(released)
		r.wantHosts(parttest.Resync+settled, "lan", "web")
		if len(parttest.Get(r.Cluster, target("lan")).Finalizers) == 0 {
			t.Error("it has no finalizer")
		}
	})
}

func TestATargetWhoseDeletionIsBlockedIsNotReadyAndFollowsNoSource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "lan")
		r.putTarget("lan", "deletionPolicy: Delete, select: {kinds: [Ingress]}")
		r.putIngresses("web")
		r.wantHosts(settled, "lan", "web")
		if !countsAsReady(t) {
			t.Fatal("portico_dns_ready is not 1")
		}

		r.Forbid("customresourcedefinitions")
		r.Delete(target("lan"))
		parttest.Advance(time.Minute)
		r.WantCondition(target("lan"), "Ready=False/Deleting")
		if countsAsReady(t) {
			t.Error("portico_dns_ready is still 1")
		}
		requests := len(r.Requests())
		r.putIngresses("other")
		synctest.Wait()
		if caused := r.Requests()[requests:]; len(caused) > 0 {
			t.Errorf("an Ingress caused %v", caused)
		}

		r.Allow("customresourcedefinitions")
		r.wantHosts(time.Minute, "lan", "")
	})
}

func countsAsReady(t *testing.T) bool {
	registry := prometheus.NewRegistry()
	registry.MustRegister(controller.Collectors()...)
	families, err := registry.Gather()
	program.Must(t, err)
	for _, family := range families {
		if family.GetName() == "portico_dns_ready" {
			return family.GetMetric()[0].GetGauge().GetValue() == 1
		}
	}
	return false
}
