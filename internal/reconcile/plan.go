package reconcile

import "github.com/portico-k8s/portico/api/v1alpha1"

// Plan is what a part would do for one of Portico's objects, if an operator started now.
type Plan struct {
	// Name is the object's. It is empty in the plan that says why the objects could not be listed.
	Name string
	// Mode is the object's backend, engine, action or mode.
	Mode   string
	DryRun bool

	Changes []Change
	// Repairs say how what a backend serves differs from what it has saved.
	Repairs []string
	// Waiting is why none of the changes is made yet.
	Waiting string
	// Blocked says that there may be further changes once Problems are mended, or once what Notes name has ended.
	Blocked  bool
	Problems []v1alpha1.Problem
	// Unknown lists what could not be read. While it is not empty, the rest is incomplete.
	Unknown []string
	Notes   []string
	// Checked is how many objects an audit judged.
	Checked int
}

// Unlisted is the plan of a part whose objects could not be listed.
func Unlisted(err error) Plan { return Plan{Unknown: []string{err.Error()}} }

// UpToDate reports whether it is known that nothing is to be written.
func (p *Plan) UpToDate() bool {
	return len(p.Changes)+len(p.Repairs)+len(p.Unknown) == 0 && !p.Blocked
}
