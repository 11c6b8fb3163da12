package removal

import (
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
)

const (
	defaultLimit = 5
	// maxListed keeps a status small.
	maxListed = 1000
)

// Limit returns a spec's deletionLimit, or else the default for a DNSTarget or Router with this many names or items.
func Limit(written *int32, owned int) int {
	if written != nil {
		return int(*written)
	}
	return min(defaultLimit, owned/2)
}

// Status returns the form that a status holds, with the spec's deletionLimit. It is nil for no hold.
func (h *Hold) Status(limit *int32) *v1alpha1.HeldRemovals {
	if h == nil {
		return nil
	}
	return &v1alpha1.HeldRemovals{
		ID: h.ID, Since: metav1.NewTime(h.Since), Count: int32(h.Count), Names: h.Keys[:min(len(h.Keys), maxListed)], DeletionLimit: limit,
	}
}

// Resumed returns the hold in a status, unless the spec's deletionLimit has changed since.
func Resumed(held *v1alpha1.HeldRemovals, limit *int32) *Hold {
	if held == nil || !reflect.DeepEqual(held.DeletionLimit, limit) {
		return nil
	}
	return &Hold{ID: held.ID, Since: held.Since.Time, Count: int(held.Count), Keys: held.Names}
}
