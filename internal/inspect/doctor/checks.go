package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// checks is the table of checks. They run in this order, and findings of one severity are shown in it.
var checks = []*check{
	&filesCheck,
	&policiesCheck,
	&servicesCheck,
	&announcementsCheck,
	&portsCheck,
	&permissionsCheck,
	&conditionsCheck,
	&backendsCheck,
	&routersCheck,
	&namesCheck,
	&classesCheck,
	&routesCheck,
	&settingsCheck,
	&rulesCheck,
	&guardsCheck,
	&podsCheck,
	&certificatesCheck,
	&nginxCheck,
	&corefileCheck,
	&requestCheck,
}

// check is one line of the table. Each is declared in a file of its own, beside its function.
type check struct {
	name Check
	// reads are the kinds that it always needs. Read lists them, and each that is not known is reported as a gap.
	reads []*store.Kind
	// run is called even then, to judge what could be read. It is nil for the check whose findings explain makes.
	run   func(*checker)
	codes []Entry
}

// Check names a group of codes that need the same input.
type Check string

// The checks that other packages name.
const (
	// CheckPolicies is the audit.
	CheckPolicies Check = "policies"
	// CheckRequest has the codes that only a question about one name or URL can give.
	CheckRequest Check = "request"
)

// Code names a kind of finding. Users suppress by it, so it never changes.
type Code string

// Entry explains a code.
type Entry struct {
	Code Code
	// Check is filled in the Catalogue.
	Check    Check
	Severity reconcile.Severity
	// Step is the link of explain that a finding bears on. It is empty if there is none.
	Step       topology.Step
	Cause, Fix string
}

// Catalogue has the codes of all checks, in their order.
var Catalogue []Entry

// An initializer would be a cycle, since the checks' functions read the Catalogue.
func init() {
	for _, one := range checks {
		for _, entry := range one.codes {
			entry.Check = one.name
			Catalogue = append(Catalogue, entry)
		}
	}
}

// Step returns the link of explain that the code bears on, or nothing.
func (c Code) Step() topology.Step { return Catalogue[c.position()].Step }

func (c Code) position() int {
	return slices.IndexFunc(Catalogue, func(entry Entry) bool { return entry.Code == c })
}

// ParseCode takes a code in any case.
func ParseCode(text string) (Code, error) {
	var known []Code
	for _, entry := range Catalogue {
		if strings.EqualFold(string(entry.Code), strings.TrimSpace(text)) {
			return entry.Code, nil
		}
		known = append(known, entry.Code)
	}
	return "", fmt.Errorf("%q is not a code; choose from %s", text, known)
}
