package explain

import (
	"cmp"
	"errors"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
)

// answer is a DNSTarget's nearest entry for the host.
type answer struct {
	topology.Answer

	name   *topology.Name
	target topology.Target
}

func (a answer) isUnserved() bool { return slices.Contains(a.target.Unserved, a.name.Host) }

func isDown(target topology.Target) bool {
	return target.Failure != nil && !errors.Is(target.Failure, topology.ErrOffline)
}

// targets returns those that have the host in a domain.
func (t *trace) targets() []topology.Target {
	return slices.DeleteFunc(slices.Clone(t.model.Targets), func(target topology.Target) bool {
		return !slices.ContainsFunc(target.Domains, func(domain string) bool { return dnsname.Within(t.Host, domain) })
	})
}

func (t *trace) findAnswers() {
	for _, name := range t.names {
		for _, one := range name.Answers {
			if !slices.ContainsFunc(t.answers, func(nearer answer) bool { return nearer.Target == one.Target }) {
				i := slices.IndexFunc(t.model.Targets, func(target topology.Target) bool { return target.Ref == one.Target })
				t.answers = append(t.answers, answer{one, name, t.model.Targets[i]})
			}
		}
	}
	var asked []string
	for _, one := range t.answers {
		asked = append(asked, one.wanted()...)
	}
	if len(asked) == 0 && t.claimed != nil {
		asked = addressesOf(t.claimed)
	}
	t.addresses = t.resolve(asked, topology.MaxAliases)
}

// resolve follows the aliases that the cluster itself claims.
func (t *trace) resolve(values []string, hops int) (addresses []string) {
	for _, value := range values {
		further := []string{value}
		if name := t.model.Name(value); name != nil && hops > 0 && t.model.EntryPointAt(value) == nil && len(addressesOf(name)) > 0 {
			further = t.resolve(addressesOf(name), hops-1)
		}
		for _, address := range further {
			addresses = source.AppendNew(addresses, address)
		}
	}
	return addresses
}

func addressesOf(name *topology.Name) (addresses []string) {
	for _, claim := range name.Claims {
		addresses = append(addresses, claim.Addresses...)
	}
	return source.Distinct(addresses)
}

// wanted returns where the plan points the name or, if that has no records for it, where its objects do.
func (a answer) wanted() []string {
	if len(a.Should) > 0 {
		return source.Distinct(topology.Destinations(a.Should))
	}
	return addressesOf(a.name)
}

// agrees reports whether the backend sends clients the right way, whatever else is amiss.
func (a answer) agrees() bool {
	return len(a.Does) > 0 && slices.Equal(source.Distinct(topology.Destinations(a.Does)), source.Distinct(append(a.wanted(), topology.Destinations(a.Beside)...)))
}

// lostConflicts returns the findings in which one object lost the name to another.
func (t *trace) lostConflicts() (lost []doctor.Finding) {
	for _, one := range t.answers {
		if len(one.Claimants) < 2 || len(one.Should) == 0 {
			continue
		}
		for _, finding := range withCode(t.index.OnHost(one.name.Host), doctor.NameConflict) {
			if finding.Topic.Via == one.Target && !slices.ContainsFunc(one.Holders, func(holder object.Ref) bool { return holder.String() == finding.Object }) {
				lost = append(lost, finding)
			}
		}
	}
	return lost
}

func (t *trace) dnsLink(all []*branch, lostAddress bool) *Link {
	link := newLink(topology.StepDNS)
	if !link.sees("DNSTargets", t.snapshot.Unseen(object.DNSTarget, "")) {
		return link
	}
	for _, one := range t.answers {
		if t.foreignRecords(one.target) == nil {
			t.judgeAnswer(link, one, lostAddress)
		}
	}
	for _, one := range t.answers {
		t.judgeServer(link, one)
	}
	for _, target := range t.targets() {
		t.judgeForeign(link, target, all)
		if t.asksUpstreams(target) {
			link.say(Skipped, "%s has no record for it, and gives the answer of its upstreams, which are not asked here", target.Ref)
		}
		for _, cause := range target.Unreadable {
			link.sees("the sources of "+target.Ref.String(), errors.New(cause))
		}
		if len(t.answers) == 0 && !link.sees("the records of "+target.Ref.String(), target.Failure) && t.claimed != nil && isDown(target) {
			link.judge(t.index.OnObject(target.Ref)...)
		}
	}
	switch {
	case t.claimed == nil:
		link.raise(Blocked)
	case len(t.answers) == 0 && link.State == None:
		t.judgeUnpublished(link, lostAddress)
	}
	if t.claimed != nil {
		for _, claim := range t.claimed.Claims {
			link.judge(withCode(t.index.OnObject(claim.Object), doctor.NoEffect)...)
		}
	}
	if t.claimed != nil && link.State != Broken && !lostAddress {
		t.judgeDestination(link, all)
	}
	return link
}

