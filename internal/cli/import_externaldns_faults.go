package cli

import (
	"bytes"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/kube/kustomize"
	"github.com/portico-k8s/portico/internal/kube/manifest"
)

// releaseKinds install charts, or give them values and variables from the ConfigMaps and Secrets of their namespace.
var releaseKinds = []string{"HelmRelease", "OCIRepository", "Application", "Kustomization"}

// passOverUnrelated drops the faults of a repository that cannot change what external-dns is given, and counts them.
func passOverUnrelated(set *manifest.Set) (dropped int) {
	namespaces := map[string]bool{corev1.NamespaceDefault: true} // It stands for an omitted one.
	for i := range set.Objects {
		one := &set.Objects[i]
		switch isDeployment := one.GVK.Kind == "Deployment"; {
		case isDeployment && !bytes.Contains(one.JSON, []byte("external-dns")):
			one.Unset, one.Doubt = nil, ""
		case isDeployment, slices.Contains(releaseKinds, one.GVK.Kind):
			namespaces[one.Namespace] = true
		}
	}
	for _, unread := range set.Unread {
		for _, chart := range unread.Charts {
			namespaces[chart.Namespace] = true
		}
	}
	all := manifest.Causes(set.Errors...)
	found := len(all)
	set.Errors = slices.DeleteFunc(all, func(err error) bool { return isUnrelated(err, namespaces) })
	return found - len(set.Errors)
}

func isUnrelated(err error, namespaces map[string]bool) bool {
	fault, isFault := errors.AsType[*manifest.Error](err)
	if !isFault || fault.First == "" {
		return errors.Is(err, kustomize.ErrMissing) // Whatever a missing patch would change is in doubt by itself.
	}
	switch kind := fault.Object.Kind.Spelling(); {
	case kind == "ConfigMap", kind == "Secret", kind == "ServiceAccount":
		return !namespaces[fault.Object.Namespace]
	case kind == "Kustomization" && fault.First == fault.File: // Its path holds its own file.
		return true
	default:
		return fault.SameSpec || (kind != "Deployment" && !slices.Contains(releaseKinds, kind))
	}
}
