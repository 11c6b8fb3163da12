package operator_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/operator"
	"github.com/portico-k8s/portico/test/fixtures/apiserver"
	"github.com/portico-k8s/portico/test/fixtures/opnsense"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func storedLease(c *parttest.Cluster) *coordinationv1.Lease {
	return parttest.Get(c, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: apiserver.Namespace, Name: "portico"}})
}

func passLease(t *testing.T, c *parttest.Cluster, holder string) {
	lease := storedLease(c)
	lease.Spec.HolderIdentity = &holder
	program.Must(t, c.Client.Update(t.Context(), lease))
}

func (r *replica) wantLeaseLost(t *testing.T) {
	t.Helper()
	select {
	case err := <-r.ended:
		if err == nil || !strings.Contains(err.Error(), "leader election lost") {
			t.Errorf("it ended with %v", err)
		}
	case <-time.After(time.Minute):
		t.Fatal("it still runs")
	}
}

func TestAWriteWaitsWhileTheLastRenewalIsTooOld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := parttest.New(t)
		onCluster(t, c, "router")
		c.Intercept(func(_ context.Context, request apiserver.Request) error {
			if request.Resource == "leases" {
				return errors.New("no route")
			}
			return nil
		})
		parttest.Advance(7500 * time.Millisecond)
		c.Intercept(func(_ context.Context, request apiserver.Request) error {
			if request.Resource == "leases" {
				time.Sleep(500 * time.Millisecond)
			}
			return nil
		})
		parttest.Advance(600 * time.Millisecond)
		c.Apply(`{apiVersion: portico.dev/v1alpha1, kind: Router, metadata: {name: fw}, spec: {pfsense: {url: "https://fw", secretRef: {name: fw}}}}`)
		parttest.Advance(300 * time.Millisecond)
		if writes := c.Writes("routers", "events"); len(writes) > 0 {
			t.Errorf("before the renewal it wrote %v", writes)
		}
		parttest.Advance(200 * time.Millisecond)
		if writes := c.Writes("routers"); len(writes) != 1 {
			t.Errorf("after the renewal it wrote %v", writes)
		}
	})
}

// lateReply passes on the first renewal of the Lease, and fails it after 3 seconds. It serves the repeat, and no later one.
type lateReply struct {
	http.RoundTripper

	renewals atomic.Int32
}

func (l *lateReply) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method != http.MethodPut || !strings.Contains(r.URL.Path, "/leases/") {
		return l.RoundTripper.RoundTrip(r)
	}
	switch l.renewals.Add(1) {
	case 1:
		if response, err := l.RoundTripper.RoundTrip(r); err == nil {
			_ = response.Body.Close() // It is in memory.
		}
		time.Sleep(3 * time.Second)
	case 2:
		return l.RoundTripper.RoundTrip(r)
	}
	return nil, errors.New("no route")
}

func TestARepeatedRenewalCountsFromItsFirstSending(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := parttest.New(t)
		config := c.Config()
		config.Transport = &lateReply{RoundTripper: config.Transport}
		cluster, err := kube.Connect(config, apiserver.Namespace)
		program.Must(t, err)
		startReplica(t, []string{"router"}, func(ctx context.Context, options operator.Options) error {
			return operator.RunCluster(ctx, options, cluster)
		})
		parttest.Advance(8500 * time.Millisecond)
		putRouter(c, "fw")
		if writes := c.Writes("routers", "events"); len(writes) > 0 {
			t.Errorf("over 8 seconds after the Lease last changed, it wrote %v", writes)
		}
	})
}

func TestASuspendedLeaderThatWasReplacedWritesNothingAndEnds(t *testing.T) {
	for name, holder := range map[string]string{"by one that leads": "other", "by one that has stepped down": ""} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := parttest.New(t)
				c.Apply(`{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: lan}, spec: {owner: a, domains: [a.example], builtin: {}}}`)
				leader := onCluster(t, c, operator.PartNames()...)
				parttest.Advance(5500 * time.Millisecond)
				before, woke := len(c.Writes()), time.Now()
				leader.clock.Suspend(22 * time.Second)
				passLease(t, c, holder)
				c.Apply(`---
{apiVersion: portico.dev/v1alpha1, kind: IngressController, metadata: {name: public}, spec: {namespace: ingress}}
---
{apiVersion: portico.dev/v1alpha1, kind: ExposurePolicy, metadata: {name: all}, spec: {externalIPs: {}}}
---
{apiVersion: portico.dev/v1alpha1, kind: Router, metadata: {name: fw}, spec: {pfsense: {url: "https://fw", secretRef: {name: fw}}}}`)
				leader.wantLeaseLost(t)
				if writes := c.Writes()[before:]; len(writes) != 1 || writes[0].Resource != "leases" || time.Since(woke) > time.Second {
					t.Errorf("in %s it wrote %v, want one renewal that fails", time.Since(woke), writes)
				}
			})
		})
	}
}

