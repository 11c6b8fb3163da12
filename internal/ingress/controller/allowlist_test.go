package controller_test

import (
	"context"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/apiserver"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func (c *cluster) editService(edit func(*corev1.Service)) {
	c.Helper()
	edited := parttest.Get(c.Cluster, service("a"))
	edit(edited)
	program.Must(c, c.Client.Update(c.Context(), edited))
}

func restrict(edited *corev1.Service) { edited.Spec.LoadBalancerSourceRanges = []string{office} }

// withSpec returns the IngressController "a" with other fields than its namespace.
func withSpec(fields string) string {
	return strings.Replace(ingressController("a"), "publish: {platform: MetalLB}", fields, 1)
}

func (c *cluster) prune() {
	c.Helper()
	c.Delete(named("a"))
	parttest.Advance(settle)
	if c.Exists(named("a")) {
		c.Fatal("the IngressController is still there")
	}
}

func TestAnAllowListOutlivesAPrune(t *testing.T) {
	const acl = "example.com/firewall-id"
	inCluster(t, func(c *cluster) {
		stop := c.startReady()
		stop()
		c.editService(func(edited *corev1.Service) {
			restrict(edited)
			edited.Annotations[acl] = "7"
		})
		c.Delete(named("a"))
		stop = c.start()
		if c.Exists(named("a")) || c.Exists(service("a")) {
			c.Fatal("the IngressController or its Service is still there")
		}
		stop()
		c.Apply(ingressController("a"))
		before := len(c.Writes("services"))
		c.start()
		c.wantRestricted()
		if writes := c.Writes("services")[before:]; len(writes) != 1 || parttest.Get(c.Cluster, service("a")).Annotations[acl] != "7" {
			c.Errorf("want one creation, with the annotation, and got %+v", writes)
		}
	})
}

func TestRangesThatWereSetAndDeletedWhileNoOperatorRanComeBack(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.startReady()()
		old := parttest.Get(c.Cluster, service("a")).UID
		c.editService(restrict)
		c.Delete(service("a"))
		c.start()
		c.wantRestricted()
		if parttest.Get(c.Cluster, service("a")).UID == old {
			c.Error("the deleted Service was not let go")
		}
	})
}

func TestARecordOfALaterVersionIsLeftAloneAndOpensNothing(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Apply(`{apiVersion: v1, kind: ConfigMap, data: {data.json: '{"version":2}'},
  metadata: {namespace: portico-system, name: portico-ranges-a, labels: {portico.dev/state: ranges}}}`)
		c.Apply(ingressController("a"))
		c.start()
		c.WantCondition(named("a"), "Degraded=True/CannotPublish", "portico-ranges-a", "later Portico")
		if c.Exists(service("a")) {
			c.Error("a Service was made")
		}
	})
}

func TestARetainedServiceIsReleasedAndThenLeftAlone(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Apply(withSpec("deletionPolicy: Retain, publish: {platform: MetalLB, allowedSourceRanges: [" + office + "]}"))
		c.start()
		// The IngressController goes after the worker has read it, and before it undoes the edit.
		var deleted bool
		c.Intercept(func(_ context.Context, request apiserver.Request) error {
			if request.Verb == "get" && request.Resource == "deployments" && !deleted {
				deleted = true
				c.Delete(named("a"))
			}
			return nil
		})
		c.editService(func(edited *corev1.Service) { edited.Spec.LoadBalancerSourceRanges = []string{"198.51.100.7/32"} })
		parttest.Advance(settle)
		left := parttest.Get(c.Cluster, service("a"))
		if c.Exists(named("a")) || len(left.Finalizers) > 0 || left.Spec.LoadBalancerSourceRanges[0] != "198.51.100.7/32" {
			c.Errorf("the Service has the finalizers %q and the ranges %q", left.Finalizers, left.Spec.LoadBalancerSourceRanges)
		}
	})
}

func TestAServiceWhoseIngressControllerWasForcedOutCanBeDeleted(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.startReady()()
		forced := parttest.Get(c.Cluster, named("a"))
		forced.Finalizers = nil
		program.Must(c, c.Client.Update(c.Context(), forced))
		c.Delete(forced)
		c.start()
		c.Delete(service("a"))
		parttest.Advance(3 * time.Minute)
		if c.Exists(service("a")) {
			c.Error("the Service still waits")
		}
	})
}

func TestDeletingTheCRDLeavesTheWayIn(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.startReady()
		c.UninstallCRD("ingresscontrollers.portico.dev")
		parttest.Advance(settle)
		if !c.Exists(deployment("a")) || len(parttest.Get(c.Cluster, service("a")).Finalizers) > 0 {
			c.Error("want the Deployment kept, and the Service without a finalizer")
		}
	})
}

func TestAnAdoptedClassIsNotDeleted(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Apply("{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: a}, spec: {controller: k8s.io/ingress-nginx}}")
		c.Apply(withSpec("adoptClass: true"))
		c.start()
		class := &networkingv1.IngressClass{ObjectMeta: metav1.ObjectMeta{Name: "a"}}
		if parttest.Get(c.Cluster, class.DeepCopy()).Labels[v1alpha1.IngressControllerLabel] != "a" {
			c.Fatal("the class was not adopted")
		}
		c.prune()
		if labels := parttest.Get(c.Cluster, class).Labels; len(labels) > 0 || c.Exists(service("a")) {
			c.Errorf("the class has the labels %v, or the Service is left", labels)
		}
	})
}

func TestAProvidersWarningOutlastsItsEvent(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Apply(withSpec("publish: {platform: OpenStack, scope: External, allowedSourceRanges: [" + office + "]}"))
		c.start()
		c.WantCondition(named("a"), "SourceRangesEnforced=Unknown")
		warning := &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{Namespace: namespace, Name: "ignored"},
			InvolvedObject: corev1.ObjectReference{UID: parttest.Get(c.Cluster, service("a")).UID},
			Type:           corev1.EventTypeWarning, Reason: "LoadBalancerSourceRangesIgnored",
		}
		program.Must(c, c.Client.Create(c.Context(), warning))
		c.provision("a", "192.0.2.80")
		c.Delete(warning)
		parttest.Advance(time.Hour)
		c.WantCondition(named("a"), "Ready=False/CannotPublish", "LoadBalancerSourceRangesIgnored")
		c.WantCondition(named("a"), "SourceRangesEnforced=False/IgnoredByProvider")
		c.WantCondition(named("a"), "Available=True")
		if claimed := parttest.Get(c.Cluster, named("a")).Status.AllowedSourceRanges; len(claimed) > 0 {
			c.Errorf("the status claims %q", claimed)
		}

		c.apply(withSpec("publish: {platform: OpenStack, scope: External, allowedSourceRanges: [0.0.0.0/0]}"))
		c.WantCondition(named("a"), "Ready=True")
	})
}

func TestTheScopeIsExternalUntilTheAddressIsGivenUp(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Apply(withSpec("publish: {platform: Azure, scope: External}"))
		c.start()
		c.provision("a", "192.0.2.80")
		c.apply(withSpec("publish: {platform: Azure, scope: Internal}"))
		c.WantCondition(named("a"), "Ready=False/AwaitingInternalAddress")
		c.WantCondition(named("a"), "ScopeEnforced=False")
		if scope := parttest.Get(c.Cluster, named("a")).Status.Scope; scope != v1alpha1.ScopeExternal {
			c.Errorf("the scope is %q", scope)
		}
		c.provision("a", "10.0.0.80")
		c.WantCondition(named("a"), "ScopeEnforced=True")
	})
}
