package operator_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr/funcr"
	coordinationv1 "k8s.io/api/coordination/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/operator"
	"github.com/portico-k8s/portico/internal/reconcile/background"
	"github.com/portico-k8s/portico/test/fixtures/apiserver"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// replica is one running operator.
type replica struct {
	stop  func()
	ended chan error
	clock parttest.Clock

	mutex sync.Mutex
	log   strings.Builder
}

func startReplica(t *testing.T, parts []string, run func(context.Context, operator.Options) error) *replica {
	r := &replica{ended: make(chan error, 1)}
	log := funcr.New(func(_, line string) {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.log.WriteString(line + "\n")
	}, funcr.Options{})
	options := operator.Options{Parts: parts, Namespace: apiserver.Namespace, LeaderElect: true, Resync: time.Minute, Log: log, Out: io.Discard}
	options.Now = r.clock.Now
	r.stop = background.Go(t.Context(), func(ctx context.Context) { r.ended <- run(ctx, options) })
	t.Cleanup(r.stop)
	synctest.Wait()
	return r
}

func onCluster(t *testing.T, c *parttest.Cluster, parts ...string) *replica {
	cluster, err := kube.Connect(c.Config(), apiserver.Namespace)
	program.Must(t, err)
	return startReplica(t, parts, func(ctx context.Context, options operator.Options) error {
		return operator.RunCluster(ctx, options, cluster)
	})
}

func (r *replica) logged(text string) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return strings.Contains(r.log.String(), text)
}

// putRouter applies one whose Secret is missing, so that it gets a status with no call to a firewall.
func putRouter(c *parttest.Cluster, name string) *v1alpha1.Router {
	c.Apply(`{apiVersion: portico.dev/v1alpha1, kind: Router, metadata: {name: ` + name + `}, spec: {pfsense: {url: "https://fw", secretRef: {name: fw}}}}`)
	parttest.Advance(3 * time.Second)
	return &v1alpha1.Router{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

func TestARouterGetsAStatusFromEitherPart(t *testing.T) {
	for _, parts := range []string{"dns", "router", "dns,router"} {
		t.Run(parts, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := parttest.New(t)
				onCluster(t, c, strings.Split(parts, ",")...)
				c.WantCondition(putRouter(c, "fw"), "Ready=False/InvalidSecret")
				if writes := c.Writes("routers"); len(writes) != 1 {
					t.Errorf("the writes are %v", writes)
				}
			})
		})
	}
}

func TestOnlyTheLeaderWritesAndItHandsOverAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := parttest.New(t)
		first, second := onCluster(t, c, "router"), onCluster(t, c, "router")
		putRouter(c, "one")
		if !first.logged(`"name"="one"`) || second.logged(`"name"="one"`) {
			t.Error("the first replica is not the only one at work")
		}
		first.stop()
		program.Must(t, <-first.ended)
		c.WantCondition(putRouter(c, "two"), "Ready=False")
	})
}

func TestAReplicaThatOnlyAnswersNeverWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := parttest.New(t)
		cluster, err := kube.Connect(c.Config(), apiserver.Namespace)
		program.Must(t, err)
		startReplica(t, []string{"dns"}, func(ctx context.Context, options operator.Options) error {
			options.AnswerOnly = true
			return operator.RunCluster(ctx, options, cluster)
		})
		putRouter(c, "fw")
		if writes := append(c.Writes("leases"), c.Writes("routers")...); len(writes) > 0 {
			t.Errorf("the writes are %v", writes)
		}
	})
}

func TestALeaderThatCannotRenewStopsBeforeItsLeaseExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := parttest.New(t)
		leader := onCluster(t, c, "router")
		c.Intercept(func(ctx context.Context, request apiserver.Request) error {
			if request.Resource == "leases" {
				<-ctx.Done()
			}
			return ctx.Err()
		})
		err := <-leader.ended
		lease := parttest.Get(c, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: apiserver.Namespace, Name: "portico"}})
		expiry := lease.Spec.RenewTime.Add(time.Duration(*lease.Spec.LeaseDurationSeconds) * time.Second)
		if err == nil || errors.Is(err, context.Canceled) || !time.Now().Before(expiry) {
			t.Errorf("it ended with %v, %s before the expiry", err, time.Until(expiry))
		}
	})
}

func TestAllPartsTogetherWatchEachKindOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := parttest.New(t)
		c.Apply(`---
{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: lan}, spec: {owner: a, domains: [a.example], builtin: {}}}
---
{apiVersion: portico.dev/v1alpha1, kind: IngressController, metadata: {name: public}, spec: {namespace: ingress}}
---
{apiVersion: portico.dev/v1alpha1, kind: ExposurePolicy, metadata: {name: all}, spec: {externalIPs: {}}}
---
{apiVersion: portico.dev/v1alpha1, kind: Router, metadata: {name: fw}, spec: {owner: a, pfsense: {url: "https://fw", secretRef: {name: fw}},
  haproxy: {trustedNamespaces: [a], declared: {}, ingresses: {frontends: [lan], backend: web}}}}`)
		onCluster(t, c, operator.PartNames()...)
		parttest.Advance(5 * time.Second)
		for _, resource := range []string{"services", "ingresses", "nodes", "secrets", "dnstargets", "routers", "ingresscontrollers"} {
			if watches := c.Watches(resource); watches != 1 {
				t.Errorf("%s have %d watches", resource, watches)
			}
		}
	})
}

func TestAPartThatCannotReadItsKindSaysSoAndStopsNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := parttest.New(t)
		c.Forbid("exposurepolicies")
		c.UninstallCRD("clusterdnses.portico.dev")
		running := onCluster(t, c, operator.PartNames()...)
		c.WantCondition(putRouter(c, "fw"), "Ready=False/InvalidSecret")
		if !running.logged("cannot list exposurepolicies") || !running.logged("lacks Portico's CRDs") {
			t.Error("the log lacks a cause")
		}
	})
}

// withDNSAndIngress runs both parts, which share the watch of IngressControllers.
func withDNSAndIngress(t *testing.T, c *parttest.Cluster) {
	c.Apply(`{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: lan}, spec: {owner: a, domains: [a.example], builtin: {}}}`)
	onCluster(t, c, "dns", "ingress")
	parttest.Advance(5 * time.Second)
}

func putIngressController(c *parttest.Cluster, name, policy string) *v1alpha1.IngressController {
	c.Apply(`{apiVersion: portico.dev/v1alpha1, kind: IngressController, metadata: {name: ` + name + `},
  spec: {namespace: ingress, deletionPolicy: ` + policy + `}}`)
	parttest.Advance(15 * time.Second)
	return &v1alpha1.IngressController{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

func TestIngressControllersAreFinalizedWhileTheirCRDIsDeleted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := parttest.New(t)
		withDNSAndIngress(t, c)
		guarded := putIngressController(c, "public", "Delete")
		putIngressController(c, "retained", "Retain")
		c.Intercept(func(_ context.Context, request apiserver.Request) error {
			if request.Verb == "delete" { // The one with no finalizer goes first.
				time.Sleep(time.Second)
			}
			return nil
		})
		c.UninstallCRD("ingresscontrollers.portico.dev")
		parttest.Advance(10 * time.Minute)
		if c.Exists(&apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "ingresscontrollers.portico.dev"}}) {
			t.Errorf("the CRD still waits for %v", parttest.Get(c, guarded).Finalizers)
		}
	})
}

func TestARightThatOnlyDNSNeedsDoesNotStopTheIngressPart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := parttest.New(t)
		c.Intercept(func(_ context.Context, request apiserver.Request) error {
			if request.Name == "ingresscontrollers.portico.dev" {
				return apierrors.NewForbidden(schema.GroupResource{Resource: request.Resource}, request.Name, errors.New("no"))
			}
			return nil
		})
		withDNSAndIngress(t, c)
		c.WantCondition(putIngressController(c, "public", "Delete"), "Ready=False")
		c.WantCondition(&v1alpha1.DNSTarget{ObjectMeta: metav1.ObjectMeta{Name: "lan"}}, "SourcesReadable=False", "whether the CRD is being deleted")
	})
}
