package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// problemCodes leaves the other reasons to NameRefused.
var problemCodes = map[fault.Reason]Code{
	plan.ConflictingClaims: NameConflict,
	plan.NameHeld:          NameConflict,
	plan.ForeignRecord:     NameConflict,
	plan.OwnedByOther:      NameConflict,
	plan.Reserved:          NameConflict,
	plan.TargetConflict:    NameConflict,
	plan.NotAdopted:        NameConflict,
	plan.StaleRecord:       NameStale,
	plan.NoAddress:         NameWithoutAddress,
	plan.DomainDropped:     NameOutsideTargets,
}

func (e *exam) checkNames(preview Preview) {
	target := object.RefOf(object.DNSTarget, preview.Target)
	for _, cause := range preview.Unreadable {
		e.miss(names, target, cause)
	}
	for _, problem := range preview.Problems {
		e.checkProblem(target, problem)
	}
	switch {
	case preview.Failure != nil || preview.Target.Spec.DryRun:
	case e.fromFiles:
		e.skip(names, "files need not be applied yet; `portico plan` compares them with the backends")
	default:
		e.checkDrift(target, preview)
	}
}

func (e *exam) checkProblem(target object.Ref, problem reconcile.Problem) {
	code, subject := problemCodes[problem.Reason], strings.TrimSpace(problem.Name+" in "+target.String())
	switch {
	case e.fromFiles && (code == NameStale || code == NameWithoutAddress):
		e.skip(names, elsewhere)
	case problem.Name == "" && problem.Object == (object.Ref{}):
		e.find(cmp.Or(code, BackendFaulty), target, "%s", problem.Message)
	default:
		e.findOn(Topic{Host: problem.Name, Via: target}, cmp.Or(code, NameRefused), cmp.Or(problem.Object, target), "%s: %s", subject, problem.Message)
	}
}

func (e *exam) checkDrift(target object.Ref, preview Preview) {
	if preview.Repair != "" {
		e.find(NameDiffers, target, "%s", preview.Repair)
	}
	for _, line := range preview.Lines {
		if line.After == nil {
			continue
		}
		owner, before, after := target, record.Write{Before: line.Stored, After: *line.After}.Replaced(), line.After.Records
		if len(line.Claimants) > 0 {
			owner = line.Claimants[0]
		}
		cause := fmt.Sprintf("%s in %s has %s, and should have %s", line.Stored.Name, target, cmp.Or(before.String(), "no record"), cmp.Or(after.String(), "none"))
		if before.String() == after.String() {
			cause = fmt.Sprintf("%s in %s has another TTL, setting or ownership mark than it should", line.Stored.Name, target)
		}
		if topic := (Topic{Host: line.Stored.Name, Via: target}); line.State == plan.Held {
			e.findOn(topic, RemovalsHeld, target, "%s", cause)
		} else if line.State != plan.Waiting {
			e.findOn(topic, NameDiffers, owner, "%s", cause)
		}
	}
}

// checkCoverage finds the names that some DNSTarget selects and none has a domain for.
func (e *exam) checkCoverage() {
	covered := map[string]bool{}
	var doubtful []string // The domains of targets that may not know all of their names.
	for _, preview := range e.previews.items {
		for _, line := range preview.Lines {
			covered[line.Stored.Name] = covered[line.Stored.Name] || line.State != ""
		}
		if preview.Failure != nil || len(preview.Unreadable) > 0 {
			doubtful = append(doubtful, preview.Target.Spec.Domains...)
		}
	}
	for _, preview := range e.previews.items {
		for _, line := range preview.Lines {
			name := line.Stored.Name
			if covered[name] || slices.ContainsFunc(doubtful, func(domain string) bool {
				return dnsname.Within(name, strings.ToLower(strings.TrimSuffix(domain, ".")))
			}) {
				continue
			}
			for _, claimant := range line.Claimants {
				e.findOn(Topic{Host: name}, NameOutsideTargets, claimant, "%s is in no domain of a DNSTarget that selects this object", name)
			}
		}
	}
}
