package controller_test

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portico-k8s/portico/test/fixtures/apiserver"
	"github.com/portico-k8s/portico/test/fixtures/opnsense"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
)

// aboutToRemove has watched the deletion of a, b and c, and will remove their names in a millisecond. Its watches have fallen behind.
func aboutToRemove(t *testing.T) *rig {
	r := start(t, "lan")
	r.putTarget("lan", "deletionLimit: 0")
	r.putIngresses("a", "b", "c", "d")
	r.wantHosts(settled, "lan", "a b c d")
	for _, name := range []string{"a", "b", "c"} {
		r.Delete(ingress(name))
	}
	r.wantHosts(30*time.Second-time.Millisecond, "lan", "a b c d")
	r.Freeze("ingresses")
	r.Freeze("dnstargets")
	return r
}

func TestAfterAPauseOnlyWhatIsStillGoneIsRemovedAndNotHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := aboutToRemove(t)
		r.putIngresses("a", "b")
		r.Suspend(22 * time.Second)
		r.wantHosts(2*time.Second, "lan", "a b d")
		r.wantHosts(time.Minute, "lan", "a b d")
		r.WantCondition(target("lan"), "Ready=True/Published")
	})
}

func TestADryRunThatWasSetDuringAPauseCounts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := aboutToRemove(t)
		r.putTarget("lan", "deletionLimit: 0, dryRun: true")
		r.Suspend(22 * time.Second)
		r.wantHosts(time.Minute, "lan", "a b c d")
	})
}

func TestAfterAPauseNothingIsRemovedUntilTheSourceIsRead(t *testing.T) {
	for name, list := range map[string]func(context.Context) error{
		"fails": func(context.Context) error { return errors.New("no route") },
		"hangs": func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := aboutToRemove(t)
				r.Intercept(func(ctx context.Context, request apiserver.Request) error {
					if request.Resource == "ingresses" {
						return list(ctx)
					}
					return nil
				})
				r.Suspend(22 * time.Second)
				r.wantHosts(20*time.Second, "lan", "a b c d")
				r.WantCondition(target("lan"), "Ready=False/SourcesUnknown")
				r.Intercept(nil)
				r.wantHosts(2*time.Minute, "lan", "d")
			})
		})
	}
}

func TestAPauseStopsTheRestOfABatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := aboutToRemove(t)
		r.Suspend(0)
		r.Intercept(func(_ context.Context, request apiserver.Request) error {
			if request.Resource == "ingresses" { // So no name that went can be back before the first look.
				time.Sleep(2 * time.Second)
			}
			return nil
		})
		oneByOne := opnsense.Answer(http.StatusOK, `{"result":"not found"}`) // As from a release that takes no list of rows.
		r.firewalls["lan"].Inject("del_host_override", oneByOne, opnsense.Meanwhile(func() {
			r.putIngresses("b", "c")
			r.Suspend(22 * time.Second)
		}))
		r.wantHosts(time.Second, "lan", "b c d")
		r.wantHosts(settled, "lan", "b c d")
		r.wantAddress("a", "")
		r.WantCondition(target("lan"), "Ready=True/Published")
	})
}

func TestAfterAPauseTheBackendIsReadAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "lan")
		r.putTarget("lan", "")
		r.putIngresses("a")
		parttest.Advance(settled)
		firewall := r.firewalls["lan"]
		firewall.RemoveHost(firewall.Rows()[0]["uuid"])
		firewall.Apply()
		r.Suspend(time.Hour)
		r.wantHosts(settled, "lan", "a")
	})
}
