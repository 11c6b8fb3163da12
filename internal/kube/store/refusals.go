package store

import (
	"maps"
	"slices"
	"sync"
)

// Refusal is a list that the API server forbade.
type Refusal struct {
	Kind *Kind
	// Namespace is empty for the whole cluster.
	Namespace string
	Err       error
}

// refusals has the last for each scope.
type refusals struct {
	mutex   sync.Mutex
	byScope map[scope]Refusal
}

func (r *refusals) add(asked scope, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.byScope[asked] = Refusal{asked.kind, asked.namespace, err}
}

// Refusals returns, in no order, what List and Load were forbidden, whoever called them.
func (s *Store) Refusals() []Refusal {
	s.refusals.mutex.Lock()
	defer s.refusals.mutex.Unlock()
	return slices.Collect(maps.Values(s.refusals.byScope))
}

// Within returns a store of the same cluster in which a query that names no namespace reads this one. A kind that has
// no namespace is unknown in it. Both stores have the same Refusals.
func (s *Store) Within(namespace string) *Store {
	narrow := OfCluster(s.cluster)
	narrow.within, narrow.refusals = namespace, s.refusals
	return narrow
}
