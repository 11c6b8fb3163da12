package claim

import (
	"fmt"
	"iter"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/nametemplate"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/ingress"
	"github.com/portico-k8s/portico/internal/source/kinds"
)

// Claims returns what one object asks for. An object that is not selected asks for nothing.
func (s *Selector) Claims(claimant source.Object, objects source.Objects) Result {
	result := s.ownClaims(claimant, objects)
	if mirrored, ok := claimant.(*ingress.Ingress); ok && s.mirror != nil && !result.overflows() {
		result = overlaid(result, s.mirror.claims(mirrored, objects))
	}
	if result.overflows() {
		result = result.refusedWhole(claimant.Metadata().Ref)
	} else {
		s.markElsewhere(claimant, objects, &result)
		s.review(claimant, objects, &result) // After the limits, so that a report cannot cost the object its names.
	}
	slices.SortFunc(result.Read, object.Ref.Compare)
	result.Read = slices.Clone(slices.Compact(result.Read))
	return result
}

func (s *Selector) ownClaims(claimant source.Object, objects source.Objects) Result {
	c := claimer{selector: s, objects: objects, meta: claimant.Metadata()}
	if !s.Selects(c.meta.Ref.Kind) || !c.selects() || !c.admits(claimant) {
		return c.result
	}
	c.readSettings()
	kinds.ByName[c.meta.Ref.Kind].Claim(claimant, &c)
	return c.finish()
}

// claimer collects the claims of one object. It implements source.Claimer.
type claimer struct {
	selector *Selector
	objects  source.Objects
	meta     *source.Meta
	settings settings
	// remarks concern every name of the object.
	remarks  []reconcile.Problem
	withheld bool
	result   Result
	// positions finds a name in result.Claims.
	positions map[string]int
	// refusals is result.Problems as a set.
	refusals map[reconcile.Problem]bool
	// largeProperties has the names with an entry whose properties are over the limit.
	largeProperties map[string]bool
}

func (c *claimer) Choice(name, first, second string) string {
	chosen, err := oneOf(c.annotations(), name, first, second)
	if err != nil {
		c.withhold(InvalidAnnotation, err)
	}
	return chosen
}

func (c *claimer) Selection() *source.Selection { return &c.selector.selection }

func (c *claimer) Get(ref object.Ref) source.Object {
	c.dependOn(ref)
	return c.objects.Get(ref)
}

func (c *claimer) All(kind object.Kind) iter.Seq[source.Object] {
	c.dependOn(object.Ref{Kind: kind})
	return c.objects.All(kind)
}

func (c *claimer) Members(group object.Ref) []source.Object {
	c.dependOn(group)
	members := c.objects.Members(group)
	for _, one := range members {
		c.dependOn(one.Metadata().Ref) // It may leave the group.
	}
	slices.SortFunc(members, func(a, b source.Object) int { return a.Metadata().Ref.Compare(b.Metadata().Ref) })
	return members
}

func (c *claimer) LacksTarget(why error) { c.withhold(TargetUnknown, why) }

func (c *claimer) SkipPart(why error) {
	c.refuse("", InvalidName, why)
	c.result.PartlyRead = true
}

func (c *claimer) Slices(service object.Ref) []*source.EndpointSlice {
	c.dependOn(source.SlicesOf(service.Namespace, service.Name))
	return c.objects.Slices(service)
}

func (c *claimer) WithTemplate(own []string) []string {
	if c.selector.template == nil || (len(own) > 0 && !c.selector.selection.TemplateAlways) {
		return own
	}
	ref := c.meta.Ref
	return slices.Concat(own, source.SplitValues(c.selector.template(nametemplate.Object{
		Kind: ref.Kind.Spelling(), Name: ref.Name, Namespace: ref.Namespace, Label: c.meta.Labels.Get,
	})))
}

func (c *claimer) ExactNames(hosts []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		seen := map[string]bool{}
		for _, host := range hosts {
			name, ok := c.Parse(host)
			if !ok || seen[name] || dnsname.IsWildcard(name) || !c.selector.admitsHost(name) {
				continue
			}
			seen[name] = true
			if c.result.overflows() || !yield(name) {
				return
			}
		}
	}
}

func (c *claimer) AddSRV(name string, values []string) {
	if claim := c.claim(name); claim != nil {
		c.setRecords(claim, claim.Records.With(c.settings.set(record.SRV, values)))
	}
}

func (c *claimer) dependOn(ref object.Ref) { c.result.Read = append(c.result.Read, ref) }

