package controller_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/portico-k8s/portico/test/fixtures/apiserver"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
)

func TestNamespaceSelectorFollowsLabels(t *testing.T) {
	inCluster(t, func(c *cluster) {
		label := func(value string) {
			c.apply("{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {edge: '" + value + "'}}}")
		}
		want := func(list string) {
			c.Helper()
			if args := parttest.Get(c.Cluster, deployment("b")).Spec.Template.Spec.Containers[0].Args; !slices.Contains(args,
				"--providers.kubernetesingress.namespaces="+list) {
				c.Errorf("got %q, want the namespaces %s", args, list)
			}
		}
		label("no")
		c.Apply(strings.Replace(ingressController("b"), "spec: {", "spec: {namespaceSelector: {matchLabels: {edge: 'yes'}}, ", 1) + ingress("shop", "b", ""))
		c.start()
		c.provision("b", "192.0.2.80")
		want("no.namespace.matches")
		c.wantAddresses("shop")

		label("yes")
		want("default")
		c.wantAddresses("shop", "192.0.2.80")

		c.provision("b", "192.0.2.80")
		label("no")
		want("no.namespace.matches")
	})
}

func TestANamespaceIsDroppedWhileTheSpecIsHeldBack(t *testing.T) {
	const edge, refused = "namespaceSelector: {matchLabels: {edge: 'yes'}}, ", "publish: {platform: MetalLB, scope: Internal}"
	for name, test := range map[string]struct{ before, after, label, want string }{
		"lost label":       {edge, edge + refused, "no", "namespaces=other"},
		"removed selector": {edge, refused, "no", "namespaces=other"},
		"first selector":   {"", edge + refused, "no", "namespaces=other"},
		"other selector":   {edge, "namespaceSelector: {matchLabels: {team: a}}, " + refused, "yes", "namespaces=no.namespace.matches"},
		"invalid selector": {edge, "namespaceSelector: {matchLabels: {'a b': c}}, " + refused, "yes", "namespaces=default,other"},
		"nginx":            {"engine: IngressNGINX, " + edge, "engine: IngressNGINX, " + edge + refused, "no", "selector=kubernetes.io/metadata.name in (other)"},
		"compatibility":    {"nginxCompatibility: true, " + edge, edge + refused, "no", "selector=kubernetes.io/metadata.name in (other)"},
		"failed write":     {edge, edge + "publish: {platform: MetalLB, labels: {a: b}}", "no", "namespaces=other"},
	} {
		t.Run(name, func(t *testing.T) {
			inCluster(t, func(c *cluster) {
				label := func(namespace, value string) {
					c.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: " + namespace + ", labels: {edge: '" + value + "'}}}")
				}
				label("default", "yes")
				label("other", "yes")
				c.Apply(withSpec(test.before + "publish: {platform: MetalLB}"))
				c.start()
				c.Intercept(func(_ context.Context, request apiserver.Request) error {
					if request.Verb == "patch" && request.Resource == "services" {
						return apierrors.NewBadRequest("a policy refuses it")
					}
					return nil
				})
				c.apply(withSpec(test.after))
				label("default", test.label)
				parttest.Advance(15 * time.Second)
				c.WantCondition(named("a"), "Degraded=True")
				pod := parttest.Get(c.Cluster, deployment("a")).Spec.Template.Spec
				if args := pod.Containers[0].Args; !slices.ContainsFunc(args, func(arg string) bool { return strings.HasSuffix(arg, test.want) }) {
					c.Errorf("got %q, want %s", args, test.want)
				}
				if sidecars := pod.Containers[1:]; len(sidecars) > 0 && !strings.Contains(strings.Join(sidecars[0].Args, " "), `["other"]`) {
					c.Errorf("the sidecar has %q", sidecars[0].Args)
				}
				before := len(c.Writes("deployments"))
				parttest.Advance(15 * time.Second)
				if again := c.Writes("deployments")[before:]; len(again) > 0 {
					c.Errorf("it is written again: %+v", again)
				}
			})
		})
	}
}
