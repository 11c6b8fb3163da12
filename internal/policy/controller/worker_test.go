package controller_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/internal/policy/controller"
	"github.com/portico-k8s/portico/test/fixtures/apiserver"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const (
	suffix      = ".exposure.portico.dev"
	externalIPs = "externalIPs: {allow: [192.0.2.0/24]}"
)

func service(name, externalIP string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {externalIPs: [%s]}}\n---\n", name, externalIP)
}

func bindingOfA() *admissionv1.ValidatingAdmissionPolicyBinding {
	return &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: metav1.ObjectMeta{Name: "external-ips.a" + suffix}}
}

func (c *cluster) wantMetrics(want ...string) {
	c.Helper()
	registry := prometheus.NewRegistry()
	registry.MustRegister(controller.Collectors()...)
	families, err := registry.Gather()
	program.Must(c, err)
	var got []string
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			got = append(got, fmt.Sprint(strings.TrimPrefix(family.GetName(), "portico_policy_"), " ", metric.GetGauge().GetValue()))
		}
	}
	if !slices.Equal(got, want) {
		c.Errorf("the metrics are %q, want %q", got, want)
	}
}

func TestFirstSyncAndThenNoWrite(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Apply(policy("a", externalIPs) + service("good", "192.0.2.1") + service("bad", "198.51.100.1"))
		stop := c.start()
		c.wantAdmission("external-ips.a")
		c.WantCondition(named("a"), "Ready=True/Enforced")
		c.WantCondition(named("a"), "Compliant=False/Violations", ": 1;")
		c.wantMetrics("audit_complete 1", "ready 1", "violations 1")

		before := len(c.Writes())
		parttest.Advance(time.Hour)
		if more := c.Writes()[before:]; len(more) > 0 {
			c.Fatalf("at rest it wrote %+v", more)
		}
		stop()
		c.start()
		if more := c.Writes()[before:]; slices.ContainsFunc(more, func(write apiserver.Request) bool { return !write.DryRun }) {
			c.Fatalf("after a restart it sent more than probes: %+v", more)
		}
	})
}

func TestAKindIsWatchedOnceAndOnlyWhileAPolicyNeedsIt(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.start()
		want := func(watches int) {
			c.Helper()
			if services, pods := c.Watches("services"), c.Watches("pods"); services != watches || pods != 0 {
				c.Fatalf("Services have %d watches and Pods %d, want %d and 0", services, pods, watches)
			}
		}
		want(0)
		c.apply(policy("a", externalIPs) + policy("b", externalIPs))
		want(1)
		c.Delete(named("a"))
		c.apply(policy("b", "protectedNamespaces: [shop]"))
		want(0)
		c.wantAdmission("namespaces.b")
	})
}

func TestABurstOfChangesCostsOneAudit(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Apply(policy("a", externalIPs))
		c.start()
		before := len(c.Writes())
		for i := range 20 {
			c.Apply(service(fmt.Sprint("bad-", i), "198.51.100.1"))
			parttest.Advance(10 * time.Millisecond)
		}
		parttest.Advance(settle)
		c.WantCondition(named("a"), "Compliant=False/Violations", ": 20;")
		if more := c.Writes()[before:]; len(more) != 1 {
			c.Errorf("want one write of the status and no probe, got %+v", more)
		}
	})
}

func TestDriftIsRepaired(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Apply(policy("a", externalIPs))
		c.start()
		c.Delete(bindingOfA())
		parttest.Advance(0)
		c.wantAdmission("external-ips.a")
		if !slices.ContainsFunc(c.Events("a"), func(event string) bool { return strings.HasPrefix(event, "Warning Restored") }) {
			c.Errorf("the Events are %q", c.Events("a"))
		}
	})
}

// The second deletion leaves the admission objects just as the worker saw them before its repair.
func TestARepairThatIsUndoneAtOnceIsRepeated(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Apply(policy("a", externalIPs))
		c.start()
		var again sync.Once
		c.Intercept(func(_ context.Context, request apiserver.Request) error {
			if request.DryRun {
				again.Do(func() { c.Delete(bindingOfA()) })
			}
			return nil
		})
		c.Delete(bindingOfA())
		parttest.Advance(15 * time.Second)
		c.wantAdmission("external-ips.a")
	})
}

