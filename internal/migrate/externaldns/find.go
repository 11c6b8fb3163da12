package externaldns

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/portico-k8s/portico/internal/kube/podinfo"
	"github.com/portico-k8s/portico/internal/migrate"
)

const (
	programName   = "external-dns"
	maxNameLength = 63
)

// installation is one container that runs external-dns's controller.
type installation struct {
	migrate.Container

	// name is that of its DNSTarget.
	name string
}

// find names the installations before they are narrowed, so that two separate imports do not pick the same name.
func find(deployments []appsv1.Deployment) []installation {
	var found []installation
	for d := range deployments {
		deployment := &deployments[d]
		controllers := slices.DeleteFunc(slices.Clone(deployment.Spec.Template.Spec.Containers), func(c corev1.Container) bool { return !isController(c) })
		for _, container := range controllers {
			name := deployment.Name
			if len(controllers) > 1 {
				name += "-" + container.Name
			}
			found = append(found, installation{migrate.Container{Deployment: deployment, Spec: container}, name})
		}
	}
	slices.SortStableFunc(found, func(a, b installation) int { return cmp.Compare(a.String(), b.String()) })
	rename(found, func(i installation) string { return strings.TrimPrefix(i.Deployment.Namespace+"-"+i.name, "-") })
	rename(found, func(i installation) string { return withHash(i.name, i.ID()) })
	return found
}

// withHash ends a name with a hash of what it stands for, within the longest that a label may be.
func withHash(name, identity string) string {
	suffix := "-" + migrate.ShortHash(identity)
	return strings.TrimRight(name[:min(len(name), maxNameLength-len(suffix))], ".-") + suffix
}

// rename gives another name to those whose name is shared or too long.
func rename(found []installation, next func(installation) string) {
	uses := map[string]int{}
	for _, i := range found {
		uses[i.name]++
	}
	for n, i := range found {
		if uses[i.name] > 1 || len(i.name) > maxNameLength {
			found[n].name = next(i)
		}
	}
}

func narrow(found []installation, names []string) ([]installation, error) {
	if len(found) == 0 {
		return nil, errors.New("found no Deployment that runs external-dns; its image, command or container must be called external-dns")
	}
	return migrate.Narrow(found, names, installation.String, func(name string) error {
		return fmt.Errorf("no Deployment %q runs external-dns; these do: %v", name, found)
	})
}

// scriptCall finds external-dns in a shell's script, so that it is reported and not passed over.
var scriptCall = regexp.MustCompile(`(^|[\s/])external-dns\s[\s\\]*--(source|provider)`)

func isController(c corev1.Container) bool {
	words := slices.Concat(c.Command, c.Args)
	if slices.Contains(words, "--webhook-server") {
		return false // A provider for another controller.
	}
	repository, _ := podinfo.SplitImage(c.Image)
	return repository == programName || c.Name == programName ||
		len(c.Command) > 0 && path.Base(c.Command[0]) == programName ||
		scriptCall.MatchString(strings.Join(words, " "))
}

// release returns nil when the image's tag is not one of external-dns's versions, which all begin with 0.
func (i installation) release() *version.Version {
	_, tag := podinfo.SplitImage(i.Spec.Image)
	release, err := version.ParseGeneric(tag)
	if err != nil || release.Major() != 0 {
		return nil
	}
	return release
}

// before reports whether the installation is known to be older than a release.
func (i installation) before(release string) bool {
	own := i.release()
	return own != nil && own.LessThan(version.MustParseGeneric(release))
}
