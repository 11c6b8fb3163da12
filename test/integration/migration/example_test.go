package migration_test

import (
	"bytes"
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/test/fixtures/harness"
)

const example = "../../../examples/split-horizon/"

// exampleFile returns a file with some words replaced, given in pairs. Each must be there.
func exampleFile(t testing.TB, name string, pairs ...string) string {
	t.Helper()
	text, err := os.ReadFile(example + name)
	harness.Must(t, err)
	for pair := range slices.Chunk(pairs, 2) {
		if !bytes.Contains(text, []byte(pair[0])) {
			t.Fatalf("%s lacks %q", name, pair[0])
		}
	}
	return strings.NewReplacer(pairs...).Replace(string(text))
}

func specsIn(t *testing.T, text string) map[string]v1alpha1.DNSTargetSpec {
	t.Helper()
	set := manifest.Read([]string{"-"}, strings.NewReader(text))
	harness.Must(t, errors.Join(set.Errors...))
	specs := map[string]v1alpha1.DNSTargetSpec{}
	for _, object := range set.Objects {
		var target v1alpha1.DNSTarget
		harness.Must(t, object.Decode(&target))
		target.Spec.DryRun = false
		specs[target.Name] = target.Spec
	}
	return specs
}

func TestExampleIsWhatTheImportPrints(t *testing.T) {
	t.Parallel()
	result := harness.Command(t, "", "import", "external-dns", "-f", example+"external-dns.yaml", "--router", "firewall")
	result.Want(t, 0)
	if !reflect.DeepEqual(specsIn(t, result.Stdout), specsIn(t, exampleFile(t, "dnstargets.yaml"))) {
		t.Errorf("dnstargets.yaml differs from:\n%s", result.Stdout)
	}
}
