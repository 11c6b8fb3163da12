package gitops

import (
	"cmp"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/portico-k8s/portico/internal/kube/kustomize"
	"github.com/portico-k8s/portico/internal/kube/manifest"
)

const buildGCPercent = 200

// roots sorts the files by where reading starts. What is included or deployed by something else is read only through that.
type roots struct {
	// kustomizations are those that nothing includes or deploys. The same goes for the manifests in entries, which deploy, and in plain.
	kustomizations, entries, plain []*File
	// others are all but plain.
	others []*File
	// charts are the folders of the Helm charts that stand for an installation.
	charts []string
}

func (r roots) inChart(file *File) bool {
	return slices.ContainsFunc(r.charts, func(chart string) bool { return manifest.Within(manifest.Absolute(file.Path), chart) })
}

// claims says which paths are read through something else.
type claims struct {
	// kustomized are the folders with a kustomization, components those with one of that kind, and included the real paths that those name.
	kustomized, components, included map[string]bool
	// deployed are the folders that Flux or Argo CD apply. The value says whether that goes for the folders below too.
	deployed map[string]bool
}

func (r *renderer) findRoots() (found roots) {
	claimed := r.findClaims()
	for _, file := range r.input.Files {
		if folder := folderOf(file.Path); filepath.Base(file.Path) == chartFile && !found.inChart(file) && !r.isClaimed(claimed, file) && r.isInstallation(folder) {
			found.charts = append(found.charts, folder)
		}
	}
	for _, file := range r.input.Files {
		switch {
		case !file.Named && (r.isClaimed(claimed, file) || found.inChart(file)):
		case isKustomization(file) && !file.Named && claimed.components[folderOf(file.Path)]:
		case isKustomization(file):
			found.kustomizations = append(found.kustomizations, file)
		case slices.ContainsFunc(file.Set.Objects, deploys):
			found.entries = append(found.entries, file)
		default:
			found.plain = append(found.plain, file)
			continue
		}
		found.others = append(found.others, file)
	}
	return found
}

func (r *renderer) findClaims() claims {
	claimed := claims{kustomized: map[string]bool{}, components: map[string]bool{}, included: map[string]bool{}, deployed: map[string]bool{}}
	for _, file := range r.input.Files {
		if isKustomization(file) {
			claimed.addKustomization(file)
		} else if len(file.Set.Errors) > 0 && deployerKind.MatchString(file.Content) {
			for _, match := range pathField.FindAllStringSubmatch(file.Content, -1) {
				if folder := r.repository.find(file.Path, match[1]); folder != "" && !manifest.Within(folderOf(file.Path), folder) {
					claimed.deployed[folder] = true
				}
			}
		}
		for _, one := range file.Set.Objects {
			for _, one := range r.deploymentsOf(one) {
				if folder := r.repository.locate(one); folder != "" {
					claimed.deployed[folder] = claimed.deployed[folder] || one.recursive
				}
			}
		}
	}
	return claimed
}

// These find what a broken file leads to. Read on its own, that would lack its namespace and its patches.
var (
	deployerKind = regexp.MustCompile(`\bkind"?: *"?(?:Kustomization|Application)\b`)
	pathField    = regexp.MustCompile(`\bpath"?: *["']?([\w.][\w./-]*)`)
	outwardPath  = regexp.MustCompile(`\.\./[\w./-]*`)
)

func (c claims) addKustomization(file *File) {
	folder := folderOf(file.Path)
	own, ok := kustomize.Parse(file)
	entries := slices.Concat(own.Resources, own.Components)
	if !ok || len(entries) == 0 {
		entries = outwardPath.FindAllString(file.Content, -1)
	}
	c.kustomized[folder], c.components[folder] = true, own.Kind == types.ComponentKind
	for _, one := range own.Patches {
		entries = append(entries, one.Path)
	}
	for _, entry := range entries {
		if path := kustomize.Resolve(folder, entry); !manifest.Within(folder, path) {
			c.included[manifest.RealPath(path)] = true
		}
	}
}

// isClaimed looks no higher than the folder that the user named.
func (r *renderer) isClaimed(claimed claims, file *File) bool {
	if len(claimed.kustomized)+len(claimed.deployed) == 0 {
		return false
	}
	own, kustomization := folderOf(file.Path), isKustomization(file)
	if claimed.included[manifest.RealPath(file.Path)] || (kustomization && claimed.included[manifest.RealPath(own)]) {
		return true
	}
	for folder := range upwards(own) {
		recursive, deployed := claimed.deployed[folder]
		if recursive || (deployed && folder == own) || (claimed.kustomized[folder] && (folder != own || !kustomization)) {
			return true
		}
		if slices.Contains(r.tops, folder) {
			break
		}
	}
	return false
}

// buildRoots returns a group for each kustomization, and for each folder of entries. Those that deploy come first.
func (r *renderer) buildRoots(found roots) []*group {
	if len(found.others) > 0 { // The library makes much garbage, and the operator's tight setting would double its time.
		defer debug.SetGCPercent(debug.SetGCPercent(buildGCPercent))
	}
	var deploying, others []*group
	for _, file := range found.plain {
		r.shared = append(r.shared, file.Set.Objects...)
	}
	for _, file := range found.kustomizations {
		one := &group{folder: filepath.Dir(file.Path), root: file}
		one.addBuild(kustomize.Build(r.tree, kustomize.Target{Folder: folderOf(file.Path)}))
		if one.set = r.substitute(one.set, r.outsideFlux()); slices.ContainsFunc(one.set.Objects, deploys) {
			deploying = append(deploying, one)
		} else {
			others, r.shared = append(others, one), append(r.shared, one.set.Objects...)
		}
	}
	deploying = append(deploying, r.groupEntries(found.entries)...)
	before := r.used
	r.used = map[string]bool{}
	var clusters [][]*group
	for _, one := range deploying {
		clusters = append(clusters, r.follow(one))
	}
	clusters = append(clusters, r.followCycles(found.others, before)...)
	// A path that only a patch or a variable gives was not claimed, so its kustomization was taken for a root.
	others = slices.DeleteFunc(others, func(one *group) bool { return r.isUsed(one.root) })
	for path := range before {
		r.used[path] = true
	}
	slices.SortStableFunc(clusters, func(a, b []*group) int { return byPreference(a[0], b[0]) })
	slices.SortStableFunc(others, byPreference)
	return append(slices.Concat(clusters...), others...)
}

// byPreference goes by names alone, so that two versions of a repository have the same one of their clusters chosen.
func byPreference(a, b *group) int {
	rank := func(one *group) int { return strings.Count("/"+filepath.ToSlash(one.folder), "/prod") } // Folders above both count for both.
	return cmp.Or(rank(b)-rank(a), cmp.Compare(a.folder, b.folder))
}

func (r *renderer) groupEntries(entries []*File) (groups []*group) {
	for _, file := range entries {
		if r.isUsed(file) {
			continue
		}
		folder := filepath.Dir(file.Path)
		i := slices.IndexFunc(groups, func(one *group) bool { return one.folder == folder })
		if i < 0 {
			i, groups = len(groups), append(groups, &group{folder: folder})
		}
		r.use(file)
		groups[i].set.Add(r.substitute(file.Set, r.outsideFlux()))
	}
	return groups
}
