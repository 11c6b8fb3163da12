package store

import (
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Refusal is a list that the API server forbade.
type Refusal struct {
	Kind *Kind
	// Namespace is empty for the whole cluster.
	Namespace string
	Err       error
}

// outcomes has the error of the last list of each scope.
type outcomes struct {
	mutex   sync.Mutex
	byScope map[scope]error
}

func (o *outcomes) note(asked scope, err error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.byScope[asked] = err
}

// Refusals returns, in no order, what List and Load were forbidden, whoever called them.
func (s *Store) Refusals() (all []Refusal) {
	s.outcomes.mutex.Lock()
	defer s.outcomes.mutex.Unlock()
	for asked, err := range s.outcomes.byScope {
		if apierrors.IsForbidden(err) {
			all = append(all, Refusal{asked.kind, asked.namespace, err})
		}
	}
	return all
}

// HasListed reports whether List or Load has read all objects of a kind in one namespace.
func (s *Store) HasListed(kind *Kind, namespace string) bool {
	s.outcomes.mutex.Lock()
	defer s.outcomes.mutex.Unlock()
	err, asked := s.outcomes.byScope[scope{kind: kind, namespace: namespace}]
	return asked && err == nil
}

// Within returns a store of the same cluster in which a query that names no namespace reads this one. A kind that has
// no namespace is unknown in it. Both stores have the same Refusals.
func (s *Store) Within(namespace string) *Store {
	narrow := OfCluster(s.cluster)
	narrow.within, narrow.outcomes = namespace, s.outcomes
	return narrow
}
