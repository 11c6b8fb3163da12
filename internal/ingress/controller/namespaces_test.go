package controller_test

import (
	"slices"
	"strings"
	"testing"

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
