package externaldns

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/migrate"
)

const zoneIDFilter = "zone-id-filter"

// placement is the zones of one DNSTarget: they are of one type, and no two have the same name.
type placement struct {
	// zoneType is empty for a backend that has no choice of it.
	zoneType     v1alpha1.ZoneType
	ids, domains []string
}

func (p placement) applyTo(spec *v1alpha1.DNSTargetSpec) {
	spec.Domains = p.domains
	switch {
	case spec.Route53 != nil:
		spec.Route53.ZoneType, spec.Route53.ZoneIDs = p.zoneType, p.ids
	case spec.Google != nil:
		spec.Google.ZoneType, spec.Google.ZoneIDs = p.zoneType, p.ids
	}
}

// targets returns a DNSTarget for each placement.
func (t *translation) targets() (targets []*v1alpha1.DNSTarget) {
	count := map[v1alpha1.ZoneType]int{}
	for _, zones := range t.placements {
		target := t.target()
		zones.applyTo(&target.Spec)
		suffix := strings.ToLower(string(zones.zoneType))
		if count[zones.zoneType]++; count[zones.zoneType] > 1 {
			suffix += "-" + strconv.Itoa(count[zones.zoneType])
		}
		if len(t.placements) > 1 {
			target.Name = t.uniqueName(suffix)
		}
		targets = append(targets, target)
	}
	return targets
}

// readZoneType takes both types where the flag names none.
func (t *translation) readZoneType(flag, field string) {
	switch text := t.take(flag, field); text {
	case "public":
		t.zoneTypes = []v1alpha1.ZoneType{v1alpha1.ZonePublic}
	case "private":
		t.zoneTypes = []v1alpha1.ZoneType{v1alpha1.ZonePrivate}
	case "":
		t.zoneTypes = []v1alpha1.ZoneType{v1alpha1.ZonePublic, v1alpha1.ZonePrivate}
	default:
		t.fail(flag, "%q is not public or private", text)
	}
}

func (t *translation) hasZones() bool {
	return t.spec.Cloudflare != nil || t.spec.Route53 != nil || t.spec.Azure != nil || t.spec.Google != nil
}

// zoneIDCount also counts the ids whose value is unknown.
func (t *translation) zoneIDCount() int {
	if !t.hasZones() {
		return 0
	}
	return len(slices.DeleteFunc(slices.Clone(t.given[zoneIDFilter]), migrate.Value.Empty))
}

func (t *translation) zoneIDs() (ids []string) {
	for _, id := range t.list(zoneIDFilter) {
		ids = append(ids, path.Base(id)) // AWS's may begin with /hostedzone/, and Azure's are paths that end in the zone's name.
	}
	return migrate.SortedSet(ids)
}

// place finds the zones within some domains, or all if there are none. It asks the backend only what the flags leave open.
func (t *translation) place(domains []string) {
	byID := t.zoneIDCount() > 0
	switch {
	case byID && t.spec.Azure != nil:
		t.carry(zoneIDFilter, "domains")
		domains, byID = t.intersect(zoneIDFilter, domains, t.parse(zoneIDFilter, t.zoneIDs()...)), false
	case byID && t.spec.Cloudflare != nil && len(t.options.Domains) > 0:
		t.carry(zoneIDFilter, "domains, as given with --domain")
		byID = false
	}
	var unlisted error
	if t.hasZones() && (len(domains) == 0 || byID || len(t.zoneTypes) > 1) {
		if t.placements, unlisted = t.listZones(domains); unlisted == nil {
			t.noteListing(domains)
			return
		}
	}
	if len(domains) == 0 && !slices.ContainsFunc(t.notes, concernsDomains) {
		var why string
		if unlisted != nil {
			why = fmt.Sprintf(" (its zones were not listed: %v)", unlisted)
		}
		t.fail("", "its flags do not say which domains it writes to, and a DNSTarget must%s; name them with --domain", why)
	}
	t.placeUnlisted(domains, byID, unlisted)
}

func (t *translation) noteListing(domains []string) {
	t.carry(zoneIDFilter, "the zones that were listed")
	if len(domains) == 0 {
		t.toDo("The domains are today's zones. external-dns took every zone that it saw, so add new ones to domains from now on.")
	}
	if len(t.credentials) == 0 {
		t.toDo("The zones were listed with your own credentials, since external-dns uses its pod's. Check that both are for the same account.")
	}
}

