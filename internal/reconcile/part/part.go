// Package part is what the operator gives each of its five parts.
package part

import (
	"context"
	"time"

	"github.com/go-logr/logr"

	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile/events"
	"github.com/portico-k8s/portico/internal/reconcile/status"
)

// Parts run under one Lease.
// +kubebuilder:rbac:groups=coordination.k8s.io,namespace=portico-system,resources=leases,verbs=get;create;update

// Run is a part. It runs on the leader until ctx ends.
type Run func(ctx context.Context, env Env)

// Env is what a part is given.
type Env struct {
	Store *store.Store
	// Cluster and Events are nil for files.
	Cluster *kube.Cluster
	Events  *events.Recorder
	Status  *status.Writer
	Log     logr.Logger
	// Resync is the time between the reads of a backend that find drift.
	Resync time.Duration
	// Image is Portico's own, for the pods that a part makes. It may be empty.
	Image string
}

// NewEnv returns the Env for a store of a cluster. Its Events are written only while Events.Send runs.
func NewEnv(objects *store.Store, log logr.Logger, resync time.Duration) Env {
	cluster := objects.Cluster()
	recorder := events.NewRecorder(cluster.Client, log)
	return Env{
		Store: objects, Cluster: cluster, Events: recorder, Log: log, Resync: resync,
		Status: &status.Writer{Save: status.InCluster(cluster.Client), Events: recorder, Log: log},
	}
}
