package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// RemovalStatus is what a DNSTarget or a Router remembers of its removals.
type RemovalStatus struct {
	// HeldRemovals is the set that waits for `portico approve`.
	// +optional
	HeldRemovals *HeldRemovals `json:"heldRemovals,omitempty"`

	// RecentRemovals are those that count towards burstLimit after a restart.
	// +optional
	RecentRemovals *RecentRemovals `json:"recentRemovals,omitempty"`
}

// HeldRemovals is a set of removals that Portico will not make unasked.
type HeldRemovals struct {
	// ID identifies exactly this set, on this occasion. The annotation portico.dev/approve-removals approves the set by it.
	ID string `json:"id"`
	// Since is when the hold began.
	Since metav1.Time `json:"since"`
	// Count is the size of the set.
	Count int32 `json:"count"`
	// Names lists the first 1000 names of the set.
	// +listType=atomic
	Names []string `json:"names"`
	// DeletionLimit is the spec's value during the hold. If the spec's value changes, the set is judged again.
	// +optional
	DeletionLimit *int32 `json:"deletionLimit,omitempty"`
	// BurstLimit is the spec's value during the hold. If the spec's value changes, the set is judged again.
	// +optional
	BurstLimit *intstr.IntOrString `json:"burstLimit,omitempty"`
}

// RecentRemovals counts the removals that went ahead unasked within ten minutes.
type RecentRemovals struct {
	// Count is how many there were.
	Count int32 `json:"count"`
	// Last is when the last of them was found to be due.
	Last metav1.Time `json:"last"`
}
