package fromkpc

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/migrate"
	"github.com/portico-k8s/portico/internal/ownership/kpc"
)

// dnsPlugin is what kpc's three plugins for DNS have in common. One that is off has no services.
type dnsPlugin struct {
	services []v1alpha1.RouterService
	// regexes all admit each of its names.
	regexes []string
	// stored are the names that it has made.
	stored []string
}

func (p dnsPlugin) writesTo(service v1alpha1.RouterService) bool {
	return slices.Contains(p.services, service)
}

func (t *translation) targets() (targets []runtime.Object) {
	services, forServices := t.serviceNames()
	ingresses, forIngresses := t.ingressNames()
	aliases, mirrored := t.mirroredNames()
	domains := t.domains(services, ingresses, aliases)
	add := func(service v1alpha1.RouterService, suffix string, selection *v1alpha1.Selection) *v1alpha1.DNSTargetSpec {
		target := &v1alpha1.DNSTarget{
			TypeMeta:   migrate.TypeMeta("DNSTarget"),
			ObjectMeta: metav1.ObjectMeta{Name: t.name + "-" + strings.ToLower(string(service)) + suffix},
			Spec: v1alpha1.DNSTargetSpec{
				Owner: t.router.Owner + v1alpha1.Owner(suffix), Domains: domains, Router: &v1alpha1.RouterBackend{Name: t.name, Service: service},
				Select: selection, TargetFrom: v1alpha1.TargetFromStatus, DryRun: true,
			},
		}
		if t.adoption != nil {
			target.Spec.Adopt = &v1alpha1.Adoption{KPC: t.adoption}
		}
		targets = append(targets, target)
		return &target.Spec
	}
	for _, service := range []v1alpha1.RouterService{v1alpha1.RouterServiceResolver, v1alpha1.RouterServiceForwarder} {
		var selection *v1alpha1.Selection
		switch fromServices, fromIngresses := services.writesTo(service), ingresses.writesTo(service); {
		case fromServices && fromIngresses:
			if selection = joined(forServices, forIngresses); selection == nil {
				// A DNSTarget has one selection, and two on one backend need an owner each.
				add(service, "-services", forServices)
				selection = forIngresses
			}
		case fromServices:
			selection = forServices
		case fromIngresses:
			selection = forIngresses
		case !aliases.writesTo(service):
			continue
		}
		if spec := add(service, "", selection); aliases.writesTo(service) {
			spec.Mirrored = mirrored.DeepCopy()
			spec.Mirrored.Only = selection == nil
			t.reportSecondAddresses(services.writesTo(service), ingresses.writesTo(service))
		}
	}
	if len(services.services)+len(ingresses.services) > 0 {
		t.toDo("Portico also reads external-dns's annotations, and prefers them to kpc's. Check that the plan creates no name that you do not want.")
	}
	return targets
}

// joined returns nil if the two differ in what concerns both kinds.
func joined(services, ingresses *v1alpha1.Selection) *v1alpha1.Selection {
	both, rest := *services, *services
	rest.Kinds, rest.ServiceTypes, rest.IngressHosts = ingresses.Kinds, nil, ingresses.IngressHosts
	if !reflect.DeepEqual(&rest, ingresses) {
		return nil
	}
	both.Kinds, both.IngressHosts = slices.Concat(ingresses.Kinds, services.Kinds), ingresses.IngressHosts
	return &both
}

// dnsPlugin returns no settings for a plugin that writes nothing.
func (t *translation) dnsPlugin(id string, stored []string) (dnsPlugin, *section) {
	settings := t.plugin(id, len(stored))
	if settings == nil {
		return dnsPlugin{}, nil
	}
	plugin, backends := dnsPlugin{stored: stored}, settings.section("dnsBackends")
	if backends.section("unbound").on("enabled") {
		plugin.services = append(plugin.services, v1alpha1.RouterServiceResolver)
	}
	if backends.section("dnsmasq").on("enabled") {
		plugin.services = append(plugin.services, v1alpha1.RouterServiceForwarder)
	}
	switch len(plugin.services) {
	case 0:
		t.notCarried("%s enables none of its dnsBackends, so kpc does nothing with it.", id)
		settings.ignoreRest()
		return dnsPlugin{}, nil
	case 2:
		t.toDo("kpc writes to both of the firewall's DNS services. If one is switched off there, leave out its DNSTargets, " +
			"which would report ServiceDisabled.")
	}
	plugin.regexes = []string{settings.hostRegex()}
	return plugin, settings
}

