package reconcile

import (
	"fmt"

	"github.com/portico-k8s/portico/internal/kube/object"
)

// Action is what a change does. The values appear in plans, logs and metrics.
type Action string

// The values of Action.
const (
	Create Action = "create"
	Update Action = "update"
	Remove Action = "remove"
	// Adopt, Recreate and Delete apply to the objects of an IngressController.
	Adopt    Action = "adopt"
	Recreate Action = "recreate"
	Delete   Action = "delete"
)

// Stage says whether a change may be made yet. Only the gate on removals makes one wait.
type Stage int

const (
	// Due means that it may go ahead.
	Due Stage = iota
	// Delayed means that deleteAfter has not passed.
	Delayed
	// Held means that it needs `portico approve`.
	Held
)

// Change is one thing that a part decided to change. It holds no credential.
// What it takes to carry the change out is in the part's own Write, which embeds or yields a Change.
type Change struct {
	Action Action
	// Subject is what changes: a Kubernetes object, a router's item with its list as Kind, or a host name with no Kind.
	Subject object.Ref
	// Key is set if only this key of a ConfigMap changes.
	Key string
	// Object is the object whose host name or item it is.
	Object object.Ref
	Stage  Stage

	// Summary says in one line what changes, and Details in several.
	Summary string
	Details []string
	// Before and After are the subject's whole content, where that is small. They encode as JSON.
	Before, After fmt.Stringer

	// Widens says how the change lets more clients in.
	Widens []string
	// Adopts says that an Update takes the subject over from another owner.
	Adopts bool
	// Recreates says that the subject is deleted and made again, by this change or by the one after its adoption.
	Recreates bool
}

// Text is a Change's Before or After that is a plain string.
type Text string

func (t Text) String() string { return string(t) }
