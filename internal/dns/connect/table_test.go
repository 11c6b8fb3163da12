package connect

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/api"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/test/fixtures/golden"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// TestTheTableHasTheBackendsOfTheCRD takes those from the rule that lets a spec set exactly one.
func TestTheTableHasTheBackendsOfTheCRD(t *testing.T) {
	text, err := api.CRDs.ReadFile("crds/portico.dev_dnstargets.yaml")
	program.Must(t, err)
	var crd apiextensionsv1.CustomResourceDefinition
	program.Must(t, yaml.Unmarshal(text, &crd))

	var inCRD, inTable []string
	for _, rule := range crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].XValidations {
		if strings.HasPrefix(rule.Message, "set exactly one backend") {
			for _, match := range regexp.MustCompile(`has\(self\.(\w+)\)`).FindAllStringSubmatch(rule.Rule, -1) {
				inCRD = append(inCRD, match[1])
			}
		}
	}
	for _, descriptor := range backends {
		inTable = append(inTable, descriptor.Field)
		if got := PlaceOf(targetWith(t, descriptor.Field+": {}"), references{}).Kind; got != descriptor.Field {
			t.Errorf("a spec with %s selects %q", descriptor.Field, got)
		}
		if len(descriptor.Variants) == 0 {
			t.Errorf("%s has no variant, so no row in the support matrix and no conformance test", descriptor.Field)
		}
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(inCRD)), slices.Sorted(slices.Values(inTable))); diff != "" {
		t.Errorf("the CRD (-) and the table (+):\n%s", diff)
	}
}

func TestSupportMatrix(t *testing.T) {
	yes := map[bool]string{true: "yes", false: "no"}
	matrix := "| System | Field | Types | Wildcards | TTL | Proxy | Provider settings | Ownership mark |\n|---|---|---|---|---|---|---|---|\n"
	for _, descriptor := range backends {
		for _, variant := range descriptor.Variants {
			can := variant.Capabilities
			var types []string
			for _, kind := range can.Types {
				types = append(types, string(kind))
			}
			ttl := yes[can.TTL]
			if can.MinTTL > 1 {
				ttl = fmt.Sprintf("%d to %d s", can.MinTTL, can.MaxTTL)
			}
			matrix += fmt.Sprintf("| [%s](%s) | `%s` | %s | %s | %s | %s | %s | %s |\n", variant.Name, variant.Page, descriptor.Field,
				strings.Join(types, ", "), yes[can.Wildcards], ttl, yes[can.Proxy], yes[can.Properties], variant.Marks)
		}
	}
	golden.CheckPage(t, "../../../docs/backends/README.md", matrix)
}

func TestABackendThatMayForwardHasNoZone(t *testing.T) {
	for spec, want := range map[string]backend.Zone{
		"rfc2136: {server: ns}": backend.StrictZone, "rfc2136: {server: ns, zone: home.example}": backend.NoZone,
		"builtin: {}": backend.StrictZone, "builtin: {upstreams: [127.0.0.1]}": backend.NoZone,
	} {
		if got := ZoneOf(&targetWith(t, spec).Spec); got != want {
			t.Errorf("%s: got %v, want %v", spec, got, want)
		}
	}
}
