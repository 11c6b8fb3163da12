package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes/scheme"
)

// deployers are, by group, the kinds of other projects that stand for more objects.
var deployers = map[string][]string{
	"helm.toolkit.fluxcd.io": {"HelmRelease"}, "kustomize.toolkit.fluxcd.io": {"Kustomization"}, "argoproj.io": {"Application", "ApplicationSet"},
}

// checkSpelling refuses a typo in a known kind, since skipping that object would look like its deletion.
// Any other well-formed kind may be one of a later Kubernetes. Client.OfKind checks the kinds of other projects.
func checkSpelling(gvk schema.GroupVersionKind) error {
	if scheme.Scheme.Recognizes(gvk) || slices.Contains(deployers[gvk.Group], gvk.Kind) {
		return nil
	}
	known := slices.AppendSeq(slices.Clone(deployers[gvk.Group]), maps.Keys(scheme.Scheme.KnownTypes(gvk.GroupVersion())))
	if len(known) == 0 {
		return nil
	}
	if i := slices.IndexFunc(known, func(kind string) bool { return resembles(gvk.Kind, kind) }); i >= 0 {
		return misspelt(gvk, known[i])
	}
	if len(validation.IsDNS1035Label(strings.ToLower(gvk.Kind))) > 0 {
		return fmt.Errorf("%s has no such kind; write it in ASCII letters and digits", gvk.GroupVersion())
	}
	return nil
}

func resembles(written, kind string) bool {
	return strings.EqualFold(strings.Trim(written, " ."), kind)
}

func misspelt(written schema.GroupVersionKind, kind string) error {
	return fmt.Errorf("%s has no such kind; write %s", written.GroupVersion(), kind)
}
