package part

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/portico-k8s/portico/api/v1alpha1"
)

// GuardedPatch sends only what differs, and fails if anyone else has written since before was read.
func GuardedPatch(before client.Object) client.Patch {
	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}

// NeedsFinalizer reports whether what one of Portico's objects has put on a backend must be removed before it may go.
// removes says that its spec asks for that.
func (e Env) NeedsFinalizer(ctx context.Context, resource string, subject client.Object, removes bool) (bool, error) {
	if !removes || subject.GetDeletionTimestamp() == nil {
		return removes, nil
	}
	if !controllerutil.ContainsFinalizer(subject, v1alpha1.RecordsFinalizer) {
		return false, nil
	}
	// Deleting the CRD deletes all its objects, and whoever uninstalls Portico has not asked to lose what they made.
	uninstalling, err := e.Cluster.Uninstalling(ctx, v1alpha1.GroupVersion.WithResource(resource).GroupResource())
	return !uninstalling, err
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
