package controller_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/internal/ingress/plan"
	"github.com/portico-k8s/portico/test/fixtures/apiserver"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestFirstSyncAndThenNoWrite(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Apply(ingress("shop", "a", ""))
		stop := c.startReady()
		c.wantAddresses("shop", "192.0.2.80")
		before := len(c.Writes())
		parttest.Advance(time.Hour)
		stop()
		c.start()
		if more := c.Writes()[before:]; len(more) > 0 {
			c.Errorf("at rest and after a restart it wrote %+v", more)
		}
	})
}

func TestAKindIsWatchedOnceAndOnlyWhileThereIsAnIngressController(t *testing.T) {
	inCluster(t, func(c *cluster) {
		want := func(watches int) {
			c.Helper()
			for _, resource := range []string{"services", "deployments", "pods", "configmaps", "clusterroles", "ingresses"} {
				if got := c.Watches(resource); got != watches {
					c.Errorf("%s have %d watches, want %d", resource, got, watches)
				}
			}
		}
		c.start()
		want(0)
		c.apply(ingressController("a") + ingressController("b"))
		want(1)
		c.Delete(named("a"))
		c.Delete(named("b"))
		parttest.Advance(settle)
		want(0)
	})
}

func TestWithoutItsImageTheOperatorKeepsThePodsThatWork(t *testing.T) {
	inCluster(t, func(c *cluster) {
		stop := c.startReady()
		c.apply(strings.Replace(ingressController("a"), "spec: {", "spec: {nginxCompatibility: true, ", 1))
		wantContainers := func(want int) {
			c.Helper()
			if containers := parttest.Get(c.Cluster, deployment("a")).Spec.Template.Spec.Containers; len(containers) != want {
				c.Errorf("the pods have %d containers, want %d", len(containers), want)
			}
		}
		wantContainers(1)
		c.WantCondition(named("a"), "Ready=False/OperatorImageUnknown", "--image")
		stop()
		c.Env.Image = "example.test/portico:1"
		defer c.start()()
		wantContainers(2)
	})
}

func TestDriftIsRepairedAndWakesNoOtherWorker(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Apply(ingressController("b"))
		c.startReady()
		c.provision("b", "192.0.2.81")
		before := len(c.Requests())
		c.Delete(deployment("a"))
		parttest.Advance(0)
		if !c.Exists(deployment("a")) {
			c.Error("the Deployment is not made again")
		}
		if slices.ContainsFunc(c.Requests()[before:], func(request apiserver.Request) bool { return request.Name == "b" }) {
			c.Error("the other IngressController was read")
		}
	})
}

func TestAHungCallDelaysNoOtherIngressController(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.hang(func(request apiserver.Request) bool { return request.Name == service("stuck").Name })
		c.Apply(ingressController("stuck"))
		c.startReady()
	})
}

func TestAKindWhoseListHangsHoldsNothingUp(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.hang(func(request apiserver.Request) bool {
			return request.Verb == "list" && request.Resource == "poddisruptionbudgets"
		})
		c.startReady()
	})
}

func TestAnObjectThatCannotBeReadIsNotTakenForMissing(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.startReady()
		before := len(c.Writes("services", "deployments"))
		c.Forbid("services")
		parttest.Advance(3 * time.Minute)
		c.WantCondition(named("a"), "Ready=False/ReadFailed", "Services")
		if addresses := parttest.Get(c.Cluster, named("a")).Status.Addresses; len(addresses) != 1 {
			c.Errorf("the addresses in the status are %q", addresses)
		}
		c.Allow("services")
		parttest.Advance(15 * time.Second)
		c.WantCondition(named("a"), "Ready=True")
		if more := c.Writes("services", "deployments")[before:]; len(more) > 0 {
			c.Errorf("it wrote %+v", more)
		}
	})
}

func TestDeletionCleansUpBeforeTheFinalizerGoes(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Apply(ingress("shop", "a", ""))
		c.startReady()
		release := c.hang(func(request apiserver.Request) bool {
			return request.Verb == "delete" && request.Resource == "deployments"
		})
		c.Delete(named("a"))
		parttest.Advance(settle)
		if !c.Exists(named("a")) {
			c.Fatal("the IngressController went before its Deployment")
		}
		release()
		parttest.Advance(settle)
		if c.Exists(named("a")) || c.Exists(service("a")) || c.Exists(deployment("a")) {
			c.Error("the IngressController, its Service or its Deployment is left")
		}
		c.wantAddresses("shop")
	})
}

func TestWithdrawnAddressesStayAwayWhileTheWatchLags(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Apply(ingress("shop", "a", ""))
		c.startReady()
		c.hang(func(request apiserver.Request) bool {
			return request.Verb == "watch" && request.Resource == "ingresscontrollers"
		})
		parttest.Advance(45 * time.Second)
		c.Delete(named("a"))
		c.Delete(deployment("a")) // This wakes the worker.
		parttest.Advance(settle)
		if c.Exists(named("a")) {
			c.Fatal("the IngressController is still there")
		}
		c.wantAddresses("shop")
	})
}