func (t *translation) serviceNames() (dnsPlugin, *v1alpha1.Selection) {
	plugin, settings := t.dnsPlugin(kpc.PluginServices, slices.Collect(maps.Keys(t.store.ServiceHosts)))
	if settings == nil {
		return plugin, nil
	}
	return plugin, &v1alpha1.Selection{
		Kinds: []v1alpha1.SourceKind{"Service"}, ServiceTypes: []string{"LoadBalancer"}, HostRegex: plugin.regexes[0],
		LabelSelector: settings.labelSelector("serviceLabelSelector"), NamespaceSelector: settings.namespaceSelector("serviceFieldSelector"),
	}
}

// ingressNames applies both the ingress selectors, which kpc documents, and the service selectors, which it reads by mistake.
func (t *translation) ingressNames() (dnsPlugin, *v1alpha1.Selection) {
	plugin, settings := t.dnsPlugin(kpc.PluginIngresses, slices.Collect(maps.Keys(t.store.IngressHosts)))
	if settings == nil {
		return plugin, nil
	}
	for _, name := range []string{"ingressLabelSelector", "ingressFieldSelector"} {
		if isSet(settings.unread[name]) {
			t.toDo("kpc ignores %s by mistake, and Portico heeds it. The names that it keeps out stay on the firewall, "+
				"and are reported as NotAdopted.", settings.key(name))
		}
	}
	return plugin, &v1alpha1.Selection{
		Kinds: []v1alpha1.SourceKind{"Ingress"}, IngressHosts: []string{"Rules"}, HostRegex: plugin.regexes[0], OptIn: settings.optIn(),
		LabelSelector:     settings.labelSelector("ingressLabelSelector", "serviceLabelSelector"),
		NamespaceSelector: settings.namespaceSelector("ingressFieldSelector", "serviceFieldSelector"),
	}
}

func (t *translation) mirroredNames() (dnsPlugin, *v1alpha1.MirroredNames) {
	plugin, settings := t.dnsPlugin(kpc.PluginAliases, t.aliases())
	if settings == nil {
		return plugin, nil
	}
	mirrored, frontends := &v1alpha1.MirroredNames{Router: t.name, HostRegex: plugin.regexes[0]}, settings.section("frontends")
	for _, name := range frontends.names() {
		if host := strings.TrimSpace(frontends.section(name).text("hostname")); host != "" {
			mirrored.Frontends = append(mirrored.Frontends, v1alpha1.MirroredFrontend{Name: name, Targets: []string{host}})
		}
	}
	proxy := t.router.HAProxy
	if proxy == nil || proxy.Ingresses == nil || len(mirrored.Frontends) == 0 {
		t.notCarried("%s needs %s and a frontend with a hostname, so kpc makes no aliases with it.", kpc.PluginAliases, kpc.PluginIngressProxy)
		return dnsPlugin{}, nil
	}
	plugin.regexes = append(plugin.regexes, proxy.Ingresses.Select.HostRegex)
	return plugin, mirrored
}

// aliases lists a name once for each host override that has it.
func (t *translation) aliases() (names []string) {
	for _, aliases := range t.store.Aliases {
		names = append(names, slices.Compact(slices.Sorted(slices.Values(aliases)))...)
	}
	return names
}

// reportSecondAddresses names the mirrored hosts that kpc gave more than one address, as their answers will change.
func (t *translation) reportSecondAddresses(fromServices, fromIngresses bool) {
	var names []string
	seen := map[string]bool{}
	for _, name := range t.aliases() {
		_, ofService := t.store.ServiceHosts[name]
		_, ofIngress := t.store.IngressHosts[name]
		if seen[name] || (fromServices && ofService) || (fromIngresses && ofIngress) {
			names = append(names, name)
		}
		seen[name] = true
	}
	if len(names) > 0 {
		t.toDo("kpc gives these names both a frontend's address and another: %s. "+
			"Portico points a mirrored host at the first of its mirrored.frontends; check them in the plan.", abbreviate(names))
	}
}
