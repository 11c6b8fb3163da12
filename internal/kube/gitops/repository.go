package gitops

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/kube/manifest"
)

// repository tells which paths of Flux and Argo CD are in these files. Neither says where a checkout lies, or under which
// address, and an unpacked archive has no .git. So both go by which paths exist.
type repository struct {
	// roots has the top of the repository for each path of the user's.
	roots map[string]string
	// local says of each source in the files whether it is this repository.
	local map[string]bool
	// sources are Flux's, as they are written.
	sources []manifest.Object
}

// mention is a path that an object names in a source.
type mention struct{ file, source, path string }

func newRepository(t *tree) *repository {
	r := &repository{roots: map[string]string{}, local: map[string]bool{}}
	var owners []manifest.Object
	for _, file := range t.input.Files {
		for _, one := range file.Set.Objects {
			if strings.HasPrefix(one.GVK.Group, "source.") && strings.HasSuffix(one.GVK.Group, ".fluxcd.io") {
				r.sources = append(r.sources, one)
			} else if deploys(one) && !file.Stream {
				owners = append(owners, one)
			}
		}
	}
	var mentions []mention
	for _, one := range owners {
		mentions = append(mentions, r.fluxMentions(one)...)
		mentions = append(mentions, argoMentions(one)...)
	}
	mentions = slices.DeleteFunc(mentions, func(one mention) bool { return isTop(one.path) })
	for _, given := range t.options.Paths {
		if folder := manifest.Absolute(given); exists(folder) {
			if !isFolder(folder) {
				folder = filepath.Dir(folder)
			}
			candidates := possibleRoots(folder, mentions)
			r.roots[folder], t.bounds = likeliest(candidates, mentions), append(t.bounds, candidates[len(candidates)-1])
		}
	}
	r.findLocal(mentions)
	return r
}

func isTop(name string) bool { return path.Clean("/"+name) == "/" }

// join cannot leave the root.
func join(root, name string) string {
	return filepath.Join(root, filepath.FromSlash(path.Clean("/"+name)))
}

// hasFolder follows no link out of a checkout.
func hasFolder(root, name string) bool {
	folder := join(root, name)
	if !isFolder(folder) {
		return false
	}
	checkout := manifest.Checkout(root)
	return checkout == "" || manifest.Within(manifest.RealPath(folder), checkout)
}

// possibleRoots returns a folder and those above it, up to the one with .git. Without that they end at the working directory,
// or where a path leads back down to the folder.
func possibleRoots(start string, mentions []mention) []string {
	all, count := slices.Collect(upwards(start)), 1
	for i, folder := range all[:max(1, len(all)-1)] {
		if exists(filepath.Join(folder, ".git")) {
			return all[:i+1]
		}
		leadsBack := func(one mention) bool {
			return manifest.Within(folderOf(one.file), start) && manifest.Within(join(folder, one.path), all[i-1]) && isFolder(join(folder, one.path))
		}
		if folder == manifest.Absolute(".") || (i > 0 && slices.ContainsFunc(mentions, leadsBack)) {
			count = i + 1
		}
	}
	return all[:count]
}

// likeliest returns the first of the folders in which the most paths exist.
func likeliest(candidates []string, mentions []mention) (best string) {
	most := -1
	for _, folder := range candidates {
		count := 0
		for _, one := range mentions {
			if manifest.Within(folderOf(one.file), candidates[0]) && isFolder(join(folder, one.path)) {
				count++
			}
		}
		if count > most {
			best, most = folder, count
		}
	}
	return best
}

// findLocal takes the source with the most paths here for this repository, and any other with several. One path may be chance.
func (r *repository) findLocal(mentions []mention) {
	found, most := map[string]map[string]bool{}, 1
	for _, one := range mentions {
		if found[one.source] == nil {
			found[one.source] = map[string]bool{}
		}
		if folder := r.find(one.file, one.path); folder != "" {
			found[one.source][folder] = true
		}
		most = max(most, len(found[one.source]))
	}
	for source, folders := range found {
		r.local[source] = len(folders) >= min(most, 2)
	}
}

// rootOf returns the top of the repository that a file is in, and the user's path that it came from.
func (r *repository) rootOf(file string) (root, given string) {
	for folder := range upwards(folderOf(file)) {
		if root, is := r.roots[folder]; is {
			return root, folder
		}
	}
	for _, other := range r.roots { // It was reached through a deployment.
		if manifest.Within(folderOf(file), other) && len(other) > len(root) {
			root = other
		}
	}
	return root, ""
}

// find returns the folder of a path that a file names, or nothing. The user's folder may hold the repository further down.
func (r *repository) find(file, name string) (found string) {
	root, given := r.rootOf(file)
	if root == "" || file == manifest.StdinName {
		return ""
	}
	if hasFolder(root, name) {
		return join(root, name)
	}
	for folder := range upwards(folderOf(file)) {
		if given == "" || folder == given {
			break
		}
		if hasFolder(folder, name) {
			found = join(folder, name)
		}
	}
	return found
}

// locate returns the folder of a deployment, or nothing if it is not in these files.
func (r *repository) locate(one deployment) string {
	local, known := r.local[one.source]
	if !known {
		local = !isTop(one.path) || one.bootstrap
	}
	if one.build == nil || !local {
		return ""
	}
	return r.find(one.owner.File, one.path)
}

var addressPrefix = regexp.MustCompile(`^(?:[a-z+]+://)?(?:[^/@]*@)?`)

// sourceKey is the same for a repository's addresses by HTTPS and by SSH.
func sourceKey(address string) string {
	address = strings.Replace(addressPrefix.ReplaceAllString(strings.ToLower(address), ""), ":", "/", 1)
	return strings.TrimSuffix(strings.TrimSuffix(address, "/"), ".git")
}

// nearest returns the source of a kind whose file is closest to the one that refers to it, or the zero Object.
func (r *repository) nearest(file string, matches func(manifest.Object) bool) manifest.Object {
	candidates := slices.DeleteFunc(slices.Clone(r.sources), func(one manifest.Object) bool { return !matches(one) })
	for folder := range upwards(folderOf(file)) {
		if i := slices.IndexFunc(candidates, func(one manifest.Object) bool { return manifest.Within(folderOf(one.File), folder) }); i >= 0 {
			return candidates[i]
		}
	}
	return manifest.Object{}
}
