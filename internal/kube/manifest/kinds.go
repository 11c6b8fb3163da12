package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/portico-k8s/portico/internal/kube/inventory"
)

// checkSpelling refuses a slip in a known kind, since skipping that object would look like its deletion.
// Any other well-formed kind may be one of a later Kubernetes.
func checkSpelling(gvk schema.GroupVersionKind) error {
	if scheme.Scheme.Recognizes(gvk) {
		return nil
	}
	known := slices.Collect(maps.Keys(scheme.Scheme.KnownTypes(gvk.GroupVersion())))
	for kind, info := range inventory.Kinds {
		if info.Resource.Group == gvk.Group {
			known = append(known, string(kind))
		}
	}
	if len(known) == 0 || slices.Contains(known, gvk.Kind) {
		return nil
	}
	if i := slices.IndexFunc(known, func(kind string) bool { return strings.EqualFold(kind, strings.Trim(gvk.Kind, " .")) }); i >= 0 {
		return fmt.Errorf("%s has no such kind; write %s", gvk.GroupVersion(), known[i])
	}
	if len(validation.IsDNS1035Label(strings.ToLower(gvk.Kind))) > 0 {
		return fmt.Errorf("%s has no such kind; write it in ASCII letters and digits", gvk.GroupVersion())
	}
	return nil
}
