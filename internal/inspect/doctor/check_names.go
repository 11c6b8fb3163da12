package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/source/keys"
)

// The codes of this check.
const (
	NameConflict       Code = "NameConflict"
	NameRefused        Code = "NameRefused"
	NameStale          Code = "NameStale"
	NameWithoutAddress Code = "NameWithoutAddress"
	NameOutsideTargets Code = "NameOutsideTargets"
	NameDiffers        Code = "NameDiffers"
	AliasLeadsNowhere  Code = "AliasLeadsNowhere"
	WildcardHidden     Code = "WildcardHidden"
	RemovalsHeld       Code = "RemovalsHeld"
	NoEffect           Code = "NoEffect"
	SharedOwner        Code = "SharedOwner"
)

var namesCheck = check{
	name:  "names",
	reads: []*store.Kind{store.DNSTargets},
	run:   (*checker).checkNames,
	codes: []Entry{
		{
			Code: NameConflict, Severity: reconcile.SeverityError, Step: topology.StepDNS,
			Cause: "Another object, owner or hand-made record has the name",
			Fix:   "Choose another name, or remove or adopt what holds it",
		},
		{
			Code: NameRefused, Severity: reconcile.SeverityError, Step: topology.StepDNS,
			Cause: "A name cannot be published as its object asks",
			Fix:   "Correct the object or the DNSTarget as the cause says",
		},
		{
			Code: NameStale, Severity: reconcile.SeverityWarning, Step: topology.StepDNS,
			Cause: "A name's object lost its address, so its last record goes after `staleAfter`",
			Fix:   "Mend the object's controller or load balancer, or delete the object",
		},
		{
			Code: NameWithoutAddress, Severity: reconcile.SeverityWarning, Step: topology.StepDNS,
			Cause: "A name is not published, because its object has no address",
			Fix:   "Mend the object's controller or load balancer, or set the annotation `portico.dev/target`",
		},
		{
			Code: NameOutsideTargets, Severity: reconcile.SeverityWarning, Step: topology.StepDNS,
			Cause: "A name is in no domain of a DNSTarget that selects its object",
			Fix:   "Add the domain to a DNSTarget, or annotate the object `portico.dev/dns: \"false\"`",
		},
		{
			Code: NameDiffers, Severity: reconcile.SeverityWarning, Step: topology.StepDNS,
			Cause: "A backend holds or serves something other than the plan",
			Fix:   "If this lasts, check that the operator runs, and read the DNSTarget's conditions",
		},
		{
			Code: AliasLeadsNowhere, Severity: reconcile.SeverityError, Step: topology.StepDNS,
			Cause: "A name is an alias of one in the same zone that has no address",
			Fix:   "Correct or remove the object's target annotation, or publish the name that it leads to",
		},
		{
			Code: WildcardHidden, Severity: reconcile.SeverityWarning, Step: topology.StepDNS,
			Cause: "A wildcard does not answer for a name, because that has other records, such as a TXT, at or below it",
			Fix:   "Add the name as a host of the object, give it an address, or remove those records",
		},
		{
			Code: RemovalsHeld, Severity: reconcile.SeverityWarning, Step: topology.StepDNS,
			Cause: "Names, or a Router's items, wait for approval to be removed or to change hands",
			Fix:   "Restore their objects or their addresses, or run `portico approve`",
		},
		{
			Code: SharedOwner, Severity: reconcile.SeverityError, Step: topology.StepDNS,
			Cause: "Another installation has written names, or a Router's items, with the same owner",
			Fix:   "Give each installation its own owner. If the other is gone, do as the cause says",
		},
		{
			Code: NoEffect, Severity: reconcile.SeverityWarning, Step: topology.StepDNS,
			Cause: "An annotation of Portico's, or a field of a DNSTarget's `select`, is misspelt or changes nothing",
			Fix:   "Correct or remove it as the cause says",
		},
	},
}

// problemCodes leaves the other reasons to NameRefused.
var problemCodes = map[fault.Reason]Code{
	plan.ConflictingClaims: NameConflict,
	plan.NameHeld:          NameConflict,
	plan.ForeignRecord:     NameConflict,
	plan.OwnedByOther:      NameConflict,
	plan.Reserved:          NameConflict,
	plan.TargetConflict:    NameConflict,
	plan.NotAdopted:        NameConflict,
	ownership.SharedOwner:  SharedOwner,
	plan.StaleRecord:       NameStale,
	plan.NoAddress:         NameWithoutAddress,
	plan.DomainDropped:     NameOutsideTargets,
}

