package k8sgateway

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/migrate"
)

const ignoreLabel = "k8s-gateway.dns/ignore"

// addTargets makes one DNSTarget for the domains that have the same upstreams.
func (t *translation) addTargets(ctx context.Context, s *settings, objects *objects) {
	groups := map[string][]string{}
	for _, domain := range migrate.SortedSet(slices.Clone(s.domains)) {
		key := strings.Join(s.upstreams[domain], " ")
		groups[key] = append(groups[key], domain)
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		target := t.newTarget(s, groups[key])
		if t.Failures = append(t.Failures, migrate.Validate(target)...); len(t.Failures) == 0 {
			t.compare(ctx, s, target, objects)
			t.Targets = append(t.Targets, target)
		}
	}
}

func (t *translation) newTarget(s *settings, domains []string) *v1alpha1.DNSTarget {
	name := strings.TrimPrefix(cmp.Or(t.targetName, t.name), "-")
	target := &v1alpha1.DNSTarget{TypeMeta: migrate.TypeMeta("DNSTarget"), Spec: v1alpha1.DNSTargetSpec{
		Owner: v1alpha1.Owner(cmp.Or(t.options.Owner, name)), Domains: domains, DryRun: true,
		Builtin:     &v1alpha1.BuiltinBackend{Upstreams: s.upstreams[domains[0]]},
		Conventions: v1alpha1.ConventionsK8sGateway, TargetFrom: v1alpha1.TargetFromStatus,
		TTL:    &metav1.Duration{Duration: time.Duration(max(1, s.ttl)) * time.Second},
		Select: t.selection(s), NameTemplate: s.nameTemplate(s.ownZones(domains)),
	}}
	if target.Name = name; len(t.Targets) > 0 {
		target.Name = fmt.Sprintf("%s-%d", name, len(t.Targets)+1)
	}
	return target
}

func (s *settings) reads(kinds ...string) bool {
	return slices.ContainsFunc(s.resources, func(kind string) bool { return slices.Contains(kinds, kind) })
}

func (t *translation) selection(s *settings) *v1alpha1.Selection {
	selection := &v1alpha1.Selection{}
	for _, kind := range s.resources {
		selection.Kinds = append(selection.Kinds, v1alpha1.SourceKind(kind))
	}
	if s.reads("Ingress") {
		selection.IngressHosts, selection.IngressClasses = []string{"Rules"}, migrate.SortedSet(slices.Clone(s.ingressClasses))
	}
	if s.reads(routeKinds...) {
		selection.GatewayClasses = migrate.SortedSet(slices.Clone(s.gatewayClasses))
	}
	if s.reads("Service") {
		selection.ServiceTypes = []string{"LoadBalancer"}
	}
	if !s.wildcards {
		selection.ExcludeHostRegex = `^\*\.`
	}
	var tests []string
	if s.ignoreLabel {
		tests = append(tests, ignoreLabel+"!=true")
	}
	switch {
	case len(s.serviceSelectors) == 0 || !s.reads("Service"):
	case len(s.serviceSelectors) == 1 && len(s.resources) == 1:
		tests = append(tests, s.serviceSelectors[0])
	case !slices.Contains(t.options.Accept, "serviceLabelSelectors"):
		t.fail("serviceLabelSelectors: a DNSTarget has one selector, for all kinds; label the other Services %s=true, "+
			"and give --accept serviceLabelSelectors", ignoreLabel)
	}
	selector, dropped, err := migrate.LabelSelector(strings.Join(tests, ","))
	if selection.LabelSelector = selector; err != nil || len(dropped) > 0 {
		t.fail("serviceLabelSelectors has a test that a DNSTarget cannot hold")
	}
	return selection
}

// nameTemplate names the Services that have no annotation, and the Nodes.
func (s *settings) nameTemplate(domains []string) (template string) {
	for _, rule := range [][2]string{{"Service", "{{.Name}}.{{.Namespace}}."}, {"Node", "{{.Name}}."}} {
		if s.reads(rule[0]) && len(domains) > 0 {
			template += fmt.Sprintf(`{{if eq .Kind %q}}%s{{end}}`, rule[0], rule[1]+strings.Join(domains, ","+rule[1]))
		}
	}
	return template
}