// placeUnlisted goes by the flags alone.
func (t *translation) placeUnlisted(domains []string, byID bool, unlisted error) {
	var ids []string
	switch {
	case !byID, len(domains) == 0:
	case t.spec.Cloudflare == nil:
		ids = t.zoneIDs()
		t.carry(zoneIDFilter, "zoneIDs")
	case len(dnsname.Outermost(domains)) <= t.zoneIDCount():
		t.carry(zoneIDFilter, "domains, which are taken to be in these zones")
	default:
		t.refuse(zoneIDFilter, fmt.Sprintf("there are more domains than zones, and those were not listed (%v); "+
			"unless you name them with --domain, Portico would write to all", unlisted))
	}
	if len(t.zoneTypes) > 1 {
		t.toDo("external-dns writes to public and private zones, which were not listed (%v). So there is a DNSTarget for each type. "+
			"Delete the one whose plan adopts nothing.", unlisted)
	}
	for _, zoneType := range t.eachZoneType() {
		t.placements = append(t.placements, placement{zoneType, ids, domains})
	}
}

func (t *translation) eachZoneType() []v1alpha1.ZoneType {
	if len(t.zoneTypes) == 0 {
		return []v1alpha1.ZoneType{""}
	}
	return t.zoneTypes
}

func (t *translation) listZones(domains []string) (placements []placement, _ error) {
	switch {
	case t.options.ListZones == nil:
		return nil, errors.New("the import is offline")
	case t.failed():
		return nil, errors.New("the import has failed")
	case t.unresolved(zoneIDFilter):
		return nil, errors.New("their ids are unknown")
	}
	for _, zoneType := range t.eachZoneType() {
		target, err := t.withoutDomains(zoneType)
		if err != nil {
			return nil, err
		}
		zones, err := t.options.ListZones(target, t.credentials)
		if err != nil {
			return nil, err
		}
		placements = append(placements, t.group(zoneType, zones, domains)...)
	}
	if len(placements) == 0 {
		return nil, errors.New("the credentials see no zone that the filters admit")
	}
	return placements, nil
}

// withoutDomains returns the DNSTarget with which to look for them.
// The CRD's rules hold here too, among them that one's own identity goes to no other endpoint.
func (t *translation) withoutDomains(zoneType v1alpha1.ZoneType) (*v1alpha1.DNSTarget, error) {
	target := t.target()
	placement{zoneType: zoneType, domains: []string{"zones.invalid"}}.applyTo(&target.Spec)
	admitted, err := migrate.Admit(target)
	if err != nil {
		return nil, err
	}
	return target, admitted.Decode(target)
}

// group keeps the zones that external-dns writes to. One whose name is taken goes to a further placement.
func (t *translation) group(zoneType v1alpha1.ZoneType, zones []backend.HostedZone, domains []string) (groups []placement) {
	ids, seen := t.zoneIDs(), map[string]int{}
	slices.SortFunc(zones, func(a, b backend.HostedZone) int { return strings.Compare(a.ID, b.ID) })
	for _, zone := range zones {
		within := t.domainsIn(zone.Name, domains)
		named := slices.ContainsFunc(ids, func(id string) bool { return strings.HasSuffix(zone.ID, id) })
		if len(within) == 0 || (len(ids) > 0 && !named) {
			continue
		}
		at := seen[zone.Name]
		if seen[zone.Name]++; at == len(groups) {
			groups = append(groups, placement{zoneType: zoneType})
		}
		groups[at].ids, groups[at].domains = append(groups[at].ids, zone.ID), migrate.SortedSet(dnsname.Outermost(append(groups[at].domains, within...)))
	}
	if len(groups) == 1 && len(ids) == 0 {
		groups[0].ids = nil
	}
	return groups
}

// domainsIn returns what external-dns writes of a zone. It passes over a zone above its domains, unless it is told otherwise.
func (t *translation) domainsIn(zone string, domains []string) []string {
	if _, inside := dnsname.Enclosing(zone, domains); inside || len(domains) == 0 {
		return []string{zone}
	}
	takesParents := t.spec.Cloudflare != nil || (t.spec.Route53 != nil && t.on("aws-zone-match-parent"))
	if len(t.list("domain-filter")) > 0 && !takesParents {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(domains), func(domain string) bool { return !dnsname.Within(domain, zone) })
}
