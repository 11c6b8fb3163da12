package removal

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
)

// maxListed keeps a status small.
const maxListed = 1000

// Status returns what must outlast a restart.
func (g *Gate) Status() (status v1alpha1.RemovalStatus) {
	if h := g.hold; h != nil {
		status.HeldRemovals = &v1alpha1.HeldRemovals{
			ID: h.id, Since: metav1.NewTime(h.since), Count: int32(h.count), Names: h.keys[:min(len(h.keys), maxListed)],
			DeletionLimit: g.limits.Deletion, BurstLimit: g.limits.Burst,
		}
	}
	if size := g.window.size(); size > 0 {
		status.RecentRemovals = &v1alpha1.RecentRemovals{Count: int32(size), Last: metav1.NewTime(g.window.last).Rfc3339Copy()}
	}
	return status
}

// Resume carries on from the Status of an earlier gate.
func (g *Gate) Resume(status v1alpha1.RemovalStatus) {
	if held := status.HeldRemovals; held != nil {
		g.hold, g.recount = &hold{id: held.ID, since: held.Since.Time, count: int(held.Count), keys: held.Names}, true
		g.limits = Limits{Deletion: held.DeletionLimit, Burst: held.BurstLimit}
	}
	if recent := status.RecentRemovals; recent != nil {
		g.window = window{last: recent.Last.Time, resumed: int(recent.Count), resumedAt: recent.Last.Time}
	}
}
