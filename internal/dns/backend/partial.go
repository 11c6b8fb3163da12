package backend

// PartialWrite is a refusal after which the name is no longer as it was read. It counts as ErrChanged.
type PartialWrite struct{ Cause error }

func (p PartialWrite) Error() string { return p.Cause.Error() }

// Is makes the caller read again.
func (PartialWrite) Is(target error) bool { return target == ErrChanged }