func (c *checker) checkNames() {
	for _, preview := range c.previews {
		c.checkPreview(preview)
	}
	for _, target := range c.model.Targets {
		c.checkResolution(target)
	}
	if c.Unseen(object.DNSTarget, "") == nil {
		c.checkCoverage()
	}
	c.checkOwnAnnotations()
}

// checkOwnAnnotations covers every object that was listed, whether or not a DNSTarget selects it.
func (c *checker) checkOwnAnnotations() {
	readers := keys.ReadersOf(listed[*v1alpha1.DNSTarget](c.Snapshot, object.DNSTarget))
	readers.Partial = c.fromFiles
	for kind, list := range c.lists {
		for _, one := range list.items {
			var messages []string
			if one.Object != nil {
				messages = readers.Review(one.Object)
			} else {
				messages = readers.ReviewOther(kind, one.Full)
			}
			for _, message := range messages {
				c.find(NoEffect, object.RefOf(kind, one.Full), "%s", message)
			}
		}
	}
}

func (c *checker) checkPreview(preview Preview) {
	target := object.RefOf(object.DNSTarget, preview.Target)
	if preview.Failure != nil {
		c.miss(target, cmp.Or(c.doubtAbout(preview), target.String()+": its backend could not be read"))
	}
	for _, cause := range preview.Unreadable {
		c.miss(target, cause)
	}
	for _, problem := range preview.Problems {
		c.checkProblem(target, problem)
	}
	switch {
	case c.offline:
		c.skip(topology.ErrOffline.Error())
	case preview.Failure != nil || preview.Target.Spec.DryRun:
	case c.fromFiles:
		c.skip("files need not be applied yet; `portico plan` compares them with the backends")
	default:
		c.checkDrift(target, preview)
	}
}

func (c *checker) checkProblem(target object.Ref, problem reconcile.Problem) {
	code, subject := problemCodes[problem.Reason], strings.TrimSpace(problem.Name+" in "+target.String())
	switch {
	case c.fromFiles && (code == NameStale || code == NameWithoutAddress):
		c.skip(elsewhere)
	case problem.Reason == claim.NoEffect: // It is one finding, however many DNSTargets report it.
		c.find(NoEffect, cmp.Or(problem.Object, target), "%s", problem.Message)
	case problem.Name == "" && problem.Object == (object.Ref{}):
		c.find(cmp.Or(code, BackendFaulty), target, "%s", problem.Message)
	default:
		c.findOn(Topic{Host: problem.Name, Via: target}, cmp.Or(code, NameRefused), cmp.Or(problem.Object, target), "%s: %s", subject, problem.Message)
	}
}

func (c *checker) checkDrift(target object.Ref, preview Preview) {
	if preview.Repair != "" {
		c.find(NameDiffers, target, "%s", preview.Repair)
	}
	for _, line := range preview.Lines {
		if line.After == nil {
			continue
		}
		owner, before, after := target, record.Write{Before: line.Stored, After: *line.After}.Replaced(), line.After.Records
		if len(line.Claimants) > 0 {
			owner = line.Claimants[0]
		}
		cause := fmt.Sprintf("%s in %s has %s, and should have %s", line.Stored.Name, target, cmp.Or(before.String(), "no record"),
			cmp.Or(after.String(), "none"))
		if before.String() == after.String() {
			cause = fmt.Sprintf("%s in %s has another TTL, setting or ownership mark than it should", line.Stored.Name, target)
		}
		topic := Topic{Host: line.Stored.Name, Via: target}
		if line.State == plan.Held {
			c.findOn(topic, RemovalsHeld, target, "%s", cause)
		} else if line.State != plan.Waiting {
			c.findOn(topic, NameDiffers, owner, "%s", cause)
		}
	}
}

// checkCoverage finds the names that some DNSTarget selects and none has a domain for.
func (c *checker) checkCoverage() {
	covered := map[string]bool{}
	var doubtful []string // The domains of targets that may not know all of their names.
	for _, preview := range c.previews {
		for _, line := range preview.Lines {
			covered[line.Stored.Name] = covered[line.Stored.Name] || line.State != ""
		}
		if preview.Failure != nil || len(preview.Unreadable) > 0 {
			doubtful = append(doubtful, preview.Target.Spec.Domains...)
		}
	}
	for _, preview := range c.previews {
		for _, line := range preview.Lines {
			name := line.Stored.Name
			if covered[name] || slices.ContainsFunc(doubtful, func(domain string) bool {
				return dnsname.Within(name, dnsname.Canonical(domain))
			}) {
				continue
			}
			for _, claimant := range line.Claimants {
				c.findOn(Topic{Host: name}, NameOutsideTargets, claimant, "%s is in no domain of a DNSTarget that selects this object", name)
			}
		}
	}
}