func (c *claimer) Targets(annotations source.Pairs, addresses []string) []string {
	if c.selector.selection.StatusOnly {
		return addresses
	}
	targets, err := c.selector.selection.Counted(annotations).Targets(addresses)
	if err != nil {
		c.withhold(InvalidTarget, err)
	}
	return targets
}

func (c *claimer) SkipClusterIP(hosts, clusterIPs []string, askedBy source.Annotation) {
	if _, wanted := c.selector.admittedTargets(clusterIPs); !wanted {
		return
	}
	why := fmt.Errorf("%s does not publish a cluster IP, which is rarely reachable from outside; "+
		"to publish it, use %shostname or internal-hostname, or set the DNSTarget's select.clusterIPs to All", askedBy.Key, source.OwnPrefix)
	for _, host := range hosts {
		name, ok := c.Parse(host)
		_, claimed := c.positions[name]
		if _, covered := dnsname.Enclosing(name, c.selector.domains); ok && covered && !claimed && c.selector.admitsHost(name) {
			c.refuse(name, ClusterIPNotSelected, why)
		}
	}
}

func (c *claimer) Point(hosts, targets []string) {
	targets, wanted := c.selector.admittedTargets(targets)
	if !wanted {
		c.result.records += len(hosts)
		return
	}
	records, err := recordsFor(targets, c.settings)
	var invalid string // All names share one text.
	if err != nil {
		invalid = reconcile.Shorten(err.Error())
	}
	for _, host := range hosts {
		if claim := c.claim(host); claim != nil {
			c.setRecords(claim, records)
			claim.Proxied, claim.AliasRecord, claim.Problems = c.settings.proxied, c.settings.aliasRecord, nil
			if err != nil {
				claim.Problems = []reconcile.Problem{{Name: claim.Name, Object: claim.Object, Reason: InvalidTarget, Message: invalid}}
			}
		}
	}
}

// claim returns the object's claim on a host, or nil if the host is invalid or not selected.
// The pointer is valid until the next call.
func (c *claimer) claim(host string) *Claim {
	if c.result.overflows() {
		return nil
	}
	name, ok := c.Parse(host)
	if !ok || !c.selector.admitsHost(name) {
		c.result.records++
		return nil
	}
	position, claimed := c.positions[name]
	if !claimed {
		if c.positions == nil {
			c.positions = map[string]int{}
		}
		position = len(c.result.Claims)
		c.positions[name] = position
		c.result.Claims = append(c.result.Claims, Claim{Name: name, Object: c.meta.Ref, Created: c.meta.Created, Rank: c.selector.rankOf(c.meta.Ref.Kind)})
	}
	return &c.result.Claims[position]
}

func (c *claimer) Parse(host string) (name string, ok bool) {
	name, err := dnsname.Parse(host)
	if err != nil {
		c.refuse(host, InvalidName, err)
	}
	return name, err == nil
}

// refuse reports a problem that leaves no name to claim.
func (c *claimer) refuse(host string, reason fault.Reason, err error) {
	if c.result.overflows() {
		return
	}
	if c.refusals == nil {
		c.refusals = map[reconcile.Problem]bool{}
	}
	problem := reconcile.Problem{Name: reconcile.Shorten(host), Object: c.meta.Ref, Reason: reason, Message: reconcile.Shorten(err.Error())}
	if !c.refusals[problem] {
		c.refusals[problem], c.result.Problems = true, append(c.result.Problems, problem)
	}
}

func (c *claimer) remark(reason fault.Reason, err error) {
	remark := reconcile.Problem{Object: c.meta.Ref, Reason: reason, Message: reconcile.Shorten(err.Error())}
	if !slices.Contains(c.remarks, remark) { // Each use of a bad target annotation finds it again.
		c.remarks = append(c.remarks, remark)
	}
}

// withhold is for an annotation that leaves it unclear whether the names are wanted.
// They are claimed without records, so that nothing new is exposed and nothing published is lost.
func (c *claimer) withhold(reason fault.Reason, err error) {
	c.remark(reason, err)
	c.withheld = true
}

func (c *claimer) finish() Result {
	if c.result.overflows() {
		return c.result
	}
	c.dropOversized()
	for i := range c.result.Claims {
		claim := &c.result.Claims[i]
		claim.Addressless = len(claim.Records) == 0 && len(claim.Problems) == 0 && !c.withheld
		for _, remark := range c.remarks {
			remark.Name = claim.Name
			claim.Problems = append(claim.Problems, remark)
		}
		if c.withheld {
			claim.Records = nil
		}
	}
	return c.result
}
