package kinds_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/kinds"
)

func read[T any](t *testing.T, path string) (documents []T) {
	t.Helper()
	text, err := os.ReadFile("../../../" + path)
	if err != nil {
		t.Fatal(err)
	}
	for document := range strings.SplitSeq(strings.TrimPrefix(string(text), "---\n"), "\n---\n") {
		var one T
		if err := yaml.Unmarshal([]byte(document), &one); err != nil {
			t.Fatal(err)
		}
		documents = append(documents, one)
	}
	return documents
}

func TestTheCRDOffersTheKindsThatClaim(t *testing.T) {
	crd := read[apiextensionsv1.CustomResourceDefinition](t, "api/crds/portico.dev_dnstargets.yaml")[0]
	var offered []string
	for _, value := range crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties["select"].Properties["kinds"].Items.Schema.Enum {
		offered = append(offered, strings.Trim(string(value.Raw), `"`))
	}
	var claiming []string
	for _, kind := range kinds.Where(func(kind *source.Kind) bool { return kind.Claim != nil }) {
		claiming = append(claiming, kind.Spelling(), string(kind))
	}
	if !slices.Equal(source.Distinct(offered), source.Distinct(claiming)) {
		t.Errorf("select.kinds takes %v, and the table has %v; mend the enum of SourceKind, and run `make generate`", offered, claiming)
	}
}

func TestTheOperatorMayWatchEveryKind(t *testing.T) {
	var rules []rbacv1.PolicyRule
	for _, role := range read[rbacv1.ClusterRole](t, "charts/portico/rbac/dns.yaml") {
		if role.Kind == "ClusterRole" {
			rules = append(rules, role.Rules...)
		}
	}
	demand := func(verb, group, resource, name string) {
		if !slices.ContainsFunc(rules, func(rule rbacv1.PolicyRule) bool {
			return slices.Contains(rule.Verbs, verb) && slices.Contains(rule.APIGroups, group) && slices.Contains(rule.Resources, resource) &&
				source.Admits(rule.ResourceNames, name)
		}) {
			t.Errorf("the role dns may not %s %s %s; add a marker in the kind's folder, and run `make generate`", verb, resource, name)
		}
	}
	for _, kind := range kinds.All {
		resource := kind.Watch.Kind.Resource
		demand("list", resource.Group, resource.Resource, "")
		demand("watch", resource.Group, resource.Resource, "")
		if kind.Watch.Kind.Custom {
			demand("get", "apiextensions.k8s.io", "customresourcedefinitions", resource.GroupResource().String())
		}
	}
}

// An upgrade must not publish the names of a further kind.
func TestTheDefaultNeverGrows(t *testing.T) {
	const want = "[Ingress Service HTTPRoute GRPCRoute TLSRoute TCPRoute UDPRoute DNSEndpoint IngressController]"
	if got := fmt.Sprint(kinds.Where(func(kind *source.Kind) bool { return kind.Default })); got != want {
		t.Errorf("the default kinds are %s", got)
	}
}

func TestEachLineIsConsistent(t *testing.T) {
	for _, kind := range kinds.All {
		switch {
		case kinds.ByName[kind.Name()] != kind:
			t.Errorf("%s is in the table twice", kind.Name())
		case kind.Default && kind.Claim == nil:
			t.Errorf("%s is selected by default, and claims nothing", kind.Name())
		case kind.Inspect == nil && (kind.Routes != nil || kind.Certificates != nil || kind.Traffic != source.NoTraffic):
			t.Errorf("%s routes requests, and has no Inspect query", kind.Name())
		case kind.Inspect != nil && kind.Inspect.Kind.Resource != kind.Watch.Kind.Resource:
			t.Errorf("the queries of %s read different resources", kind.Name())
		}
	}
}
