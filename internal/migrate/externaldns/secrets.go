package externaldns

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/migrate"
	"github.com/portico-k8s/portico/internal/remote"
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

// file returns what a file in the container holds, which is known only if it is a key of a Secret.
func (t *translation) file(name string) migrate.Value {
	mounted := t.Mounted(name)
	if mounted.Secret == "" {
		return migrate.Value{Unknown: fmt.Errorf("%s is not from a Secret's volume", name)}
	}
	return t.lookup.Key(migrate.Secret(t.Deployment.Namespace, mounted.Secret), mounted.Key)
}

// secretKey is a key that Portico looks for, with the credential that external-dns has for it.
type secretKey struct {
	wanted      string
	from        migrate.Value
	description string
}

// useSecret points ref at a credential, under the key that Portico looks for.
func (t *translation) useSecret(ref *v1alpha1.SecretRef, wanted string, from migrate.Value, description string) {
	t.useKeys(ref, secretKey{wanted, from, description})
}

// useKeys asks for a new Secret, unless one has all the keys.
func (t *translation) useKeys(ref *v1alpha1.SecretRef, keys ...secretKey) {
	var contents []string
	for _, key := range keys {
		if key.from.Unknown == nil && key.from.Text != "" {
			t.credentials[key.wanted] = key.from.Text
		}
		contents = append(contents, "the key "+key.wanted+", holding "+key.description)
	}
	ref.Name = keys[0].from.Secret
	if ref.Name == "" || slices.ContainsFunc(keys, func(key secretKey) bool { return key.from.Secret != ref.Name }) {
		if ref.Name = t.name + "-credentials"; len(keys) == 1 {
			ref.Name = t.name + "-" + strings.ToLower(keys[0].wanted)
		}
		t.toDo("Create %s with %s.", migrate.Secret(t.options.Namespace, ref.Name), strings.Join(contents, "; and "))
		return
	}
	for _, key := range keys {
		if key.from.Key != key.wanted {
			ref.Keys = labels.Merge(ref.Keys, labels.Set{key.wanted: key.from.Key})
		}
	}
	t.useStore(migrate.Secret, &ref.Name)
}

// variableKey is for a credential that is the whole of a variable.
func variableKey(wanted string, env migrate.Environment, variable string) secretKey {
	return secretKey{wanted, env[variable], "the value of " + variable}
}

// credentials are the known values, by the key that Portico looks for. They stand in for Secrets that are yet to be copied.
type credentials map[string]string

var errNoRouter = errors.New("a Router has no zones")

func (c credentials) Credential(_ v1alpha1.SecretRef, key string) (string, error) {
	if value, known := c[key]; known {
		return strings.TrimSpace(value), nil
	}
	return "", fmt.Errorf("the import has no value for the credential %s", key)
}

func (credentials) Router(string) (*v1alpha1.Router, error) { return nil, errNoRouter }

func (credentials) Endpoint(*v1alpha1.Router) (remote.Endpoint, error) {
	return remote.Endpoint{}, errNoRouter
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
