package part

import (
	"context"
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/store"
)

// GuardedPatch sends only what differs, and fails if anyone else has written since before was read.
func GuardedPatch(before client.Object) client.Patch {
	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}

// SetFinalizer adds or removes a finalizer, unless that changes nothing. It updates subject, so copy one that is shared.
func SetFinalizer(ctx context.Context, writer client.Writer, subject client.Object, finalizer string, present bool) error {
	before := subject.DeepCopyObject().(client.Object)
	edit := controllerutil.RemoveFinalizer
	if present {
		edit = controllerutil.AddFinalizer
	}
	if !edit(subject, finalizer) {
		return nil
	}
	return writer.Patch(ctx, subject, GuardedPatch(before))
}

// RecordsFinalizer keeps a DNSTarget or a Router until what it has put on a backend is removed.
type RecordsFinalizer[T client.Object] struct {
	Env     Env
	Objects *store.Query[T]
}

// DeletionBlocked is why a deleted object can neither have its records removed nor be let go.
type DeletionBlocked struct{ error }

// Ensure sets or removes the finalizer. removes says whether the spec has the records go with the object.
// proceed is false while the object is about to change or to go, and the backend must be left alone.
func (f RecordsFinalizer[T]) Ensure(ctx context.Context, subject T, removes bool) (proceed bool, err error) {
	if f.Env.Cluster == nil {
		return true, nil
	}
	has, deleted := controllerutil.ContainsFinalizer(subject, v1alpha1.RecordsFinalizer), subject.GetDeletionTimestamp() != nil
	wanted := removes && (has || !deleted)
	if wanted && deleted {
		// Deleting the CRD deletes all its objects, and whoever uninstalls Portico has not asked to lose what they made.
		uninstalling, err := f.Env.Cluster.Uninstalling(ctx, f.Objects.Kind.Resource.GroupResource())
		if err != nil {
			return false, DeletionBlocked{err}
		}
		wanted = !uninstalling
	}
	if wanted != has {
		return false, f.set(ctx, subject, wanted)
	}
	return wanted || !deleted, nil
}

// Recheck returns when to call Ensure again after it said not to proceed. The change that it made
// wakes no worker if someone undoes it before the store has seen it.
func (f RecordsFinalizer[T]) Recheck() time.Time { return time.Now().Add(f.Env.Resync) }

// Release lets a deleted object go.
func (f RecordsFinalizer[T]) Release(ctx context.Context, subject T) error {
	return f.set(ctx, subject, false)
}

// set patches the newest version, since the status of subject is out of date.
func (f RecordsFinalizer[T]) set(ctx context.Context, subject T, present bool) error {
	var newest T
	var found bool
	f.Env.Store.Read(func(view store.View) { newest, found = f.Objects.Get(view, "", subject.GetName()) })
	if !found || newest.GetUID() != subject.GetUID() || newest.GetGeneration() != subject.GetGeneration() {
		return nil // The runner is about to sync with that one.
	}
	return client.IgnoreNotFound(SetFinalizer(ctx, f.Env.Cluster.Client, newest.DeepCopyObject().(T), v1alpha1.RecordsFinalizer, present))
}

// IsDeletionBlocked reports whether an error of Ensure belongs in the object's status.
func IsDeletionBlocked(err error) bool { return errors.As(err, new(DeletionBlocked)) }
