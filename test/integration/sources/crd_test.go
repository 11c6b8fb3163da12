//go:build integration

package sources_test

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
)

const gatewayGroup = "gateway.networking.k8s.io"

func failedDiscovery(s *sandbox) {
	s.target("lan", harness.Builtin)
	s.proxy.Break(gatewayGroup, true)
	s.operate()
	s.WaitCondition("lan", "SourcesReadable=False", "cannot discover whether httproutes."+gatewayGroup)

	// Kinds that are not installed need no rights.
	s.grant("httproutes", "dnsendpoints", "customresourcedefinitions")
	s.proxy.Break(gatewayGroup, false)
	s.WaitCondition("lan", "SourcesReadable=True")
}

// servedAs returns a CRD of the Gateway API with one version, of this name.
func (s *sandbox) servedAs(resource, version string) *apiextensionsv1.CustomResourceDefinition {
	crd := cluster.GatewayCRD(s, resource)
	crd.Spec.Versions = crd.Spec.Versions[:1]
	crd.Spec.Versions[0].Name, crd.Spec.Versions[0].Storage = version, true
	s.Cleanup(func() { s.UninstallCRD(s, crd.Name) })
	return crd
}

func olderVersions(s *sandbox) {
	s.InstallGatewayAPI(s, "gateways")
	s.InstallCRDs(s, s.servedAs("tcproutes", "v1alpha2"), s.servedAs("udproutes", "v9"))
	s.target("lan", harness.Builtin)
	old := strings.Replace(route("TCPRoute", "db", "main"), "/v1\n", "/v1alpha2\n", 1)
	s.apply(gateway("main", "", "192.0.2.1"), old)
	s.operate()
	s.wait("db", "A", "192.0.2.1")
	s.WaitCondition("lan", "SourcesReadable=False", "udproutes."+gatewayGroup+" are served as v9")

	// An upgrade of the CRD stops serving the version that is being watched.
	s.InstallGatewayAPI(s, "tcproutes")
	s.apply(route("TCPRoute", "cache", "main"))
	s.wait("cache", "A", "192.0.2.1")
	s.still("db", "192.0.2.1")
}

func lateAndDeletedCRD(s *sandbox) {
	s.target("lan", harness.Builtin, unlimited)
	operator := s.operate()
	s.WaitCondition("lan", "Ready=True")

	s.InstallGatewayAPI(s, "gateways", "httproutes")
	s.apply(gateway("main", "", "192.0.2.1"), route("HTTPRoute", "one", "main"), route("HTTPRoute", "two", "main"))
	s.wait("one", "A", "192.0.2.1")
	s.wait("two", "A", "192.0.2.1")

	stop := harness.Throughout(func() error { return harness.Answers(s.DNS, s.host("one"), "A", "192.0.2.1") })
	s.UninstallCRD(s, "httproutes."+gatewayGroup)
	s.waitHeld(2)
	s.InstallGatewayAPI(s, "httproutes")
	s.apply(route("HTTPRoute", "three", "main"))
	s.wait("three", "A", "192.0.2.1")
	harness.Must(s, stop())

	operator.Restart()
	s.apply(route("HTTPRoute", "four", "main"))
	s.wait("four", "A", "192.0.2.1")
	s.waitHeld(2)
	s.still("two", "192.0.2.1")
	s.Command("approve", "lan", "--yes").Want(s, 0, "Approved")
	s.wait("two", "A")
}

func deletedGatewayCRD(s *sandbox) {
	s.InstallGatewayAPI(s)
	s.target("lan", harness.Builtin, unlimited)
	s.apply(gateway("main", "", "192.0.2.1"), route("HTTPRoute", "web", "main"))
	s.operate()
	s.wait("web", "A", "192.0.2.1")

	s.UninstallCRD(s, "gateways."+gatewayGroup)
	s.waitHeld(1)
	s.still("web", "192.0.2.1")
}
