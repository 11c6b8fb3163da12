package ingressnginx

import (
	"context"
	"maps"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/plan"
	"github.com/portico-k8s/portico/internal/ingress/read"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/compare"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
)

// carry puts one of nginx's settings or flags into the new engine's config, and reports whether that has a place for it.
func (t *translation) carry(name, value string) bool {
	successor, err := routing.EngineOf(t.options.Engine)
	if err != nil {
		return false
	}
	key := successor.ConfigKeyFor(name)
	if key != "" {
		if t.spec.Config == nil {
			t.spec.Config = map[string]string{}
		}
		t.spec.Config[key] = value
	}
	return key != ""
}

// acceptDifferences writes what the user accepts into the spec, where the operator looks for it. A key that names nothing here is left out.
func (t *translation) acceptDifferences() {
	for _, key := range slices.Compact(slices.Sorted(slices.Values(t.options.Accept))) {
		owner, _, isDifference := strings.Cut(key, ":")
		_, isFlag := t.original.flags[key]
		_, isSetting := t.original.config[key]
		switch {
		case isDifference && (!strings.Contains(owner, "/") || slices.ContainsFunc(t.served, func(ingress networkingv1.Ingress) bool {
			return ingress.Namespace+"/"+ingress.Name == owner
		})):
			t.spec.AcceptDifferences = append(t.spec.AcceptDifferences, key)
		case (isFlag && restrictions.Has(key)) || isSetting ||
			slices.ContainsFunc(t.served, func(ingress networkingv1.Ingress) bool { return ingress.Annotations[key] != "" }):
			t.spec.AcceptIgnoredAnnotations = append(t.spec.AcceptIgnoredAnnotations, key)
		}
	}
}

// readServed keeps the Ingresses that the new engine would serve, and lists the annotations that it ignores and that guard nothing.
func (t *translation) readServed(ingresses []networkingv1.Ingress) {
	serving, _ := routing.Desired(t.controller(), v1alpha1.IngressServing{}, "")
	others := map[string][]string{}
	for _, ingress := range ingresses {
		if !routing.Serves(serving, &ingress) {
			continue
		}
		t.served = append(t.served, ingress)
		for _, ignored := range routing.IgnoredBy(serving, &ingress) {
			if !ignored.AccessControl {
				others[ignored.Key] = append(others[ignored.Key], ingress.Namespace+"/"+ingress.Name)
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(others)) {
		t.lose("%s ignores %s on the Ingresses %s.", t.engine.Title, key, strings.Join(others[key], ", "))
	}
	if t.original.config["global-auth-url"] != "" ||
		slices.ContainsFunc(t.served, func(ingress networkingv1.Ingress) bool { return ingress.Annotations[nginx.Prefix+"auth-url"] != "" }) {
		t.toDo("Check that the service at auth-url can do without X-Original-URL. %s sends X-Forwarded-Host and X-Forwarded-Uri.", t.engine.Title)
	}
	t.acceptDifferences()
}

// addComparison gives the operator's decision what it needs to compare the engines.
func (t *translation) addComparison(ctx context.Context, observed *plan.Observed) {
	observed.Ingresses, observed.Predecessor = t.served, new(nginx.Installed(observed.Controller, t.original.flags, t.original.config))
	observed.Controller.Spec.NamespaceSelector = nil // The namespaces may not be in the files, so every Ingress of the class is compared.
	var err error
	if observed.Referenced, err = read.Referenced(ctx, t.reader, observed.Compared()); err != nil {
		t.fail("The engines cannot be compared: %v.", err)
	}
	observed.Referenced.Partial = t.options.FromFiles
}

func (t *translation) reportDifferences(differences []compare.Difference) {
	for _, group := range compare.Groups(differences, false) {
		t.fail("Under %s, %s. To go on all the same, give --accept %s.", t.engine.Title, group, strings.Join(group.Keys(), ","))
	}
	for _, group := range compare.Groups(differences, true) {
		t.lose("Under %s, %s. Accepted.", t.engine.Title, group)
	}
}
