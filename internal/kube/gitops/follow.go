package gitops

import (
	"bytes"
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/portico-k8s/portico/internal/kube/kustomize"
	"github.com/portico-k8s/portico/internal/kube/manifest"
)

// maxDeployments ends a Kustomization that deploys itself under ever new names.
const maxDeployments = 5000

// deployment is a folder that a Flux Kustomization or an Argo CD Application applies.
type deployment struct {
	owner manifest.Object
	// source names the repository, and path is within it. With no build, there is only unread.
	source, path string
	recursive    bool
	// bootstrap says that the source has the name that Flux gives to its own repository.
	bootstrap bool
	// cluster is empty for the one that the owner is in.
	cluster string
	// ready, if set, reports whether the objects so far have all that build looks for.
	ready func(objects []manifest.Object) bool
	build func(folder string, objects []manifest.Object) part
	// unread stands for it if the folder is not here.
	unread release
}

// deploys leaves out what comes from a dump of a cluster, since that has the results too.
func deploys(one manifest.Object) bool {
	kind := one.GVK.GroupKind()
	return (kind == fluxKustomization || kind == argoApplication || kind == argoApplicationSet) && !isDumped(one)
}

func isDumped(one manifest.Object) bool {
	return bytes.Contains(one.JSON, []byte(`"uid"`)) && decode[struct{ Metadata struct{ UID string } }](one).Metadata.UID != ""
}

func (r *renderer) deploymentsOf(one manifest.Object) []deployment {
	switch {
	case !deploys(one):
		return nil
	case one.GVK.GroupKind() == fluxKustomization:
		return []deployment{r.fluxDeployment(one)}
	case one.GVK.GroupKind() == argoApplication:
		return r.argoDeployments(one)
	}
	return r.argoSetDeployments(one)
}

// walk follows the deployments of one group to any depth.
type walk struct {
	*renderer

	// groups are by cluster.
	groups map[string]*group
	queue  []deployment
	// seen has the first definition of each owner.
	seen  map[string]manifest.Object
	count int
	// revised are the owners at the start that deploy themselves with changes, as Flux's own Kustomization may.
	revised map[string]manifest.Object
}

func keyOf(one manifest.Object) string { return one.File + "\x00" + one.Ref().String() }

// follow returns the group with all that it deploys, and one more for each other cluster.
func (r *renderer) follow(start *group) []*group {
	w := r.walkFrom(start, nil)
	if len(w.revised) > 0 {
		w = r.walkFrom(start, w.revised)
	}
	own := w.groups[""]
	deployed := map[identity]bool{}
	for _, one := range own.set.Objects {
		deployed[identityOf(one)] = true
	}
	first := start.part // What is applied by hand at first yields to what is deployed later.
	first.set.Objects = slices.DeleteFunc(slices.Clone(first.set.Objects), func(one manifest.Object) bool { return deployed[identityOf(one)] })
	own.add(first)
	var groups []*group
	for _, cluster := range slices.Sorted(maps.Keys(w.groups)) {
		groups = append(groups, w.groups[cluster])
	}
	return groups
}

func (r *renderer) walkFrom(start *group, revised map[string]manifest.Object) *walk {
	w := &walk{renderer: r, groups: map[string]*group{"": {folder: start.folder}}, seen: map[string]manifest.Object{}, revised: map[string]manifest.Object{}}
	for _, one := range start.set.Objects {
		if later, is := revised[keyOf(one)]; is {
			one = later
		}
		w.enqueue(one, "")
	}
	first := maps.Clone(w.seen)
	for len(w.queue) > 0 {
		// One Kustomization may make the ConfigMap that another takes its variables from.
		i := max(0, slices.IndexFunc(w.queue, func(one deployment) bool { return one.ready == nil || one.ready(w.visible(start)) }))
		next := w.queue[i]
		w.queue = slices.Delete(w.queue, i, i+1)
		for _, one := range w.deploy(next, start) {
			if before, is := first[keyOf(one)]; is && revised == nil && !before.SameAs(one) {
				w.revised[keyOf(one)] = one
				return w
			}
			w.enqueue(one, next.cluster)
		}
	}
	return w
}

// visible returns the ConfigMaps and Secrets that a Kustomization can take variables from, the nearest first.
func (w *walk) visible(start *group) (objects []manifest.Object) {
	for _, some := range [][]manifest.Object{w.groups[""].set.Objects, start.set.Objects, w.shared} {
		for i := range some {
			if kind := some[i].GVK.Kind; kind == "ConfigMap" || kind == "Secret" {
				objects = append(objects, some[i])
			}
		}
	}
	return objects
}

func (w *walk) enqueue(owner manifest.Object, cluster string) {
	if _, repeated := w.seen[keyOf(owner)]; repeated || !deploys(owner) {
		return
	}
	w.seen[keyOf(owner)] = owner
	for _, one := range w.deploymentsOf(owner) {
		one.cluster = cmp.Or(one.cluster, cluster)
		w.queue = append(w.queue, one)
	}
}

// deploy adds what one deployment makes, and returns its objects.
func (w *walk) deploy(one deployment, start *group) []manifest.Object {
	var made part
	folder := w.repository.locate(one)
	switch w.count++; {
	case w.count > maxDeployments:
		made.set.Errors, w.queue = []error{one.owner.Errorf("is one of over %d that deploy each other", maxDeployments)}, nil
	case folder == "":
		made.releases = []release{one.unread}
	case !w.excludes(folder):
		made = one.build(folder, w.visible(start))
	}
	if one.owner.Doubt == kustomize.NotBuilt {
		made.doubt()
	}
	if w.groups[one.cluster] == nil {
		w.groups[one.cluster] = &group{folder: w.shown(cmp.Or(folder, folderOf(one.owner.File)))}
	}
	w.groups[one.cluster].add(made)
	return made.set.Objects
}

// followCycles starts at each owner that deploys its own file, as the one that `flux bootstrap` writes does. Nothing else leads to it.
func (r *renderer) followCycles(files []*File, usedByRoots map[string]bool) (clusters [][]*group) {
	candidates := slices.DeleteFunc(slices.Clone(files), func(file *File) bool { return !slices.ContainsFunc(file.Set.Objects, deploys) })
	for _, direct := range []bool{true, false} {
		for _, file := range candidates {
			if r.isUsed(file) || usedByRoots[manifest.RealPath(file.Path)] || (r.ownDeployed(file) != "") != direct {
				continue
			}
			before := maps.Clone(r.used)
			tried := r.follow(&group{folder: r.startOf(file), part: part{set: r.substitute(file.Set, r.outsideFlux())}})
			if r.isUsed(file) || direct {
				r.use(file)
				clusters = append(clusters, tried)
			} else {
				r.used = before
			}
		}
	}
	return clusters
}

// ownDeployed returns the folder above a file that an object in it deploys, if there is one.
func (r *renderer) ownDeployed(file *File) string {
	for _, owner := range file.Set.Objects {
		for _, one := range r.deploymentsOf(owner) {
			if folder := r.repository.locate(one); folder != "" && manifest.Within(folderOf(file.Path), folder) {
				return folder
			}
		}
	}
	return ""
}

func (r *renderer) startOf(file *File) string {
	if folder := r.ownDeployed(file); folder != "" {
		return r.shown(folder)
	}
	return filepath.Dir(file.Path)
}
