package manifest

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"
)

var (
	// typeKey finds apiVersion or kind at the top of a document, in block or flow style.
	typeKey = regexp.MustCompile(`(?m)(?:^(?:- )?|[{,]\s*)["']?(?:apiVersion|kind)["']?\s*:|^\s*["']?apiVersion["']?\s*:`)
	// placeholder is one of Go's templates or of Jinja that stands where YAML wants a key or a value.
	placeholder = regexp.MustCompile(`(?m)^\s*(?:- +)?(?:[\w./-]+: +)?\{[{%]`)
	blockScalar = regexp.MustCompile(`(?m)[:-] +[|>][+-]?\d?\s*$`)
)

// KustomizationNames are those that kustomize looks for in a folder.
var KustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// IsKustomization goes by the file's name.
func (f File) IsKustomization() bool {
	return slices.Contains(KustomizationNames, filepath.Base(f.Path))
}

// IsTemplate reports a file that does not parse because it has yet to be filled in. A block of text may hold anything,
// so only what comes before the first one counts.
func IsTemplate(text string, set Set) bool {
	if len(set.Objects) > 0 || len(set.Errors) == 0 {
		return false
	}
	if block := blockScalar.FindStringIndex(text); block != nil {
		text = text[:block[0]]
	}
	return placeholder.MatchString(text)
}

// isForeign reports a file that does not parse and was never meant for a cluster, such as JSON with comments.
// What a crash or a cut leaves of a manifest is not.
func isForeign(text string, set Set) bool {
	start := strings.TrimLeft(text[len(preamble.FindString(text)):], "-{[\" \r\n")
	firstKey := `apiVersion"`
	cut := strings.HasPrefix(firstKey, strings.TrimSpace(start)) || strings.ContainsRune(text, 0)
	unparsed := !slices.ContainsFunc(set.Errors, func(err error) bool { return errors.Is(err, errNoKind) })
	return len(set.Objects) == 0 && unparsed && !cut && !typeKey.MatchString(text)
}

var objectKeys = []string{"apiVersion", "kind", "metadata", "spec", "status", "data", "stringData", "type", "items"}

// meantAsObject tells an object, whole or damaged, from the other YAML that lives beside manifests.
func meantAsObject(content map[string]any) bool {
	has := func(key string) bool { _, found := content[key]; return found }
	count := func(keys ...string) (found int) {
		for _, key := range keys {
			if has(key) {
				found++
			}
		}
		return found
	}
	gvk := (&unstructured.Unstructured{Object: content}).GroupVersionKind()
	bare, otherKeys := !has("metadata") && !has("spec") && !isOurs(gvk), len(content) > count(objectKeys...)
	switch {
	case strings.HasSuffix(gvk.Group, ".config.k8s.io"), gvk.Group == "kind.x-k8s.io":
		return false // The settings of kustomize, the kubelet, kind and the like.
	case gvk.Group == "install.istio.io" && !has("metadata"):
		return false // A profile for istioctl.
	case bare && (gvk.Kind == "Kustomization" || gvk.Kind == "Config" || strings.HasSuffix(gvk.Kind, "Configuration")):
		return false // A kustomization without apiVersion, a kubeconfig, kubeadm's settings.
	case bare && otherKeys && !scheme.Scheme.Recognizes(gvk):
		return false // Chart.yaml, a chart's values with a kind, and the settings of Talos or Grafana.
	case otherKeys && count("apiVersion", "kind", "metadata", "spec") < 2, has("$patch"):
		return false // Values with a key called metadata or spec, and a patch.
	}
	return count("apiVersion", "kind", "metadata", "spec") > 0
}
