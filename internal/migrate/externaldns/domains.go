package externaldns

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/migrate"
)

// domains carries the flags that pick names, and derives the domains that bound them.
func (t *translation) domains() {
	var domains, exclusions []string
	t.selection.HostRegex = t.regex("regex-domain-filter", "select.hostRegex")
	if t.selection.HostRegex != "" {
		domains = migrate.DomainsOfRegex(t.selection.HostRegex) // It overrides both lists.
	} else {
		domains, exclusions = t.domainLists()
	}
	if exclusion := t.regex("regex-domain-exclusion", "select.excludeHostRegex"); exclusion != "" {
		if t.selection.HostRegex == "" && len(domains)+len(exclusions) > 0 {
			t.toDo("external-dns heeds either --regex-domain-exclusion or its domain lists, by release. The DNSTarget heeds both, " +
				"so check the plan for names that nothing claims.")
		}
		exclusions = append(exclusions, exclusion) // Last, since flags such as (?i) reach to the end.
	}
	t.selection.ExcludeHostRegex = strings.Join(exclusions, "|")

	if t.spec.RFC2136 != nil {
		zones := slices.DeleteFunc(t.list("rfc2136-zone"), func(zone string) bool { return zone == "." })
		if len(zones) > 0 {
			t.carry("rfc2136-zone", "domains")
			domains = t.intersect("rfc2136-zone", domains, t.parse("rfc2136-zone", zones...))
		}
	}
	if len(t.providerDomains) > 0 {
		domains = t.intersect("provider", domains, t.providerDomains)
	}
	switch {
	case len(t.options.Domains) == 0:
	case len(domains) == 0, t.spec.Cloudflare != nil && t.zoneIDCount() > 0:
		domains = t.intersect("", domains, t.options.Domains)
	default:
		t.toDo("--domain was not used here, since the Deployment's own flags give the domains.")
	}
	if len(domains) == 0 && (t.replaced != nil || t.spec.Router != nil) && t.options.ListHosts != nil && !t.failed() {
		domains = t.domainsOfHosts()
	}
	t.place(domains)
}

// domainsOfHosts is for a device without zones, to which external-dns wrote every name. Any domains are narrower than that.
func (t *translation) domainsOfHosts() (domains []string) {
	var hosts []string
	target, err := t.withoutDomains("")
	if err == nil {
		hosts, err = t.options.ListHosts(target)
	}
	if err != nil {
		t.fail("", "the hosts that would give its domains cannot be read: %v", manifest.Causes(err)[0])
		return nil
	}
	for _, host := range hosts {
		domains = append(domains, migrate.DomainOf(host))
	}
	t.toDo("The domains are those of today's hosts. external-dns wrote any name, so check them, and add new ones to domains from now on.")
	return migrate.SortedSet(dnsname.Outermost(domains))
}

func concernsDomains(note Note) bool {
	return note.Verdict == Failed && slices.Contains([]string{"domain-filter", "regex-domain-filter", "rfc2136-zone"}, note.Flag)
}

// domainLists reads the two lists, in which a leading dot means only the names below a domain.
func (t *translation) domainLists() (domains, exclusions []string) {
	whole, below := t.domainList("domain-filter", "domains")
	for _, apex := range dnsname.Outermost(below) {
		if _, listed := dnsname.Enclosing(apex, whole); !listed {
			exclusions = append(exclusions, "^"+regexp.QuoteMeta(apex)+"$")
		}
	}
	domains = migrate.SortedSet(slices.Concat(whole, below))
	whole, below = t.domainList("exclude-domains", "select.excludeHostRegex")
	for _, domain := range whole {
		exclusions = append(exclusions, `(^|\.)`+regexp.QuoteMeta(domain)+"$")
	}
	for _, domain := range below {
		exclusions = append(exclusions, `\.`+regexp.QuoteMeta(domain)+"$")
	}
	return domains, exclusions
}

func (t *translation) domainList(flag, field string) (whole, below []string) {
	for _, text := range t.list(flag) {
		domain, dotted := strings.CutPrefix(strings.TrimSpace(text), ".")
		switch {
		case domain == "":
			continue
		case dotted:
			below = append(below, t.parse(flag, domain)...)
		default:
			whole = append(whole, t.parse(flag, domain)...)
		}
		t.carry(flag, field)
	}
	return whole, below
}

func (t *translation) parse(flag string, texts ...string) []string {
	domains, err := migrate.ParseDomains(texts)
	if err != nil {
		t.fail(flag, "%v", err)
	}
	return domains
}

func (t *translation) regex(flag, field string) string {
	expression := t.take(flag, field)
	if _, err := regexp.Compile(expression); err != nil {
		t.fail(flag, "%v", err)
	}
	if strings.ContainsFunc(expression, func(r rune) bool { return r > unicode.MaxASCII }) {
		t.refuse(flag, "external-dns tests names in Unicode and Portico in punycode, so this expression would match other names")
	}
	return expression
}

// intersect returns the domains whose names are within both lists. An empty first list bounds nothing.
func (t *translation) intersect(flag string, domains, others []string) []string {
	if len(domains) == 0 || len(others) == 0 {
		return others
	}
	var both []string
	for _, domain := range slices.Concat(domains, others) {
		_, inFirst := dnsname.Enclosing(domain, domains)
		if _, inSecond := dnsname.Enclosing(domain, others); inFirst && inSecond {
			both = append(both, domain)
		}
	}
	if len(both) == 0 {
		t.fail(flag, "the zones %q share no name with the domain filter %q; mend one of them", others, domains)
		return domains
	}
	return migrate.SortedSet(both)
}
