package part

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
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
