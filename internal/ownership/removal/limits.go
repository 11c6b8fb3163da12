package removal

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// few removals are never a burst, and are the most that the default deletionLimit lets through.
const few = 5

var defaultBurst = intstr.FromString("25%")

// Limits are a spec's deletionLimit and burstLimit. Either may be nil.
type Limits struct {
	Deletion *int32
	Burst    *intstr.IntOrString
}

func (l Limits) equal(other Limits) bool {
	return ptr.Equal(l.Deletion, other.Deletion) && l.burstOrDefault() == other.burstOrDefault()
}

// deletion returns the most inferred removals that need no approval, among this many names or items.
func (l Limits) deletion(owned int) int {
	if l.Deletion != nil {
		return int(*l.Deletion)
	}
	return min(few, owned/2)
}

// burst returns the most removals in a Window that need no approval, among this many names or items.
func (l Limits) burst(owned int) int {
	limit, _ := intstr.GetScaledValueFromIntOrPercent(new(l.burstOrDefault()), owned, false) // The CRD allows nothing that fails.
	return max(few, limit)
}

// burstOrDefault takes a count in quotes for a count.
func (l Limits) burstOrDefault() intstr.IntOrString {
	return intstr.Parse(cmp.Or(l.Burst, &defaultBurst).String())
}
