package controller_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portico-k8s/portico/test/fixtures/apiserver"
	"github.com/portico-k8s/portico/test/fixtures/opnsense"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
)

func TestTheLifeOfAName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "lan")
		r.putTarget("lan", "")
		r.putIngresses("web")
		r.wantHosts(settled, "lan", "web")
		r.wantAddress("web", "192.0.2.1")
		r.WantCondition(target("lan"), "Ready=True/Published")
		if got := r.Events("web"); !slices.Equal(got, []string{"Normal Published: web.apps.example is A 192.0.2.1 on DNSTarget lan"}) {
			t.Errorf("the Events are %q", got)
		}

		firewall := r.firewalls["lan"]
		writes, counts := len(r.Writes()), firewall.Counts()
		parttest.Advance(20 * time.Minute)
		r.stop()
		r.run()
		parttest.Advance(time.Minute)
		if len(r.Writes()) != writes || firewall.Counts() != counts {
			t.Errorf("at rest it wrote %v, and %+v after %+v", r.Writes()[writes:], firewall.Counts(), counts)
		}

		firewall.RemoveHost(firewall.Rows()[0]["uuid"])
		firewall.Apply()
		r.wantHosts(parttest.Resync+settled, "lan", "web")

		r.Delete(ingress("web"))
		r.wantHosts(29*time.Second, "lan", "web")
		r.wantHosts(settled, "lan", "")
	})
}

func TestAHungBackendDelaysNoOtherTarget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, release := start(t, "hung", "lan"), make(chan struct{})
		defer close(release)
		r.putTarget("hung", "")
		r.putTarget("lan", "")
		parttest.Advance(settled)
		r.firewalls["hung"].Inject("reconfigure", func(http.ResponseWriter, *http.Request, http.Handler) { <-release })
		r.putIngresses("first")
		r.wantHosts(settled, "hung", "first")

		r.Delete(target("hung"))
		synctest.Wait()
		r.putIngresses("second")
		r.wantHosts(settled, "lan", "first second")
		r.putTarget("lan", "dryRun: true")
		synctest.Wait()
		r.putIngresses("third")
		r.wantHosts(settled, "lan", "first second")
		r.WantCondition(target("lan"), "Ready=True/DryRun")
	})
}

func TestDryRunStopsAWriteThatIsUnderWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "lan")
		r.putIngresses("a", "b") // More would share one call.
		r.firewalls["lan"].Inject("set_host_override", opnsense.Pass, opnsense.Meanwhile(func() {
			r.putTarget("lan", "dryRun: true")
			time.Sleep(time.Millisecond)
		}))
		r.putTarget("lan", "")
		r.wantHosts(time.Hour, "lan", "a")
		r.WantCondition(target("lan"), "Ready=True/DryRun")
	})
}

func TestAStatusWriteThatHangsDelaysNoName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "lan")
		r.Intercept(func(ctx context.Context, request apiserver.Request) error {
			if request.Subresource == "status" {
				<-ctx.Done()
			}
			return ctx.Err()
		})
		r.putTarget("lan", "")
		r.putIngresses("a")
		r.wantHosts(settled, "lan", "a")
		r.putIngresses("b")
		r.wantHosts(settled, "lan", "a b")
	})
}

func TestAFailedWriteIsReadBeforeItIsRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "lan")
		r.firewalls["lan"].Inject("set_host_override", opnsense.Pass, opnsense.LateReply)
		r.putTarget("lan", "")
		r.putIngresses("web")
		r.wantHosts(5*time.Minute, "lan", "web")
		r.wantAddress("web", "192.0.2.1")
		r.WantCondition(target("lan"), "Ready=True/Published")
	})
}

func TestUnknownIsNotEmptyAndAnUnseenLossIsHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "lan")
		r.putTarget("lan", "deletionLimit: 1")
		r.putIngresses("a", "b", "c")
		r.wantHosts(settled, "lan", "a b c")

		r.Forbid("ingresses")
		synctest.Wait()
		r.Delete(ingress("a"))
		r.Delete(ingress("b"))
		r.wantHosts(10*time.Minute, "lan", "a b c")
		r.WantCondition(target("lan"), "Ready=False/SourcesUnknown", "ingresses")

		r.Allow("ingresses")
		r.wantHosts(5*time.Minute, "lan", "a b c")
		r.stop()
		r.run()
		r.wantHosts(5*time.Minute, "lan", "a b c")
		r.WantCondition(target("lan"), "DeletionsHeld=True/ApprovalNeeded")
		r.approve("lan")
		r.wantHosts(time.Minute, "lan", "c")
	})
}

func TestADeletedTargetTakesItsRecordsOnlyIfAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "keeps", "removes")
		r.putTarget("keeps", "")
		r.putTarget("removes", "deletionPolicy: Delete")
		r.putIngresses("web")
		r.wantHosts(settled, "removes", "web")

		r.Forbid("customresourcedefinitions")
		r.Delete(target("keeps"))
		r.Delete(target("removes"))
		r.wantHosts(time.Minute, "removes", "web")
		r.WantCondition(target("removes"), "Ready=False/Deleting", "cannot tell whether the CRD is being deleted")

		r.Allow("customresourcedefinitions")
		r.wantHosts(time.Minute, "removes", "")
		r.wantHosts(0, "keeps", "web")
		if r.Exists(target("removes")) || r.Exists(target("keeps")) {
			t.Error("a target is still there")
		}
	})
}

func TestTheEventOfALastingProblemIsRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "lan")
		r.firewalls["lan"].AddHost("web.apps.example", "192.0.2.99", "by hand")
		r.firewalls["lan"].Apply()
		r.putTarget("lan", "")
		r.putIngresses("web")
		parttest.Advance(50 * time.Minute)
		if got := r.Events("web"); len(got) != 2 || got[0] != got[1] || !strings.HasPrefix(got[0], "Warning ") {
			t.Errorf("the Events are %q", got)
		}
		r.wantAddress("web", "192.0.2.99")
	})
}

func TestTheNameServerOfEveryBuiltinZoneIsReserved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		r.Apply(builtinTarget)
		r.Apply(`{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: inner},
  spec: {owner: other, domains: [inner.apps.example], builtin: {}, select: {kinds: [Node]}}}`)
		r.putIngresses("ns.inner")
		r.Apply(`{apiVersion: v1, kind: Service, metadata: {name: dns, namespace: portico-system, annotations: {portico.dev/hostname: ns.apps.example}},
  spec: {type: LoadBalancer}, status: {loadBalancer: {ingress: [{ip: 192.0.2.53}]}}}`)
		parttest.Advance(settled)
		status := parttest.Get(r.Cluster, target("lan")).Status
		if status.Names != 1 || len(status.Problems) != 1 || status.Problems[0].Reason != "Reserved" || status.Problems[0].Name != "ns.inner.apps.example" {
			t.Errorf("the status is %+v", status)
		}
	})
}