func TestTheAPIServersOwnWarningIsNotTheLoadBalancers(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Apply(ingressController("a"))
		c.start()
		warn := func(name, reporter, reason string) {
			program.Must(c, c.Client.Create(c.Context(), &corev1.Event{
				ObjectMeta:     metav1.ObjectMeta{Namespace: namespace, Name: name},
				InvolvedObject: corev1.ObjectReference{UID: parttest.Get(c.Cluster, service("a")).UID},
				Type:           corev1.EventTypeWarning, ReportingController: reporter, Reason: reason,
			}))
			parttest.Advance(time.Minute)
		}
		warn("repair", "ipallocator-repair-controller", "ClusterIPNotAllocated")
		c.WantCondition(named("a"), "Degraded=False")
		warn("provider", "service-controller", "SyncLoadBalancerFailed")
		c.WantCondition(named("a"), "Degraded=True/LoadBalancerFailed", "SyncLoadBalancerFailed")
	})
}

func TestACleanUpThatIsRefusedIsGivenUpInTheEnd(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.startReady()
		c.Forbid("deployments")
		c.Delete(named("a"))
		parttest.Advance(plan.DeletionTimeout - time.Second)
		if !c.Exists(named("a")) {
			c.Fatal("the IngressController went before the timeout")
		}
		parttest.Advance(15 * time.Second)
		if c.Exists(named("a")) || c.countEvents("a", "Warning CleanUpFailed") != 1 {
			c.Errorf("want it gone with one warning, and the Events are %q", c.Events("a"))
		}
	})
}

func TestAnIngressThatHangsDelaysNoOtherForLong(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Apply(ingress("foreign", "other", "") + ingress("stuck", "a", ""))
		for i := range 8 {
			c.Apply(ingress(fmt.Sprint("shop-", i), "a", ""))
		}
		release := c.hang(func(request apiserver.Request) bool { return request.Name == "stuck" })
		c.startReady()
		for i := range 8 {
			c.wantAddresses(fmt.Sprint("shop-", i), "192.0.2.80")
		}
		c.Apply(ingress("later", "a", ""))
		parttest.Advance(10 * time.Second)
		c.wantAddresses("later", "192.0.2.80")
		c.wantAddresses("stuck")

		release()
		parttest.Advance(10 * time.Second)
		c.wantAddresses("stuck", "192.0.2.80")
		c.wantAddresses("foreign")
	})
}

func (c *cluster) wantSidecar(want bool) {
	c.Helper()
	if containers := parttest.Get(c.Cluster, deployment("a")).Spec.Template.Spec.Containers; (len(containers) == 2) != want {
		c.Fatalf("the pods have %d containers", len(containers))
	}
}

const allowList = "nginx.ingress.kubernetes.io/whitelist-source-range: 192.0.2.0/24"

func TestAGuardThatGotPastAdmissionIsClosed(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Env.Image = "example.test/portico:1"
		c.startReady()
		c.apply(ingress("foreign", "b", allowList))
		c.wantSidecar(false)
		c.apply(ingress("admin", "a", allowList))
		c.wantSidecar(true)
		c.apply(ingress("admin", "a", ""))
		parttest.Advance(3 * time.Minute)
		c.wantSidecar(true)
	})
}

func TestThePodsAreToldWhoHadAPathBeforeAnotherNamespaceAskedForIt(t *testing.T) {
	inCluster(t, func(c *cluster) {
		put := func(namespace, host string) {
			c.apply(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web, namespace: ` + namespace + `}, spec: {ingressClassName: a,
  rules: [{host: ` + host + `, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: app, port: {number: 80}}}}]}}]}}`)
		}
		c.Env.Image = "example.test/portico:1"
		stop := c.startReady()
		put("tenant", "tenant.example")
		put("shop", "shop.example")
		c.wantSidecar(false)
		put("tenant", "shop.example")
		c.wantSidecar(true)
		stop()
		defer c.start()()
		name := metav1.ObjectMeta{Namespace: deployment("a").Namespace, Name: "portico-a.traefik-paths"}
		if data := parttest.Get(c.Cluster, &corev1.ConfigMap{ObjectMeta: name}).Data; !strings.Contains(data["seen.json"], `{"shop.example/":"shop"}`) {
			c.Errorf("the ConfigMap holds %v", data)
		}
	})
}

func TestAnUpgradeSaysWhatItWillCloseADayBefore(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Env.Image = "example.test/portico:1"
		c.startReady()()
		c.Delete(&admissionv1.ValidatingAdmissionPolicy{ObjectMeta: metav1.ObjectMeta{Name: "portico-a.nginx-guards"}}) // Earlier releases made none.
		c.apply(ingress("admin", "a", allowList))
		stop := c.start()
		c.WantCondition(named("a"), "Degraded=True/ServedUnguarded", `["default/admin:whitelist-source-range"]`)
		for _, pause := range []time.Duration{23 * time.Hour, time.Hour} {
			stop()
			time.Sleep(pause)
			stop = c.start()
			c.wantSidecar(pause == time.Hour)
		}
		stop()
	})
}

func TestAnIgnoredAccessControlIsReportedOnce(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.startReady()
		c.apply(ingress("admin", "a", "nginx.ingress.kubernetes.io/whitelist-source-range: 192.0.2.0/24"))
		c.provision("a", "192.0.2.81")
		c.wantAddresses("admin", "192.0.2.81")
		if c.countEvents("admin", "Warning AccessControlIgnored") != 1 {
			c.Errorf("the Events are %q", c.Events("admin"))
		}
	})
}
