// Package configmaps keeps a group of documents in the operator's namespace, one ConfigMap each.
package configmaps

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/kube/store"
)

// +kubebuilder:rbac:groups="",namespace=portico-system,resources=configmaps,verbs=list;watch;create;update

const (
	groupLabel   = "portico.dev/state"
	dataKey      = "data.json"
	writeTimeout = 30 * time.Second
)

// Store implements state.Store.
type Store struct {
	group   string
	objects *store.Store
	query   *store.Query[state.Document]
}

// Records returns the built-in server's documents in a store's cluster.
func Records(objects *store.Store) *Store { return newStore(objects, "records") }

// Ledgers returns the marks of the backends that store none, in a store's cluster.
func Ledgers(objects *store.Store) *Store { return newStore(objects, "ledger") }

// Logins returns the routers' refused logins in a store's cluster.
func Logins(objects *store.Store) *Store { return newStore(objects, "logins") }

// Ranges returns the allow-lists of IngressControllers in a store's cluster.
func Ranges(objects *store.Store) *Store { return newStore(objects, "ranges") }

func newStore(objects *store.Store, group string) *Store {
	s := &Store{group: group, objects: objects}
	s.query = store.Reducing(store.Selection{Kind: store.ConfigMaps, OperatorNamespace: true, LabelSelector: groupLabel + "=" + group}, s.document)
	return s
}

// List implements state.Store.
func (s *Store) List(ctx context.Context) ([]state.Document, error) {
	docs, status := store.List(ctx, s.objects, s.query)
	return docs, status.Err
}

// Put implements state.Store.
func (s *Store) Put(ctx context.Context, doc state.Document) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	name := s.prefix() + doc.Name
	configMap := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Name:            name,
			Namespace:       s.objects.Namespace(),
			ResourceVersion: doc.Version,
			Labels:          map[string]string{groupLabel: s.group, object.ManagedByLabel: object.Manager},
		},
		Data: map[string]string{dataKey: string(doc.Data)},
	}
	var err error
	if doc.Version == "" {
		err = s.objects.Cluster().Client.Create(ctx, configMap)
	} else {
		err = s.objects.Cluster().Client.Update(ctx, configMap)
	}
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || (apierrors.IsNotFound(err) && doc.Version != "") {
		err = fmt.Errorf("%w: %w", state.ErrConflict, err)
	} else if err == nil && configMap.ResourceVersion == "" { // A proxy's empty reply decodes as a success.
		err = errors.New("the reply has no resourceVersion")
	}
	if err != nil {
		return "", fmt.Errorf("writing ConfigMap %s/%s: %w", s.objects.Namespace(), name, err)
	}
	return configMap.ResourceVersion, nil
}

func (s *Store) prefix() string { return "portico-" + s.group + "-" }

func (s *Store) document(configMap *corev1.ConfigMap) state.Document {
	return state.Document{
		Name:    strings.TrimPrefix(configMap.Name, s.prefix()),
		Data:    []byte(configMap.Data[dataKey]), // Never nil, which would mean deleted.
		Version: configMap.ResourceVersion,
	}
}
