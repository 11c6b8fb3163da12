// Package ingressnginx turns installations of ingress-nginx into the IngressControllers that take their place. It only reads.
package ingressnginx

import (
	"context"
	"fmt"
	"maps"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/migrate"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/engine"
)

// NoNamespace stands for the namespace of a workload whose manifest names none.
const NoNamespace = "(no namespace)"

// Options are the user's choices.
type Options struct {
	// Names narrows the workloads, each as NAME or NAMESPACE/NAME.
	Names  []string
	Engine v1alpha1.IngressEngine
	// Platform replaces the one that the Service and the nodes point to.
	Platform v1alpha1.Platform
	// Accept holds the keys of the access controls whose loss the user accepts.
	Accept []string
	// FromFiles says that an object which the reader lacks may exist all the same.
	FromFiles bool
}

// Result is the import of one installation. Its sentences never hold a credential.
type Result struct {
	// Workload is the kind and the name, as in "Deployment NAMESPACE/NAME".
	Workload string `json:"workload"`
	// Controller is nil when there are Failures.
	Controller *v1alpha1.IngressController `json:"-"`
	migrate.Notes
}

// Import translates every ingress-nginx that reader has. One that fails does not hold up the others.
func Import(ctx context.Context, reader client.Reader, options Options) ([]Result, error) {
	installations, err := find(ctx, reader, options.Names)
	if err != nil {
		return nil, err
	}
	var translations []*translation
	for _, found := range installations {
		t := &translation{installation: found, options: options, engine: routing.TraitsOf(options.Engine), reader: reader}
		t.translate(ctx)
		translations = append(translations, t)
	}
	var results []Result
	for _, t := range translations {
		for _, other := range translations {
			if other != t && t.spec.ClassName != "" && other.spec.ClassName == t.spec.ClassName {
				t.fail("%s serves the class %s too, and a class has one IngressController. Name the one to import.", other, t.spec.ClassName)
			}
		}
		result := Result{Workload: t.String(), Notes: migrate.Notes{Failures: t.failures}}
		if len(t.failures) == 0 {
			result.Controller, result.NotCarried, result.ToDo = t.controller(), t.losses, t.toDos
		}
		results = append(results, result)
	}
	return results, nil
}

// translation is the import of one installation, under way.
type translation struct {
	installation
	options Options
	// engine describes the one that takes over.
	engine engine.Traits
	reader client.Reader

	// flags holds those that no step has taken yet.
	flags map[string]string
	// original is all that the old pods are told, and served the Ingresses that another engine would take from them.
	original struct{ flags, config map[string]string }
	served   []networkingv1.Ingress
	name     string
	// legacyClass is the value of the class annotation that the old pods serve.
	legacyClass string
	spec        v1alpha1.IngressControllerSpec
	// keep names the objects of the release that must outlive it.
	keep []string

	failures, losses, toDos []string
}

func (t *translation) translate(ctx context.Context) {
	if t.namespace == NoNamespace {
		t.fail("Its manifest names no namespace. Give it with --release-namespace.")
		return
	}
	// Users roll back by deleting the IngressController, which must not delete the load balancer.
	t.spec = v1alpha1.IngressControllerSpec{Engine: t.options.Engine, Namespace: t.namespace, DeletionPolicy: v1alpha1.DeletionPolicyRetain}
	t.parseFlags()
	if len(t.failures) > 0 {
		return
	}
	class := t.readClass(ctx)
	if len(t.failures) > 0 {
		return
	}
	config := t.configMap(ctx, "configmap")
	t.original.config = maps.Clone(config)
	t.readProxyProtocol(config)
	service := t.readService(ctx, config)
	t.readFlags()
	t.readIngresses(ctx)
	t.readTraffic(config)
	t.readConfig(config)
	t.readScale(ctx)
	t.readPod()
	t.readNetworkPolicies(ctx)
	t.listKept()
	if len(t.failures) == 0 {
		t.dryRun(ctx, class, service)
	}
}

func (t *translation) fail(format string, args ...any) {
	t.failures = append(t.failures, fmt.Sprintf(format, args...))
}

func (t *translation) lose(format string, args ...any) {
	t.losses = append(t.losses, fmt.Sprintf(format, args...))
}

func (t *translation) toDo(format string, args ...any) {
	t.toDos = append(t.toDos, fmt.Sprintf(format, args...))
}

// guard is for a loss that may let more clients in. It fails unless the user accepted key.
func (t *translation) guard(key, format string, args ...any) {
	loss := fmt.Sprintf(format, args...)
	if slices.Contains(t.options.Accept, key) {
		t.lose("%s Accepted.", loss)
	} else {
		t.fail("%s To go on all the same, give --accept %s.", loss, key)
	}
}
