package store

import "strings"

// Knowledge is how far the objects of a kind can be trusted.
type Knowledge int

const (
	// Unread means that the first read has not ended.
	Unread Knowledge = iota
	// Known means complete and current.
	Known
	// Unknown means that the objects held, if any, may be out of date.
	Unknown
	// Incomplete means that the objects held are current, but there may be more.
	Incomplete
)

// Status is the state of one query's kind.
type Status struct {
	Knowledge Knowledge
	// Err says what went wrong and how to mend it. It is nil only if the kind is Known.
	Err error
	// Uninstalled means that the kind is empty because its CRD is going or gone.
	// With ConfirmDeletions it stays true after the CRD is back, until an object comes.
	Uninstalled bool
	// Settling means that the kind is Incomplete only because files are changing. It lacks no object that they held before.
	Settling bool
	// EmptyFiles is nil if no file is empty. It is here so that it always matches the objects.
	EmptyFiles *EmptyFiles
}

// Cause returns the text of Err on one line, or nothing.
func (s Status) Cause() string {
	if s.Err == nil {
		return ""
	}
	return strings.ReplaceAll(s.Err.Error(), "\n", "; ")
}

func (s Status) equal(other Status) bool {
	return s.Knowledge == other.Knowledge && s.Uninstalled == other.Uninstalled && s.Cause() == other.Cause() &&
		s.Settling == other.Settling && s.EmptyFiles == other.EmptyFiles
}
