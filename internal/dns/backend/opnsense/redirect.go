package opnsense

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/reconcile"
	opnsenseapi "github.com/portico-k8s/portico/internal/remote/opnsense"
)

// redirects is Unbound's wildcardRules. There a wildcard is a redirect zone at its parent, with the addresses at the
// parent itself, and unbound exits if it finds data anywhere else in such a zone.
type redirects struct {
	settings opnsenseapi.Settings
	// describesWildcards means that a wildcard's description may become such data, as it did before 25.1.11.
	describesWildcards bool
	systemDomain       string
	// others are the names, and foreign the redirect zones, that are served and come from no row.
	others  []string
	foreign map[string]bool
	// otherZones are zones of other types that are known to be configured. Data in them is safe from a redirect zone above.
	otherZones map[string]bool
	// stale means that others and foreign may be left over from an unfinished batch.
	stale bool
}

func newRedirects(v *view, settings opnsenseapi.Settings) *redirects {
	r := &redirects{
		settings: settings, systemDomain: v.systemDomain, stale: v.pending,
		// The API does not show whether it is 25.1.11 or later. TXT rows, which came with 25.7.4, are the next thing that it shows.
		describesWildcards: settings.PublishesDescriptions && !slices.Contains(v.form["rr"], string(record.TXT)),
		others:             slices.Sorted(maps.Keys(v.others)),
		foreign:            map[string]bool{},
	}
	r.otherZones = map[string]bool{r.systemDomain: true}
	var served []string
	for _, zone := range v.zones {
		if name := dnsname.Fold(zone.Name); zone.Type == "redirect" {
			served = append(served, name)
			r.foreign[name] = !hasAddress(v.saved("*." + name))
		}
	}
	// unbound makes up zones for data that has none, but never inside another zone.
	for _, zone := range v.zones {
		if _, inside := dnsname.Enclosing(dnsname.Fold(zone.Name), served); inside && zone.Type != "redirect" {
			r.otherZones[dnsname.Fold(zone.Name)] = true
		}
	}
	return r
}

func hasAddress(entry record.Entry) bool {
	return slices.ContainsFunc(entry.All(), func(set record.Set) bool { return set.Type.IsAddress() })
}

func (r *redirects) isRedirect(names savedNames, zone string) bool {
	return r.foreign[zone] || hasAddress(names["*."+zone])
}

// redirectAbove returns the redirect zone in which data at name would stop unbound, or "".
func (r *redirects) redirectAbove(names savedNames, name string) string {
	for zone := name; zone != ""; zone = dnsname.Parent(zone) {
		redirect := r.isRedirect(names, zone)
		if redirect && zone != name {
			return zone
		}
		if redirect || r.otherZones[zone] {
			break
		}
	}
	return ""
}

// owners returns the names that hold data, apart from the addresses of wildcards.
func (r *redirects) owners(names savedNames) []string {
	owners := slices.Clone(r.others)
	for name, entry := range names {
		if slices.ContainsFunc(entry.All(), func(set record.Set) bool { return !set.Type.IsAddress() || !dnsname.IsWildcard(name) }) {
			owners = append(owners, name)
		}
	}
	slices.Sort(owners)
	return owners
}

func (r *redirects) checkStartup(names savedNames) error {
	certain := *r
	if r.stale {
		certain.others, certain.foreign = []string{"localhost." + r.systemDomain}, nil
	}
	for _, name := range certain.owners(names) {
		if zone := certain.redirectAbove(names, name); zone != "" {
			return fmt.Errorf(
				"%s lies beneath the wildcard *.%s, which unbound does not start with; remove one of them on the firewall, and apply",
				name, zone)
		}
	}
	return nil
}

func (r *redirects) checkChange(names savedNames, change record.Write) error {
	name, parent := change.Name(), dnsname.Parent(change.Name())
	switch removes := change.Action() == reconcile.Remove; {
	case dnsname.IsWildcard(name) && !removes:
		return r.checkWildcard(names, change)
	case dnsname.IsWildcard(name):
		if zone := r.redirectAbove(names, parent); zone != "" && slices.Contains(r.owners(names), parent) {
			return fmt.Errorf("without it %s would lie beneath the wildcard *.%s, and unbound would not start; remove %[1]s first", parent, zone)
		}
	case removes:
	case r.redirectAbove(names, name) != "":
		return fmt.Errorf("it lies beneath the wildcard *.%s, and unbound does not start with a name there; "+
			"rely on the wildcard, remove it, or use another name", r.redirectAbove(names, name))
	case r.isRedirect(names, name) && !sameOwnerAndValues(names[name], names["*."+name]):
		return fmt.Errorf("in unbound it shares its records with the wildcard *.%s, whose answers it would change; "+
			"give both the same addresses through Portico, or use another name", name)
	}
	return nil
}

func inSystemDomain(domain string) error {
	return fmt.Errorf("%s is the firewall's system domain, and unbound does not start with a wildcard there; use a subdomain, such as *.apps.%[1]s", domain)
}

func (r *redirects) checkWildcard(names savedNames, change record.Write) error {
	parent := dnsname.Parent(change.Name())
	captures := func(domain string) bool {
		return domain != "" && r.redirectAbove(names, "any."+dnsname.Fold(domain)) == parent
	}
	switch {
	case r.describesWildcards:
		return errors.New(`with "TXT Comment Support" on, this release may publish the row's description beneath the wildcard, ` +
			"and unbound would not start; switch that off, or update to 25.7.4")
	case parent == r.systemDomain:
		return inSystemDomain(parent)
	case r.foreign[parent]:
		return fmt.Errorf("unbound already has a redirect zone %s that comes from no host override; remove it, or use another name", parent)
	}
	for _, name := range r.owners(names) {
		if r.redirectAbove(names, name) == parent {
			return fmt.Errorf(
				"%s lies beneath it, and unbound does not start with a name beneath a wildcard; "+
					"remove that name, or list the names instead", name)
		}
		if name == parent && (slices.Contains(r.others, name) || !sameOwnerAndValues(names[name], change.After)) {
			return fmt.Errorf("in unbound it shares its records with %s, whose answers it would change; "+
				"give both the same addresses through Portico, or remove that name", parent)
		}
	}
	if len(change.Replaced()) > 0 {
		return nil // The zone exists already, so refusing the update would protect nothing.
	}
	if i := slices.IndexFunc(r.settings.LeaseDomains, captures); i >= 0 {
		return fmt.Errorf(
			"DHCP leases are registered in %s, and unbound would not start with one beneath the wildcard; use another domain",
			r.settings.LeaseDomains[i])
	}
	if i := slices.IndexFunc(r.settings.Forwarded, captures); i >= 0 {
		return hidesForwarded(r.settings.Forwarded[i])
	}
	return nil
}

func hidesForwarded(domain string) error {
	return fmt.Errorf("the firewall forwards %s to another name server, whose names the wildcard would hide; use another domain", domain)
}

// sameOwnerAndValues reports whether two entries have one owner and the same values, so that sharing them changes nothing.
func sameOwnerAndValues(a, b record.Entry) bool {
	return !a.Mark.IsZero() && a.Mark.Owner == b.Mark.Owner && len(a.Unmarked)+len(b.Unmarked) == 0 && a.Records.SameValues(b.Records)
}