func (t *trace) judgeAnswer(link *Link, one answer, lostAddress bool) {
	subject, should := one.Target.String(), cmp.Or(one.Should.String(), listed(one.wanted()), "nothing")
	if one.name.Host != t.Host {
		subject += ", as " + one.name.Host + ","
	} else if one.Copy {
		subject += ", by a copy of a wildcard,"
	}
	unresolved := !t.resolves(link, one)
	switch {
	case !link.sees("the records of "+one.Target.String(), one.Unseen):
		link.say(Skipped, "%s should answer %s", subject, should)
	case one.isUnserved():
		link.say(Skipped, "%s should answer %s; it has saved %s, but does not serve that", subject, should, one.Does)
	case len(one.Claimants) == 0 && !one.Copy:
		link.say(Fine, "%s answers %s, but selects no object that claims it (%s)", subject, cmp.Or(one.Does.String(), "nothing"), one.State)
		if t.claimed != nil && (!one.agrees() || t.isLeaving(one)) {
			t.judgeUnpublished(link, lostAddress)
		}
	case one.agrees() && unresolved:
		link.say(Fine, "%s holds %s", subject, one.Does)
	case one.agrees():
		link.say(Fine, "%s answers %s, as it should", subject, cmp.Or(one.Should.String(), one.Does.String()))
		if beside := topology.Destinations(one.Beside); len(beside) > 0 {
			link.say(Skipped, "%s also answers %s, by a record that is not Portico's; that way is not followed", subject, listed(beside))
		}
	case one.DryRun:
		link.say(Skipped, "%s is a dry run: it would answer %s, and answers %s", subject, should, cmp.Or(one.Does.String(), "nothing"))
	case len(one.Should) == 0 && len(one.wanted()) == 0:
		link.say(Skipped, "%s has no address to give it, and answers %s", subject, cmp.Or(one.Does.String(), "nothing"))
	default: // A finding raises this, except in files, which need not be applied yet.
		link.say(Skipped, "%s should answer %s, and answers %s", subject, should, t.present(one))
		if t.snapshot.FromFiles() {
			link.say(Skipped, "files need not be applied yet")
		}
	}
	for _, finding := range t.index.OnObject(one.Target) {
		differs := finding.Code == doctor.NameDiffers
		link.weigh(finding, t.claimed != nil && (isDown(one.target) || (differs && one.isUnserved())))
		if differs && len(one.target.Unserved) == 0 {
			link.sees("what "+one.Target.String()+" serves", errors.New("it differs from what is saved"))
		}
	}
	for _, finding := range t.index.OnHost(one.name.Host) {
		symptom := finding.Code == doctor.NameStale || finding.Code == doctor.NameWithoutAddress || finding.Code == doctor.NameDiffers
		switch {
		case finding.Topic.Via != one.Target || slices.Contains(t.lostConflicts(), finding):
		case finding.Code == doctor.AliasLeadsNowhere || finding.Code == doctor.WildcardHidden: // resolves has judged this very host.
		case symptom && lostAddress && !one.agrees():
			link.raise(Blocked)
		default:
			link.weigh(finding, !one.agrees() && !one.DryRun && t.claimed != nil)
		}
	}
	if link.State == Skipped && one.Unseen == nil && !one.agrees() && len(one.Claimants) > 0 && !one.DryRun && !t.snapshot.FromFiles() && t.claimed != nil {
		link.sees("why "+one.Target.String()+" waits", errors.New("`portico names` gives its state as "+string(one.State)))
	}
}

// resolves reports whether the records that a DNSTarget is to have give the host an address, and otherwise says why not.
func (t *trace) resolves(link *Link, one answer) bool {
	if one.Unseen != nil || len(one.Claimants) == 0 || len(topology.Destinations(one.Should)) == 0 {
		return true
	}
	switch end := t.model.Resolve(one.target, t.Host); {
	case end.Outcome == topology.Resolves || (end.Name == t.Host && one.target.Zone == backend.NoZone):
		return true
	case end.Fails():
		link.weigh(doctor.Unresolved(one.Target, one.Claimants[0], t.Host, end), !one.DryRun)
	case end.Outcome == topology.Undecided:
		link.say(Skipped, "%s has no address for %s; what it answers for that is not known", one.Target, end.Name)
	case t.snapshot.FromFiles():
		link.sees("the address of "+end.Name, source.ErrNotInFiles)
	default:
		link.sees("the address of "+end.Name, errors.New("its object has no address yet"))
	}
	return false
}