// restartingUnbound returns once a leader has saved a name, and has asked for a reconfigure that takes 3 seconds.
func restartingUnbound(t *testing.T, c *parttest.Cluster, firewall *opnsense.Firewall) *replica {
	asked := make(chan struct{})
	firewall.Inject("service/reconfigure", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		close(asked)
		time.Sleep(3 * time.Second)
		next.ServeHTTP(w, r)
	})
	c.Apply(fmt.Sprintf(`---
{apiVersion: portico.dev/v1alpha1, kind: Router, metadata: {name: fw}, spec: {opnsense: {url: %q, secretRef: {name: fw}}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: fw, namespace: portico-system}, data: {apiKey: %s, apiSecret: %s}}
---
{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: lan}, spec: {owner: home, domains: [apps.example], router: {name: fw}}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web}, spec: {rules: [{host: web.apps.example}]},
  status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}}`, firewall.URL, encoded(firewall.Key), encoded(firewall.Secret)))
	leader := withFirewall(t, c, firewall)
	<-asked
	return leader
}

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func withFirewall(t *testing.T, c *parttest.Cluster, firewall *opnsense.Firewall) *replica {
	cluster, err := kube.Connect(c.Config(), apiserver.Namespace)
	program.Must(t, err)
	return startReplica(t, []string{"dns"}, func(ctx context.Context, options operator.Options) error {
		options.Transport = firewall.Transport
		return operator.RunCluster(ctx, options, cluster)
	})
}

// unstartable is a firewall whose Unbound does not start with a name below apps.example.
func unstartable(t *testing.T) *opnsense.Firewall {
	firewall := opnsense.StartInProcess(t, opnsense.Current, opnsense.Unbound)
	firewall.Configure(opnsense.Settings{Custom: []string{`local-zone: "apps.example" redirect`}})
	return firewall
}

func TestALeaderThatStepsDownRollsBackAndThenReleasesItsLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, firewall := parttest.New(t), unstartable(t)
		leader := restartingUnbound(t, c, firewall)
		leader.stop()
		program.Must(t, <-leader.ended)
		if rows, holder := firewall.Rows(), *storedLease(c).Spec.HolderIdentity; len(rows) > 0 || holder != "" {
			t.Errorf("it left the rows %v, and the Lease with %q", rows, holder)
		}
	})
}

func TestALeaderThatLostItsLeaseRollsNothingBackAndTheNextRepairs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, firewall := parttest.New(t), unstartable(t)
		leader := restartingUnbound(t, c, firewall)
		passLease(t, c, "other")
		leader.wantLeaseLost(t)
		if rows, counts := firewall.Rows(), firewall.Counts(); len(rows) != 2 || counts.Reconfigures != 1 {
			t.Fatalf("it made %d reconfigures and left %v, want one, and the name beside the pending row", counts.Reconfigures, rows)
		}

		firewall.Configure(opnsense.Settings{})
		withFirewall(t, c, firewall)
		parttest.Advance(time.Minute)
		if got, err := firewall.Lookup("web.apps.example", "A"); err != nil || len(got) != 1 || len(firewall.Rows()) != 1 {
			t.Errorf("the name is %v, %v, and the rows are %v", got, err, firewall.Rows())
		}
	})
}

func TestAfterAPauseTheFilesAreReadBeforeANameIsRemoved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := onFiles(t, "a", "b")
		f.wantHosts(5*time.Second, "a b")
		f.write("", "a")
		parttest.Advance(20 * time.Second)
		f.clock.Suspend(22 * time.Second)
		// The file does not stand still until well after the removal is due.
		for i := range 50 {
			f.write(fmt.Sprintf("deleteAfter: 30s%s", strings.Repeat(" ", i)), "a", "b")
			f.wantHosts(400*time.Millisecond, "a b")
		}
		f.write("", "a", "b", "c")
		f.wantHosts(time.Minute, "a b c")
	})
}
