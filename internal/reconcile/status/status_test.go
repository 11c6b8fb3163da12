package status_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile/condition"
	"github.com/portico-k8s/portico/internal/reconcile/status"
	"github.com/portico-k8s/portico/test/fixtures/apiserver"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func apply(c *parttest.Cluster, name, domain string) *v1alpha1.DNSTarget {
	c.Apply("{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: " + name + "}, spec: {owner: a, builtin: {}, domains: [" + domain + "]}}")
	synctest.Wait()
	return parttest.Get(c, &v1alpha1.DNSTarget{ObjectMeta: metav1.ObjectMeta{Name: name}})
}

func ready(holds bool, reason string) func(*v1alpha1.DNSTarget) {
	return func(target *v1alpha1.DNSTarget) {
		condition.Set(&target.Status.Conditions, target.Generation, v1alpha1.ConditionReady, holds, reason, "why")
	}
}

func TestOnlyAChangeIsWrittenAndAnnounced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := parttest.New(t)
		first := apply(c, "lan", "a.example")
		write := func(before *v1alpha1.DNSTarget, edit func(*v1alpha1.DNSTarget)) error {
			after := before.DeepCopy()
			edit(after)
			defer parttest.Advance(time.Second)
			return c.Env.Status.Write(t.Context(), object.DNSTarget, before, after)
		}
		program.Must(t, write(first, ready(false, "Unreachable")))
		program.Must(t, write(parttest.Get(c, first.DeepCopy()), ready(false, "Unreachable")))
		if writes := c.Writes("dnstargets"); len(writes) != 1 {
			t.Errorf("the writes are %v", writes)
		}
		if err := write(first, ready(true, "Stale")); !apierrors.IsConflict(err) {
			t.Errorf("a write from an old version gives %v", err)
		}
		program.Must(t, write(parttest.Get(c, first), ready(true, "Published")))
		if got := c.Events("lan"); !slices.Equal(got, []string{"Warning Unreachable: why", "Normal Published: why"}) {
			t.Errorf("the Events are %q", got)
		}
	})
}

func TestBackgroundKeepsAStatusAsItWasReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := parttest.New(t)
		statuses := status.NewBackground(c.Env.Status, c.Env.Store, store.Whole[*v1alpha1.DNSTarget](store.Selection{Kind: store.DNSTargets}))
		c.Go(statuses.Run)
		c.Intercept(func(ctx context.Context, request apiserver.Request) error {
			if request.Name == "slow" {
				<-ctx.Done()
			}
			return ctx.Err()
		})
		slow, target := apply(c, "slow", "a.example"), apply(c, "lan", "a.example")
		statuses.Set(slow, ready(true, "Published"))
		statuses.Set(target.DeepCopy(), ready(true, "Published"))
		synctest.Wait()
		c.WantCondition(target, "Ready=True")

		ready(false, "Tampered")(target)
		program.Must(t, c.Client.Status().Update(t.Context(), target))
		synctest.Wait()
		c.WantCondition(target, "Ready=True")

		edited := apply(c, "lan", "b.example")
		if got := edited.Status.Conditions[0].ObservedGeneration; got == edited.Generation {
			t.Errorf("a report on the earlier spec was written for generation %d", got)
		}

		c.Intercept(nil)
		parttest.Advance(time.Minute)
		c.WantCondition(slow, "Ready=True")
	})
}

func TestAReportIsWrittenOnceOverOneVersion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, saves := parttest.New(t), 0
		// The store sees none of these writes, as when its watch lags.
		writer := &status.Writer{Save: func(context.Context, client.Object) error {
			saves++
			return nil
		}}
		statuses := status.NewBackground(writer, c.Env.Store, store.Whole[*v1alpha1.DNSTarget](store.Selection{Kind: store.DNSTargets}))
		c.Go(statuses.Run)
		statuses.Set(apply(c, "lan", "a.example"), ready(true, "Published"))
		synctest.Wait()
		statuses.Wake("lan")
		synctest.Wait()
		if saves != 1 {
			t.Errorf("%d writes", saves)
		}
	})
}
