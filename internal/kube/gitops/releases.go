package gitops

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/remote/redact"
)

// release is something that was not rendered, and that the user may supply.
type release struct {
	manifest.Unread

	// owner is the object's name, and name the one that the rendered objects are labelled with.
	owner, name string
}

func newRelease(owner manifest.Object, namespace, cause, command string, arguments ...string) release {
	unread := manifest.Unread{What: owner.Ref().String(), File: owner.File, Line: owner.Line, Cause: redact.URLs(cause), Namespace: namespace}
	if owner.Name == "" {
		unread.What = owner.GVK.Kind
	}
	unread.Supply = command
	for _, word := range arguments {
		unread.Supply += " " + manifest.Quote(redact.Address(word))
	}
	return release{Unread: unread, owner: owner.Name, name: owner.Name}
}

// releaseOf returns the name of the release that has made an object, as Helm, Flux and Argo CD note it.
func releaseOf(one manifest.Object) string {
	written := decode[metadata](one).Metadata
	labels := written.Labels
	application, _, _ := strings.Cut(written.Annotations["argocd.argoproj.io/tracking-id"], ":")
	name := cmp.Or(written.Annotations["meta.helm.sh/release-name"], labels["kustomize.toolkit.fluxcd.io/name"], application, labels["argocd.argoproj.io/instance"])
	if name == "" && (labels["app.kubernetes.io/managed-by"] == "Helm" || labels["heritage"] == "Helm" || labels["helm.sh/chart"] != "") {
		name = cmp.Or(labels["app.kubernetes.io/instance"], labels["release"])
	}
	return name
}

// isEvidence leaves out the kinds that people write by hand with Helm's labels, so that a release adopts them.
func isEvidence(one manifest.Object) bool {
	return !isCommon(one.GVK.GroupKind()) && one.GVK.Kind != "PersistentVolumeClaim" && one.GVK.GroupKind() != helmRelease && !deploys(one)
}

// unsupplied returns the releases of which the set has no object. The objects of the others get their release's namespace if they name none,
// since `helm template` leaves that to whoever applies them.
func unsupplied(set *manifest.Set, releases []release) (unread []*manifest.Unread) {
	if len(releases) == 0 {
		return nil
	}
	supplied := make([]bool, len(releases))
	for i, one := range set.Objects {
		name, file := releaseOf(one), strings.TrimSuffix(filepath.Base(one.File), filepath.Ext(one.File))
		var makers []int
		for j, candidate := range releases {
			sameNamespace := one.NamespaceOmitted || candidate.Namespace == "" || one.Namespace == candidate.Namespace
			if file == cmp.Or(candidate.Namespace, "default")+"."+candidate.owner && one.File != candidate.File {
				makers, supplied[j] = []int{j}, true
				break
			}
			if name != "" && (name == candidate.name || name == candidate.owner) && sameNamespace {
				makers = append(makers, j)
			}
		}
		if len(makers) == 1 {
			set.Objects[i], supplied[makers[0]] = inNamespace(one, releases[makers[0]].Namespace), supplied[makers[0]] || isEvidence(one)
		}
	}
	for i := range releases {
		if !supplied[i] {
			unread = append(unread, &releases[i].Unread)
		}
	}
	return unread
}
