package topology

import (
	"maps"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// MaxAliases ends a loop of aliases.
const MaxAliases = 8

// Outcome is how a query for a name's address ends.
type Outcome int

// The values of Outcome.
const (
	// Resolves means an address, or an alias that leaves the target's domains.
	Resolves Outcome = iota
	// Undecided means that the backend's records do not tell, as where it passes a query on.
	Undecided
	// Waiting means that a name on the way has no address yet, but is claimed, or may be by what was not rendered.
	Waiting
	// NoName is NXDOMAIN, and NoAddress an answer without an address.
	NoName
	NoAddress
	Loop
)

// Resolution is where a query ends.
type Resolution struct {
	Outcome Outcome
	// Name is the last one on the way: the host, or the target of an alias.
	Name string
	// Wildcard, if set, would answer for Name but for the records at HiddenBy.
	Wildcard, HiddenBy string
}

// Fails reports whether the query is known to give no address.
func (r Resolution) Fails() bool { return r.Outcome >= NoName }

// zone is a Target's records once its plan is carried out.
type zone struct {
	records map[string]record.Sets
	// exists has, for each name that exists in the sense of RFC 4592, the first name with records at or below it.
	exists map[string]string
	// waiting are the names that are claimed and have no records.
	waiting map[string]bool
}

func (m *Model) zoneOf(target Target) *zone {
	if known := m.zones[target.Ref]; known != nil {
		return known
	}
	z := &zone{records: map[string]record.Sets{}, exists: map[string]string{}, waiting: map[string]bool{}}
	maps.Copy(z.records, target.Others)
	for _, line := range target.Lines {
		entry := line.Stored
		if line.After != nil && line.State != plan.Leaving && line.State != plan.Held {
			entry = *line.After
		}
		if all := entry.All(); len(all) > 0 {
			z.records[line.Stored.Name] = all
		}
		z.waiting[line.Stored.Name] = len(Destinations(entry.All())) == 0 && slices.ContainsFunc(line.Problems, lacksAddress)
	}
	for _, name := range slices.Sorted(maps.Keys(z.records)) {
		for above := name; above != "" && z.exists[above] == ""; above = dnsname.Parent(above) {
			z.exists[above] = name
		}
		z.exists[name] = name
	}
	m.zones[target.Ref] = z
	return z
}

// Resolve follows a host and its aliases through one Target's records, as they are once its plan is carried out.
func (m *Model) Resolve(target Target, host string) Resolution {
	for range MaxAliases {
		found, alias := m.lookUp(target, host)
		if alias == "" {
			return found
		}
		host = alias
	}
	return Resolution{Outcome: Loop, Name: host}
}

func (m *Model) lookUp(target Target, host string) (found Resolution, alias string) {
	found.Name = host
	domain, within := dnsname.Enclosing(host, target.Domains)
	if !within {
		return found, ""
	}
	z := m.zoneOf(target)
	owner, encloser := host, host
	for encloser != domain && z.exists[encloser] == "" {
		owner, encloser = dnsname.WildcardFor(encloser), dnsname.Parent(encloser)
	}
	if set, isAlias := z.records[owner].Get(record.CNAME); isAlias && len(set.Values) > 0 {
		return found, dnsname.Canonical(set.Values[0])
	}
	if len(Destinations(z.records[owner])) > 0 {
		return found, ""
	}
	for wildcard := range dnsname.Covering(encloser) {
		if found.Wildcard == "" && dnsname.IsWildcard(wildcard) && wildcard != owner && encloser != domain && len(Destinations(z.records[wildcard])) > 0 {
			found.Wildcard, found.HiddenBy = wildcard, z.exists[encloser]
		}
	}
	switch {
	case z.waiting[host] || z.waiting[owner] || m.partial:
		found.Outcome = Waiting
	case !m.hasLastWord(target, host, domain) || (target.Zone == backend.LooseZone && found.Wildcard != "" && found.HiddenBy != encloser):
		found.Outcome = Undecided
	case z.exists[owner] != "" || host == domain:
		found.Outcome = NoAddress
	default:
		found.Outcome = NoName
	}
	return found, ""
}

// hasLastWord reports whether a name that a Target lacks is known not to exist.
func (m *Model) hasLastWord(target Target, host, domain string) bool {
	return target.Zone != backend.NoZone && target.Failure == nil && len(target.Unreadable) == 0 && !slices.ContainsFunc(m.Targets, func(other Target) bool {
		theirs, within := dnsname.Enclosing(host, other.Domains)
		// The built-in server answers from the records of all its targets.
		return within && other.Ref != target.Ref && (len(theirs) > len(domain) || (other.Builtin && target.Builtin))
	})
}

// Unaddressed returns, in no order, the names that exist in a Target's zone and have neither an address nor an alias.
func (m *Model) Unaddressed(target Target) (names []string) {
	z := m.zoneOf(target)
	for name := range z.exists {
		if len(Destinations(z.records[name])) == 0 {
			names = append(names, name)
		}
	}
	return names
}

func lacksAddress(problem reconcile.Problem) bool { return problem.Reason == plan.NoAddress }
