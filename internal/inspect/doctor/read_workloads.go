package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/source"
)

// settings is what is kept of a controller's ConfigMap.
type settings struct {
	data    map[string]string
	ignores string
	err     error
}

// readSettings gets the ConfigMaps that controllers name, one by one.
func (s *Snapshot) readSettings(ctx context.Context, from Source) {
	s.settings = map[object.Ref]*settings{}
	for _, ref := range topology.ConfigMaps(s.objects()) {
		s.settings[ref] = &settings{}
	}
	inParallel(slices.Collect(maps.Keys(s.settings)), func(ref object.Ref) {
		var configMap corev1.ConfigMap
		err := from.Store.Reader().Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, &configMap)
		*s.settings[ref] = settings{configMap.Data, configMap.Annotations[IgnoreAnnotation], err}
	})
	for ref, kept := range s.settings {
		s.ignores[ref] = kept.ignores
	}
}

func (s *Snapshot) configMap(ref object.Ref) (map[string]string, error) {
	switch kept := s.settings[ref]; {
	case !apierrors.IsNotFound(kept.err):
		return kept.data, kept.err
	case s.fromFiles:
		return nil, source.ErrNotInFiles
	}
	return nil, nil
}

// findUnfollowed names, for an engine, a StatefulSet that runs it, or a chart of its name that was not rendered.
func (s *Snapshot) findUnfollowed() map[v1alpha1.IngressEngine]error {
	found := map[v1alpha1.IngressEngine]error{}
	for _, set := range s.network.sets.items {
		if traits := routing.NewWorkload(set.Ref, set.Pod).Engine; traits.Name != "" {
			found[traits.Name] = fmt.Errorf("%s runs %s and is not followed, so %w", set.Ref, traits.Title, topology.ErrUnknownController)
		}
	}
	for _, one := range routing.Engines {
		for _, unread := range s.read.unread {
			if traits := one.Traits(); !unread.Elsewhere && strings.Contains(unread.What+" "+unread.Supply, strings.ToLower(traits.Title)) {
				found[traits.Name] = fmt.Errorf("%s was not read, so %w", unread.What, source.ErrNotInFiles)
			}
		}
	}
	return found
}

func (s *Snapshot) objects() map[object.Kind][]source.Inspected {
	objects := map[object.Kind][]source.Inspected{}
	for kind, all := range s.lists {
		objects[kind] = all.items
	}
	return objects
}
