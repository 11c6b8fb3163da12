// Package fromkpc turns installations of kubernetes-pfsense-controller into the objects that replace them. It does no I/O.
package fromkpc

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/portico-k8s/portico/internal/migrate"
	"github.com/portico-k8s/portico/internal/ownership/kpc"
)

// Source is a cluster, or some files.
type Source struct {
	Deployments []appsv1.Deployment
	Lookup      migrate.Lookup
	// Ingresses is called only for an installation that mirrors them.
	Ingresses func() ([]networkingv1.Ingress, error)
}

// Options are the user's choices.
type Options struct {
	// Names narrows the Deployments, each as NAME or NAMESPACE/NAME.
	Names []string
	// Domains are added to those that the regexes and the store show.
	Domains []string
	// Owner replaces controller-id.
	Owner string
	// Accept holds the keys of the filters and access controls whose loss the user accepts.
	Accept []string
	// ReleaseNamespace is that of a Deployment whose manifest has none.
	ReleaseNamespace string
	// Namespace is the operator's.
	Namespace string
}

// Result is the import of one installation.
type Result struct {
	// Deployment is NAMESPACE/NAME, or NAME where the manifest has no namespace.
	Deployment string `json:"deployment"`
	// Router is the name of the Router among Objects. Both are empty when there are Failures.
	Router  string           `json:"router,omitempty"`
	Objects []runtime.Object `json:"-"`
	migrate.Notes
}

// Import translates every kpc of a source. One that fails does not hold up the others.
func Import(source Source, options Options) ([]Result, error) {
	installations, err := narrow(find(source.Deployments, options.ReleaseNamespace), options.Names)
	if err != nil {
		return nil, err
	}
	if options.Domains, err = migrate.ParseDomains(options.Domains); err != nil {
		return nil, fmt.Errorf("--domain: %w", err)
	}
	var translations []*translation
	var objects [][]runtime.Object
	for _, found := range installations {
		t := &translation{installation: found, source: source, options: options}
		translations, objects = append(translations, t), append(objects, t.translate())
	}
	var results []Result
	for i, t := range translations {
		for _, other := range translations {
			// Other programs set kpc's variables too, and two sets of objects would then have the same owner.
			if other != t && t.store != nil && other.store != nil && other.home.Name == t.home.Name && other.home.Namespace == t.home.Namespace {
				t.fail("It would have the same store as Deployment %s; name the one that runs kpc, as in `portico import kpc NAMESPACE/NAME`.", other)
			}
		}
		results = append(results, t.result(objects[i]))
	}
	return results, nil
}

// installation is one container that runs kpc.
type installation struct {
	migrate.Container

	// name is that of its Router and Secret, and begins those of its other objects.
	name string
}

// find names the installations before they are narrowed, so that two separate imports do not pick the same name.
func find(deployments []appsv1.Deployment, namespace string) (found []installation) {
	for _, deployment := range deployments {
		deployment.Namespace = cmp.Or(deployment.Namespace, namespace)
		for _, container := range deployment.Spec.Template.Spec.Containers {
			if kpc.IsController(container) {
				found = append(found, installation{migrate.Container{Deployment: &deployment, Spec: container}, "kpc"})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b installation) int { return cmp.Compare(a.String(), b.String()) })
	for i, one := range found {
		if len(found) > 1 {
			found[i].name += "-" + migrate.ShortHash(one.ID())
		}
	}
	return found
}

func narrow(found []installation, names []string) ([]installation, error) {
	if len(found) == 0 {
		return nil, errors.New("found no Deployment that runs kpc; its image or container must be called " + kpc.DefaultName +
			", or it must set PFSENSE_URL and PFSENSE_PASSWORD")
	}
	return migrate.Narrow(found, names, installation.String, func(name string) error {
		return fmt.Errorf("no Deployment %q runs kpc; these do: %v", name, found)
	})
}
