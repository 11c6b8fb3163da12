package operator

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/kube/listwatch"
)

// +kubebuilder:rbac:groups="",namespace=portico-system,resources=secrets,verbs=list;watch

const firstListPatience = 10 * time.Second

// secrets follows the Secrets of the operator's namespace. It is apart from the manager's cache,
// which would stop every controller if Secrets could not be listed.
type secrets struct {
	api *kube.Cluster
	// answered is closed once the first list has ended, either way.
	answered chan struct{}
	answer   func()

	mu     sync.Mutex
	byName map[string]map[string][]byte
	// failure is why a Secret that is not in byName may exist all the same.
	failure   error
	listeners map[*listener]struct{}
}

type listener struct{ changed func(name string) }

type secret struct {
	name string
	data map[string][]byte
}

func newSecrets(api *kube.Cluster) *secrets {
	s := &secrets{api: api, answered: make(chan struct{}), listeners: map[*listener]struct{}{}, failure: errors.New("the Secrets are not listed yet")}
	s.answer = sync.OnceFunc(func() { close(s.answered) })
	return s
}

func (s *secrets) follow(ctx context.Context) error {
	defer s.answer()
	defer time.AfterFunc(firstListPatience, s.answer).Stop()
	source, err := s.api.Source(corev1.SchemeGroupVersion.WithResource("secrets"), "Secret")
	if err != nil {
		return err
	}
	source.Namespace, source.FieldSelector = s.api.Namespace, "type!=helm.sh/release.v1" // Those are large.
	listwatch.Follow(ctx, source, func(full runtime.Object) secret {
		return secret{full.(*corev1.Secret).Name, full.(*corev1.Secret).Data}
	}, s)
	return nil
}

// listen calls changed, until ctx ends, with the name of each Secret that changes, and with "" when any may have.
// It must not block.
func (s *secrets) listen(ctx context.Context, changed func(name string)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	added := &listener{changed}
	s.listeners[added] = struct{}{}
	context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.listeners, added)
	})
}

// get returns the last known data, even while the watch is broken.
func (s *secrets) get(name string) (map[string][]byte, error) {
	<-s.answered
	s.mu.Lock()
	defer s.mu.Unlock()
	data, ok := s.byName[name]
	switch {
	case ok:
		return data, nil
	case s.failure != nil:
		return nil, s.failure
	}
	return nil, s.api.MissingSecret(name)
}

func (s *secrets) Replace(all []secret) {
	s.update("", func() {
		s.byName, s.failure = map[string]map[string][]byte{}, nil
		for _, one := range all {
			s.byName[one.name] = one.data
		}
	})
}

func (s *secrets) Put(one secret) { s.update(one.name, func() { s.byName[one.name] = one.data }) }

func (s *secrets) Delete(one secret) { s.update(one.name, func() { delete(s.byName, one.name) }) }

func (s *secrets) Fail(err error) { s.update("", func() { s.failure = err }) }

func (s *secrets) update(name string, edit func()) {
	s.mu.Lock()
	before, failure := maps.Clone(s.byName), s.failure
	edit()
	changed := !reflect.DeepEqual(before, s.byName) || (failure == nil) != (s.failure == nil)
	listeners := maps.Clone(s.listeners)
	s.mu.Unlock()
	s.answer()
	if changed {
		for listener := range listeners {
			listener.changed(name)
		}
	}
}
