package kube

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const pageSize = 500

// EachListed lists a kind in pages, and stops after one that fails. Beside a broken file, that page still has objects.
func EachListed(ctx context.Context, reader client.Reader, empty client.ObjectList, visit func(runtime.Object), options ...client.ListOption) error {
	for next := ""; ; {
		page := empty.DeepCopyObject().(client.ObjectList)
		err := reader.List(ctx, page, append([]client.ListOption{client.Limit(pageSize), client.Continue(next)}, options...)...)
		err = errors.Join(err, meta.EachListItem(page, func(item runtime.Object) error {
			visit(item)
			return nil
		}))
		if next = page.GetContinue(); next == "" || err != nil {
			return err
		}
	}
}
