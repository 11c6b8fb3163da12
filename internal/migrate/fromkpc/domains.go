package fromkpc

import (
	"slices"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/migrate"
	"github.com/portico-k8s/portico/internal/ownership/kpc"
)

// domains returns the domains that the plugins' regexes end in. For a plugin without such a regex, it uses the names in the store.
func (t *translation) domains(plugins ...dnsPlugin) []string {
	plugins = slices.DeleteFunc(plugins, func(plugin dnsPlugin) bool { return len(plugin.services) == 0 })
	if len(plugins) == 0 {
		return nil
	}
	domains, open := slices.Clone(t.options.Domains), false
	for _, plugin := range plugins {
		if bound := plugin.bound(); bound != nil {
			domains = append(domains, bound...)
		} else {
			open = true
		}
	}
	given := slices.Clone(domains)
	var invalid []string
	for _, plugin := range plugins {
		for _, written := range plugin.stored {
			name, err := dnsname.Parse(written)
			if written == "" {
				t.notCarried("kpc made a row or alias with no name, for an Ingress's rule without a host. It stays until you remove it by hand.")
			} else if err != nil || dnsname.IsWildcard(name) {
				invalid = append(invalid, written)
			} else if _, covered := dnsname.Enclosing(name, given); !covered && plugin.bound() == nil {
				domains = append(domains, migrate.DomainOf(name))
			}
		}
	}
	if len(invalid) > 0 {
		t.notCarried("pfSense cannot serve these as host overrides, so kpc's rows for them stay as they are: %s.", abbreviate(invalid))
	}
	switch {
	case len(domains) == 0 && t.storeErr != nil:
		t.fail("Its store would say which domains it writes to, and %s cannot be read: %v. Or name them with --domain.",
			migrate.ConfigMap(t.home.Namespace, kpc.StoreName(t.home)), t.storeErr)
	case len(domains) == 0:
		t.fail("Neither its regexes nor its store say which domains it writes to, and a DNSTarget must; name them with --domain.")
	case open:
		t.toDo("Check domains, which is derived from the names in use: Portico writes nothing outside them.")
	}
	return dnsname.Outermost(migrate.SortedSet(domains))
}

// bound returns nil if the regexes admit names in any domain.
func (p dnsPlugin) bound() []string {
	for _, expression := range p.regexes {
		if domains := migrate.DomainsOfRegex(expression); len(domains) > 0 {
			return domains
		}
	}
	return nil
}
