// Package externaldns turns Deployments of external-dns into the DNSTargets that replace them. It does no I/O of its own.
package externaldns

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/migrate"
)

// Options are the user's choices.
type Options struct {
	// Names narrows the Deployments, each as NAME or NAMESPACE/NAME.
	Names []string
	// Domains bound the installations whose flags do not say which domains they write to.
	Domains []string
	// Owner replaces the one that is made from --txt-owner-id.
	Owner string
	// Router names the Router that takes the place of a webhook provider.
	Router string
	// KeepSidecars keeps the webhook providers for which Portico has a backend of its own.
	KeepSidecars bool
	// IgnoreFlags are the flags whose loss the user accepts.
	IgnoreFlags []string
	// Namespace is the operator's.
	Namespace string
	// Charts are the releases in the files that were not rendered.
	Charts []manifest.Chart
	// ListZones asks a DNSTarget's backend. It is nil if none may be asked.
	ListZones func(*v1alpha1.DNSTarget, backend.References) ([]backend.HostedZone, error)
	// ListHosts returns the names that the objects ask of a DNSTarget, whatever its domains. It may be nil.
	ListHosts func(*v1alpha1.DNSTarget) ([]string, error)
}

// Verdict says what became of a flag.
type Verdict string

// The values of Verdict.
const (
	// Carried flags have their equivalent in the DNSTarget.
	Carried Verdict = "Carried"
	// NoEffect flags mean nothing to Portico.
	NoEffect Verdict = "NoEffect"
	// NotCarried flags are lost, which widens nothing or was accepted by the user.
	NotCarried Verdict = "NotCarried"
	// Failed stops the import of a Deployment.
	Failed Verdict = "Failed"
	// ToDo is something for the user to do or to check.
	ToDo Verdict = "ToDo"
)

// Note is one fact about an import. It never holds a credential.
type Note struct {
	Verdict Verdict `json:"verdict"`
	// Flag has no dashes, and is empty in a note on the whole Deployment.
	Flag    string `json:"flag,omitempty"`
	Message string `json:"message"`
}

// Result is the import of one installation.
type Result struct {
	// Deployment is NAMESPACE/NAME, or NAME where the manifest has no namespace.
	Deployment string
	// Target is nil when a note is Failed.
	Target *v1alpha1.DNSTarget
	// Further are for the zones that Target cannot have too, such as private ones beside public ones.
	Further []*v1alpha1.DNSTarget
	// Router is set if the Target's has to be made.
	Router *v1alpha1.Router
	// Values give Portico's pod the sidecar or the identity that the Target needs.
	Values ChartValues
	Notes  []Note
}

// Objects returns all that is to be applied.
func (r Result) Objects() (objects []runtime.Object) {
	if r.Target == nil {
		return nil
	}
	objects = append(objects, r.Target)
	for _, target := range r.Further {
		objects = append(objects, target)
	}
	if r.Router != nil {
		objects = append(objects, r.Router)
	}
	return objects
}

// With returns the notes that have a verdict.
func (r Result) With(verdict Verdict) []Note {
	return slices.DeleteFunc(slices.Clone(r.Notes), func(note Note) bool { return note.Verdict != verdict })
}

// Import translates every external-dns among deployments. One that fails does not hold up the others.
func Import(deployments []appsv1.Deployment, lookup migrate.Lookup, options Options) ([]Result, error) {
	releases := releasesOf(options.Charts)
	found, lookup := find(slices.Concat(deployments, releases.deployments)), releases.before(lookup)
	installations, err := narrow(slices.Clone(found), options.Names)
	if err != nil {
		return nil, err
	}
	if options.Domains, err = migrate.ParseDomains(options.Domains); err != nil {
		return nil, fmt.Errorf("--domain: %w", err)
	}
	// Those that are not asked for are read too, since the prefixes of their annotations may keep their names apart.
	var all, translations []*translation
	for _, one := range found {
		t := &translation{installation: one, options: options, lookup: lookup, credentials: credentials{}}
		if slices.ContainsFunc(installations, func(named installation) bool { return named.name == one.name }) {
			translations = append(translations, t)
		} else {
			t.options.ListZones, t.options.ListHosts = nil, nil
		}
		if why := releases.unknown[one.String()]; why != nil {
			t.fail("", "%v", why)
		} else {
			t.translate()
		}
		all = append(all, t)
	}
	if err := checkRouter(translations, options.Router); err != nil {
		return nil, err
	}
	var results []Result
	for _, t := range translations {
		t.checkAnnotationSplit(all)
		t.checkSidecarPort(translations)
		t.checkIdentity(translations)
		t.placeStores(translations)
		results = append(results, t.result())
	}
	return results, nil
}
