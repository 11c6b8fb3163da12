package record

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
)

// Exclusion describes records that a backend cannot store. It is plain data, so that a plan and the backend judge by the same rule.
type Exclusion struct {
	// Types, Name and Value must all match. One that is left out matches any record.
	Types       []Type
	Name, Value *regexp.Regexp
	// Why gives the cause, and how to mend it.
	Why string
}

// Equal reports whether both say the same.
func (e Exclusion) Equal(other Exclusion) bool {
	return slices.Equal(e.Types, other.Types) && fmt.Sprintln(e.Name, e.Value, e.Why) == fmt.Sprintln(other.Name, other.Value, other.Why)
}

// Exclusions are those of one backend.
type Exclusions []Exclusion

// Check returns why a set cannot be stored at a name, or nil.
func (all Exclusions) Check(name string, set Set) error {
	for _, e := range all {
		if (e.Types == nil || slices.Contains(e.Types, set.Type)) && (e.Name == nil || e.Name.MatchString(name)) &&
			(e.Value == nil || slices.ContainsFunc(set.Values, e.Value.MatchString)) {
			return errors.New(e.Why)
		}
	}
	return nil
}
