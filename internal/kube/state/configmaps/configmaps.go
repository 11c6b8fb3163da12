// Package configmaps keeps a group of documents in the operator's namespace, one ConfigMap each.
package configmaps

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/portico-k8s/portico/internal/kube/listwatch"
	"github.com/portico-k8s/portico/internal/kube/state"
)

// +kubebuilder:rbac:groups="",namespace=portico-system,resources=configmaps,verbs=list;watch;create;update

const (
	groupLabel   = "portico.dev/state"
	dataKey      = "data.json"
	writeTimeout = 30 * time.Second
)

// Store implements state.Store.
type Store struct {
	group  string
	source *listwatch.Source
	client corev1client.ConfigMapInterface
}

// New returns the store of one group. It does no I/O.
func New(api listwatch.API, namespace, group string) (*Store, error) {
	source, err := api.Source(corev1.SchemeGroupVersion.WithResource("configmaps"), "ConfigMap")
	if err != nil {
		return nil, err
	}
	source.Namespace, source.LabelSelector = namespace, groupLabel+"="+group
	core, err := corev1client.NewForConfigAndClient(api.Config, api.HTTP)
	if err != nil {
		return nil, err
	}
	return &Store{group: group, source: source, client: core.ConfigMaps(namespace)}, nil
}

// List implements state.Store.
func (s *Store) List(ctx context.Context) ([]state.Document, error) {
	docs, _, err := listwatch.List(ctx, s.source, s.document)
	return docs, err
}

// Put implements state.Store.
func (s *Store) Put(ctx context.Context, doc state.Document) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	name := s.prefix() + doc.Name
	configMap := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Name:            name,
			ResourceVersion: doc.Version,
			Labels:          map[string]string{groupLabel: s.group, "app.kubernetes.io/managed-by": "portico"},
		},
		Data: map[string]string{dataKey: string(doc.Data)},
	}
	var err error
	if doc.Version == "" {
		configMap, err = s.client.Create(ctx, configMap, metav1.CreateOptions{})
	} else {
		configMap, err = s.client.Update(ctx, configMap, metav1.UpdateOptions{})
	}
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || (apierrors.IsNotFound(err) && doc.Version != "") {
		err = fmt.Errorf("%w: %w", state.ErrConflict, err)
	}
	if err != nil {
		return "", fmt.Errorf("writing ConfigMap %s/%s: %w", s.source.Namespace, name, err)
	}
	return configMap.ResourceVersion, nil
}

// Follow tells the follower of every document until ctx ends. While the watch is broken it tells nothing.
func (s *Store) Follow(ctx context.Context, follower state.Follower) {
	listwatch.Follow(ctx, s.source, s.document, sink{follower, logr.FromContextOrDiscard(ctx)})
}

func (s *Store) prefix() string { return "portico-" + s.group + "-" }

func (s *Store) document(stored runtime.Object) state.Document {
	configMap := stored.(*corev1.ConfigMap)
	return state.Document{
		Name:    strings.TrimPrefix(configMap.Name, s.prefix()),
		Data:    []byte(configMap.Data[dataKey]), // Never nil, which would mean deleted.
		Version: configMap.ResourceVersion,
	}
}

type sink struct {
	state.Follower
	log logr.Logger
}

func (s sink) Put(doc state.Document) { s.Update(doc) }

func (s sink) Delete(doc state.Document) {
	doc.Data = nil
	s.Update(doc)
}

func (s sink) Fail(err error) { s.log.Error(err, "Stored documents cannot be followed") }
