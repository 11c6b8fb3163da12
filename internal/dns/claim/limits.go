package claim

import (
	"fmt"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// What one object may ask of one DNSTarget.
const (
	// MaxNames counts names, valid or not.
	MaxNames = 10_000
	// MaxRecords counts each target of each name.
	MaxRecords = 100_000
	// MaxTargets is for one name. It is more than DNS messages hold: about 4,090 IPv4 or 2,340 IPv6 addresses.
	MaxTargets = 5_000
	// maxProperties is the size in bytes of a record's provider properties, which go with each of the object's names.
	maxProperties = 2_048
)

// The reasons for refusing what is over a limit.
const (
	TooManyNames       fault.Reason = "TooManyNames"
	TooManyRecords     fault.Reason = "TooManyRecords"
	TooManyTargets     fault.Reason = "TooManyTargets"
	PropertiesTooLarge fault.Reason = "PropertiesTooLarge"
)

var (
	errTargets    = fmt.Errorf("the name has more than %d targets, so it is not written or removed; give it fewer", MaxTargets)
	errProperties = fmt.Errorf("the name's provider properties take more than %d bytes, so it is not written or removed; shorten them", maxProperties)
)

// overflows reports whether the object is refused whole, so that reading more of it is of no use.
func (r *Result) overflows() bool {
	return len(r.Claims)+len(r.Problems) > MaxNames || r.records > MaxRecords
}

// refusedWhole takes the place of a result that overflows. Which of the names are still wanted was not read, so those that the object holds stay.
func (r *Result) refusedWhole(ref object.Ref) Result {
	reason, excess := TooManyNames, fmt.Sprintf("%d names", MaxNames)
	if r.records > MaxRecords {
		reason, excess = TooManyRecords, fmt.Sprintf("%d records, counting each target of each name", MaxRecords)
	}
	return Result{PartlyRead: true, Read: r.Read, Problems: []reconcile.Problem{{
		Object: ref, Reason: reason,
		Message: "the object has more than " + excess + ", so none of its names is written or removed; split it into several objects",
	}}}
}

// setRecords replaces the records of a claim, and counts them.
func (c *claimer) setRecords(claim *Claim, records record.Sets) {
	c.result.records += records.Count() - claim.Records.Count()
	claim.Records = records
}

// dropOversized refuses the claims that are over a limit of one name. They count as not read, so their names stay as they are.
func (c *claimer) dropOversized() {
	c.result.Claims = slices.DeleteFunc(c.result.Claims, func(claim Claim) bool {
		reason, err := c.excessOf(&claim)
		if err != nil {
			c.result.Problems = append(c.result.Problems, claim.Problem(reason, "%v", err))
			c.result.PartlyRead = true
		}
		return err != nil
	})
}

func (c *claimer) excessOf(claim *Claim) (fault.Reason, error) {
	switch {
	case claim.Records.Count() > MaxTargets:
		return TooManyTargets, errTargets
	case c.largeProperties[claim.Name] || len(c.settings.properties) > maxProperties:
		return PropertiesTooLarge, errProperties
	}
	return "", nil
}
