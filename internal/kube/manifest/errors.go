package manifest

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/portico-k8s/portico/internal/kube/object"
)

// maxNamed keeps a status and a log short when many files are at fault.
const maxNamed = 5

// Error is a fault in a manifest.
type Error struct {
	File string
	Line int
	// Object is zero for what has no name.
	Object object.Ref
	// Err leaves out the file. With an Object it begins with that, and wraps the rest.
	Err error

	// First is set for a second definition of an object, to the file of the first. Such a fault hides no other object.
	First string
	// SameSpec says that both definitions have the same spec, as when two Kustomizations apply one file with their own labels.
	SameSpec bool

	kind schema.GroupKind
}

func (e *Error) Error() string { return e.File + ": " + e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// ErrorAt returns the Error of a line.
func ErrorAt(file string, line int, format string, args ...any) error {
	return location{file: file, line: line}.errorf(format, args...)
}

// Unread is something that the files ask for and do not hold, such as what a chart makes, or a variable's value.
type Unread struct {
	// What is an object, a folder, an address or a variable.
	What  string `json:"what"`
	File  string `json:"file,omitempty"`
	Line  int    `json:"line,omitempty"`
	Cause string `json:"cause"`
	// Supply is the command or the flag that would supply it.
	Supply string `json:"supply,omitempty"`
	// Namespace is where its objects go. It is empty if that could be anywhere.
	Namespace string `json:"namespace,omitempty"`
	// Hosts are those that a chart's values plainly give.
	Hosts []string `json:"inferredHosts,omitempty"`
	// Values are those that a chart is given, and its version where no object has that. They may hold secrets.
	Values []any `json:"-"`
	// Charts are those that it installs, as far as the files tell.
	Charts []Chart `json:"-"`
	// Elsewhere says that it is for another cluster, which gets the Objects.
	Elsewhere bool     `json:"-"`
	Objects   []Object `json:"-"`
	// Unwaivable says that it stands where manifests may have been, so that nothing is removed even if the Set is Waived.
	Unwaivable bool `json:"-"`
}

func (u *Unread) Error() string {
	text := u.What + ": " + u.Cause
	if u.File != "" {
		text = u.File + ": " + text
	}
	if u.Supply != "" {
		text += "; supply it with: " + u.Supply
	}
	return text
}

// Join is errors.Join with a text that names only the first few.
func Join(failures ...error) error {
	all := joined(Causes(failures...))
	if len(all) == 0 {
		return nil
	}
	return all
}

type joined []error

func (j joined) Unwrap() []error { return j }

func (j joined) Error() string {
	var lines []string
	for _, err := range j[:min(len(j), maxNamed)] {
		lines = append(lines, err.Error())
	}
	if more := len(j) - maxNamed; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more, which `portico doctor` lists", more))
	}
	return strings.Join(lines, "\n")
}

// Causes takes joined errors apart, and leaves out nil.
func Causes(failures ...error) (causes []error) {
	for _, err := range failures {
		if several, is := err.(interface{ Unwrap() []error }); is {
			causes = slices.Concat(causes, Causes(several.Unwrap()...))
		} else if err != nil {
			causes = append(causes, err)
		}
	}
	return causes
}