// present returns what a DNSTarget answers now. For a name that does not exist, a wildcard may.
func (t *trace) present(one answer) string {
	if len(one.Does) > 0 {
		return one.Does.String()
	}
	for _, name := range t.names {
		for _, wider := range name.Answers {
			if wider.Target == one.Target && len(wider.Does) > 0 && !one.Copy {
				return "nothing of its own; " + name.Host + " has " + wider.Does.String()
			}
		}
	}
	return "nothing"
}

// judgeServer is for the built-in server, whose records are stored whether or not anything answers.
func (t *trace) judgeServer(link *Link, one answer) {
	if !one.target.Builtin || one.DryRun || t.claimed == nil {
		return
	}
	stopped, unseen := t.snapshot.StoppedOperators()
	link.sees("the operator's Deployment, which answers for "+one.Target.String(), unseen)
	for _, ref := range stopped {
		link.judge(doctor.NewFinding(doctor.OperatorUnavailable, ref, "no replica is available to give the answers of %s", one.Target))
	}
}

// asksUpstreams reports whether the built-in server passes queries for the host on.
func (t *trace) asksUpstreams(target topology.Target) bool {
	return target.Builtin && target.Zone == backend.NoZone && !target.DryRun && target.Failure == nil && t.claimed == nil &&
		len(t.answers) == 0 && t.model.Resolve(target, t.Host) == topology.Resolution{Outcome: topology.Undecided, Name: t.Host}
}

// foreignRecords returns what somebody else points the host itself at, if anything. That comes before any wildcard.
func (t *trace) foreignRecords(target topology.Target) record.Sets {
	if records := target.Others[t.Host]; len(topology.Destinations(records)) > 0 {
		return records
	}
	return nil
}

func (t *trace) judgeForeign(link *Link, target topology.Target, all []*branch) {
	records := t.foreignRecords(target)
	if records == nil {
		return
	}
	link.say(Fine, "%s answers %s, by a record that it does not keep", target.Ref, records)
	elsewhere := slices.ContainsFunc(t.resolve(topology.Destinations(records), topology.MaxAliases), func(address string) bool {
		return !slices.Contains(t.addresses, address) && !slices.ContainsFunc(all, func(one *branch) bool { return one.Has(address) })
	})
	hidden := slices.IndexFunc(t.answers, func(one answer) bool { return one.Target == target.Ref && len(one.Claimants) > 0 })
	switch {
	case !elsewhere || t.claimed == nil:
	case hidden >= 0:
		wildcard := t.answers[hidden]
		link.judge(doctor.NewFinding(doctor.NameConflict, wildcard.Claimants[0], "that record hides %s, which leads to %s",
			wildcard.name.Host, listed(wildcard.wanted())))
	default:
		link.say(Skipped, "the cluster expects %s; whether that record leads there is not known", cmp.Or(listed(t.addresses), "no address"))
	}
}

// isLeaving reports whether a record is about to go, with no other DNSTarget to take its place.
func (t *trace) isLeaving(one answer) bool {
	return (one.State == plan.Leaving || one.State == plan.Held) &&
		!slices.ContainsFunc(t.answers, func(other answer) bool { return len(other.Claimants) > 0 })
}

// judgeUnpublished is for a name that an object claims and no DNSTarget publishes.
func (t *trace) judgeUnpublished(link *Link, lostAddress bool) {
	outside := withCode(t.index.OnHost(t.claimed.Host), doctor.NameOutsideTargets)
	refused := withCode(t.index.OnHost(t.claimed.Host), doctor.NameRefused)
	switch claims := t.claimed.Claims; {
	case len(outside) > 0:
		link.weigh(outside[0], true)
	case len(refused) > 0:
		link.weigh(refused[0], true)
	case len(t.targets()) == 0 || !slices.ContainsFunc(claims, func(claim *topology.Claim) bool { return !claim.NoRecord }):
		link.say(Skipped, "no DNSTarget keeps this name; it should lead to %s", cmp.Or(listed(t.addresses), "the load balancer"))
	case lostAddress:
		link.raise(Blocked)
	default:
		link.judge(doctor.NewFinding(doctor.NameNotSelected, claims[0].Object, "%s has the domain of %s, but does not select this object",
			t.targets()[0].Ref, t.Host))
	}
}

// judgeDestination also covers what doctor cannot see in one object, such as a wildcard that leads to another controller.
func (t *trace) judgeDestination(link *Link, all []*branch) {
	if len(all) == 0 || len(all[0].Addresses) == 0 || len(all[0].claims) == 0 {
		return
	}
	for _, address := range t.addresses {
		other := t.model.EntryPointAt(address)
		if other == nil || slices.ContainsFunc(all, func(one *branch) bool { return one.Has(address) }) {
			continue
		}
		link.judge(doctor.PointsElsewhere(all[0].claims[0], t.Host, address, other))
	}
}
