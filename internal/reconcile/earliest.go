package reconcile

import "time"

// Earliest treats the zero time as never.
func Earliest(times ...time.Time) (earliest time.Time) {
	for _, one := range times {
		if earliest.IsZero() || (!one.IsZero() && one.Before(earliest)) {
			earliest = one
		}
	}
	return earliest
}