func TestAdmissionObjectsThatCannotBeWatchedArePolled(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Intercept(func(_ context.Context, request apiserver.Request) error {
			if request.Verb == "watch" && request.Resource == "validatingadmissionpolicybindings" {
				return fmt.Errorf("no watch of %s", request.Resource)
			}
			return nil
		})
		c.Apply(policy("a", externalIPs))
		c.start()
		c.Delete(bindingOfA())
		parttest.Advance(15 * time.Second)
		c.wantAdmission("external-ips.a")
	})
}

func TestReadyWaitsForTheAPIServersAnswer(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.pluginOff.Store(true)
		c.Apply(policy("a", externalIPs))
		c.start()
		parttest.Advance(10 * time.Second)
		c.WantCondition(named("a"), "Ready=False/NotEnforced", "turn its admission plugin")
		c.pluginOff.Store(false)
		parttest.Advance(15 * time.Second)
		c.WantCondition(named("a"), "Ready=True/Enforced")
	})
}

func TestAHungCallDelaysNoOtherPolicy(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Intercept(func(ctx context.Context, request apiserver.Request) error {
			if request.Name == "external-ips.a"+suffix {
				<-ctx.Done()
				return ctx.Err()
			}
			return nil
		})
		c.Apply(policy("a", externalIPs))
		c.start()
		c.apply(policy("b", externalIPs))
		c.wantAdmission("external-ips.b")
		c.WantCondition(named("b"), "Ready=True/Enforced")
	})
}

func TestAKindThatCannotBeListedIsNotCompliant(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Apply(policy("a", externalIPs) + service("bad", "198.51.100.1"))
		c.start()
		c.Forbid("services")
		parttest.Advance(settle)
		c.WantCondition(named("a"), "Compliant=Unknown/NotChecked", "services", "grant")
		c.WantCondition(named("a"), "Ready=True/Enforced")
		c.wantMetrics("audit_complete 0", "ready 1")

		c.Delete(&corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "bad"}})
		c.Allow("services")
		parttest.Advance(15 * time.Second)
		c.WantCondition(named("a"), "Compliant=True/NoViolations")
	})
}

func TestADeletedPolicyTakesItsObjectsAlong(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Apply(policy("a", externalIPs) + policy("b", externalIPs))
		stop := c.start()
		c.Delete(named("a"))
		parttest.Advance(settle)
		c.wantAdmission("external-ips.b")
		c.wantMetrics("audit_complete 1", "ready 1", "violations 0")

		stop()
		c.Delete(named("b"))
		c.start()
		c.wantAdmission()
	})
}

func TestProtectionStaysUntilALiveReadShowsThePolicyGone(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Apply(policy("a", externalIPs))
		stop := c.start()
		stop()
		c.Forbid("exposurepolicies")
		c.start()
		parttest.Advance(time.Minute)
		c.wantAdmission("external-ips.a")

		c.Allow("exposurepolicies")
		parttest.Advance(time.Minute)
		c.Intercept(func(_ context.Context, request apiserver.Request) error {
			if request.Verb == "get" && request.Resource == "exposurepolicies" {
				return fmt.Errorf("no get of %s", request.Name)
			}
			return nil
		})
		c.Delete(named("a"))
		parttest.Advance(time.Minute)
		c.wantAdmission("external-ips.a")

		c.Intercept(nil)
		parttest.Advance(time.Minute)
		c.wantAdmission()
	})
}

func TestAnInvalidSpecLeavesWhatWasEnforced(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Apply(policy("a", externalIPs))
		c.start()
		c.apply(policy("a", `limitSecretReferences: {namespaceSelector: {matchExpressions: [{key: team, operator: In}]}}`))
		c.WantCondition(named("a"), "Ready=False/InvalidSpec", "namespaceSelector")
		c.wantAdmission("external-ips.a")
	})
}

func TestNoNamespaceCrowdsOthersOutOfTheStatus(t *testing.T) {
	inCluster(t, func(c *cluster) {
		manifests := policy("a", externalIPs) + service("quiet, namespace: zoo", "198.51.100.1")
		for i := range 60 {
			manifests += service(fmt.Sprint("bad-", i), "198.51.100.1")
		}
		c.Apply(manifests)
		c.start()
		if listed := parttest.Get(c.Cluster, named("a")).Status.Violations; len(listed) != 50 || listed[49].Object != "Service/zoo/quiet" {
			c.Errorf("the violations are %+v", listed)
		}
	})
}
