package diff_test

import (
	"testing"

	"github.com/portico-k8s/portico/internal/inspect/diff"
)

// Files that are the same show no change.
func FuzzDiff(f *testing.F) {
	f.Add(app("public", allow("192.0.2.0/24")+", "+login))
	f.Add(gateway + "\n---\n" + route("{matches: [{path: {type: RegularExpression, value: /a.*}}]}") + "\n---\n" + policy)
	f.Add(service("", "type: LoadBalancer, loadBalancerSourceRanges: [192.0.2.0/24]") + "\n---\n" + record("192.0.2.1"))
	f.Fuzz(func(t *testing.T, text string) {
		result := diff.Compare(tree(t, []string{text}), tree(t, []string{text}))
		if len(result.Changes)+len(result.Findings)+result.Mended > 0 {
			t.Errorf("got %+v", result)
		}
	})
}
