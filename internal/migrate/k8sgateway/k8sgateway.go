// Package k8sgateway turns an installation of the CoreDNS plugin k8s_gateway into builtin DNSTargets and values for Portico's chart.
// It compares the answers of the two for the objects that there are.
package k8sgateway

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend/builtin/upstream"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/migrate"
)

// Source is the cluster or the files.
type Source struct {
	Store       *store.Store
	Deployments []appsv1.Deployment
	Services    []corev1.Service
	Lookup      migrate.Lookup
	// Faults are those of the files.
	Faults []error
}

// Options are the command's arguments and flags.
type Options struct {
	// Names narrow the installations, each as NAME or NAMESPACE/NAME.
	Names []string
	// Namespace is the operator's.
	Namespace string
	Owner     string
	// Domains stand in for the root zone, and Upstreams for the servers that k8s_gateway falls through to.
	Domains, Upstreams []string
	// Accept names the plugins whose loss is accepted.
	Accept []string
}

// Result is the import of one installation. After a failure it has only notes.
type Result struct {
	// Installation is a Deployment or a Helm release, with its name.
	Installation string `json:"installation"`
	migrate.Notes

	// Compared counts the names that either program answers.
	Compared int `json:"compared"`
	// Changes are the answers that differ. Uncompared says which objects could not be looked at.
	Changes    []Change `json:"changes,omitempty"`
	Uncompared []string `json:"uncompared,omitempty"`
	HandOver   []string `json:"handOver,omitempty"`
	Values     *Values  `json:"values,omitempty"`

	Targets []*v1alpha1.DNSTarget `json:"-"`
}

// Import changes nothing.
func Import(ctx context.Context, from Source, options Options) ([]Result, error) {
	var err error
	if options.Domains, err = migrate.ParseDomains(options.Domains); err != nil {
		return nil, fmt.Errorf("--domain: %w", err)
	}
	for _, text := range options.Upstreams {
		if _, err := upstream.ParseAddress(text); err != nil {
			return nil, fmt.Errorf("--upstream: %w", err)
		}
	}
	all := find(from)
	if len(all) == 0 {
		return nil, errors.Join(errors.Join(from.Faults...), errors.New("found no Deployment with the image k8s_gateway, and no release "+
			"of the chart k8s-gateway; render any other chart with `helm template`, and give that with -f"))
	}
	chosen, err := migrate.Narrow(slices.Clone(all), options.Names, (*installation).qualified, func(name string) error {
		return fmt.Errorf("no installation %q runs k8s_gateway; these do: %v", name, all)
	})
	if err != nil {
		return nil, err
	}
	objects := newObjects(from.Store)
	var results []Result
	for _, one := range chosen {
		t := &translation{installation: one, options: options, services: from.Services, Result: Result{Installation: one.String()}}
		if len(all) > 1 {
			t.targetName = one.namespace + "-" + one.name
			t.lose("there are %d installations, and Portico has one DNS Service with one name space; give each its own Portico, "+
				"unless their domains differ and the router can send them all to one address", len(all))
		}
		t.reviewFaults(from.Faults)
		results = append(results, t.run(ctx, objects))
	}
	return results, nil
}

// translation is the import of one installation, under way.
type translation struct {
	*installation
	Result

	options    Options
	services   []corev1.Service
	targetName string
}

// reviewFaults fails the import on a fault in one of the installation's own objects. Any other may only hide a name.
func (t *translation) reviewFaults(faults []error) {
	own := regexp.MustCompile(`\b(HelmRelease|Deployment|ConfigMap|Service)/(\S+/)?(` + chartName + "|" + regexp.QuoteMeta(t.name) + ")")
	for _, fault := range faults {
		if own.MatchString(fault.Error()) {
			t.fail("%v", fault)
		} else {
			migrate.Note(&t.Uncompared, "%v", fault)
		}
	}
}

func (t *translation) run(ctx context.Context, objects *objects) Result {
	if t.err != nil {
		t.fail("%v", t.err)
	} else {
		plugins := t.readCorefile()
		t.reviewFlags(plugins)
		t.carryService()
		for _, plugin := range plugins {
			t.addTargets(ctx, plugin, objects)
		}
	}
	if len(t.Failures) > 0 {
		return Result{Installation: t.Installation, Notes: migrate.Notes{Failures: t.Failures}}
	}
	t.Uncompared = append(t.Uncompared, objects.unread()...)
	return t.Result
}

// reviewFlags reports those that have no effect.
func (t *translation) reviewFlags(plugins []*settings) {
	if len(t.options.Upstreams) > 0 && !slices.ContainsFunc(plugins, func(s *settings) bool { return len(s.upstreams) > 0 }) {
		t.lose("--upstream: it does not fall through; to ask upstreams all the same, add builtin.upstreams to the DNSTarget")
	}
	if len(t.options.Domains) > 0 && !slices.ContainsFunc(plugins, (*settings).hasRootZone) {
		t.lose("--domain: it does not have the root zone, so its own zones are the domains")
	}
}

func (t *translation) fail(format string, args ...any) { migrate.Note(&t.Failures, format, args...) }
func (t *translation) lose(format string, args ...any) { migrate.Note(&t.NotCarried, format, args...) }
func (t *translation) todo(format string, args ...any) { migrate.Note(&t.ToDo, format, args...) }
