package externaldns

import (
	"slices"
	"strings"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/migrate"
)

// storeUse is a place in the output that names one of external-dns's Secrets or ConfigMaps.
type storeUse struct {
	store migrate.Store
	name  *string
}

// credential returns a flag's value without needing to know its text.
func (t *translation) credential(flag string) (migrate.Value, bool) {
	if given := t.given[flag]; len(given) > 0 {
		return given[0], !given[0].Empty()
	}
	return migrate.Value{}, false
}

// useSecret points ref at a credential, under the key that Portico looks for.
func (t *translation) useSecret(ref *v1alpha1.SecretRef, wanted string, from migrate.Value, description string) {
	if from.Secret == "" {
		ref.Name = t.name + "-" + strings.ToLower(wanted)
		t.toDo("Create %s with the key %s, holding %s.", migrate.Secret(t.options.Namespace, ref.Name), wanted, description)
		return
	}
	ref.Name = from.Secret
	if from.Key != wanted {
		ref.Keys = map[string]string{wanted: from.Key}
	}
	t.useStore(migrate.Secret, &ref.Name)
}

func (t *translation) useStore(kind func(namespace, name string) migrate.Store, name *string) {
	t.stores = append(t.stores, storeUse{kind(t.Deployment.Namespace, *name), name})
}

// placeStores says which Secrets and ConfigMaps to keep or copy. Those of several namespaces end up in one, so their names may collide.
func (t *translation) placeStores(all []*translation) {
	for _, use := range t.stores {
		if use.store.Namespace == t.options.Namespace {
			t.toDo("Keep %s when you uninstall external-dns.", use.store)
			continue
		}
		collides := func(other storeUse) bool {
			return other.store.Kind == use.store.Kind && other.store.Name == use.store.Name && other.store.Namespace != use.store.Namespace
		}
		if slices.ContainsFunc(all, func(other *translation) bool { return slices.ContainsFunc(other.stores, collides) }) {
			*use.name = t.name + "-" + use.store.Name
		}
		t.toDo("Copy %s to %s.", use.store, migrate.Qualified(t.options.Namespace, *use.name))
	}
}
