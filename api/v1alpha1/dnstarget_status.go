package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// DNSTargetStatus is what the last pass found.
type DNSTargetStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions holds Ready, SourcesReadable, BackendReachable and DeletionsHeld.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Backend is the kind of backend.
	// +optional
	Backend string `json:"backend,omitempty"`

	// Names is how many names on the backend are this target's.
	// +optional
	Names int32 `json:"names"`

	// PendingChanges is how many names wait to be written, or would be without dryRun.
	// +optional
	PendingChanges int32 `json:"pendingChanges,omitempty"`

	// ProblemCount is how many problems there are, listed or not.
	// +optional
	ProblemCount int32 `json:"problemCount"`

	// Problems lists at most 50 problems, by name. `portico names` shows all.
	// +listType=atomic
	// +optional
	Problems []Problem `json:"problems,omitempty"`

	RemovalStatus `json:",inline"`

	// Stale lists the names whose objects have lost their addresses, and whose records stay until staleAfter has passed.
	// +optional
	Stale *StaleStatus `json:"stale,omitempty"`

	// Domains are those of the spec, and dropped ones in which records remain.
	// +listType=atomic
	// +optional
	Domains []string `json:"domains,omitempty"`
}

// Problem says why a name is not published as its object asks.
type Problem struct {
	// Name is the host name or, for a Router, the item that the problem is about.
	// +optional
	Name string `json:"name,omitempty"`
	// Object is the claiming object, as Kind/namespace/name.
	// +optional
	Object string `json:"object,omitempty"`
	// Reason is a stable code.
	Reason string `json:"reason"`
	// Message gives the cause and the fix.
	Message string `json:"message"`
}

// StaleNames are names whose objects lost their addresses at one time.
type StaleNames struct {
	// Since is when these names' objects lost their addresses, moved forward by however long a source was unreadable afterwards.
	Since metav1.Time `json:"since"`
	// Names are the host names.
	// +listType=atomic
	Names []string `json:"names"`
}

// StaleStatus is the clock of spec.staleAfter.
type StaleStatus struct {
	// Groups lists the 1000 names that have been stale longest.
	// +listType=atomic
	Groups []StaleNames `json:"groups"`
	// Stopped is when the count towards staleAfter was paused, because a source cannot be read.
	// +optional
	Stopped *metav1.Time `json:"stopped,omitempty"`
}
