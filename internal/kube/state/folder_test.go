package state_test

import (
	"context"
	"errors"
	"testing"

	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/reconcile/fence"
)

func TestAFencedDocumentIsNotWritten(t *testing.T) {
	folder := state.Folder(t.TempDir())
	ctx := fence.With(t.Context(), func(context.Context) error { return errors.New("paused") })
	_, refusal := folder.Put(ctx, state.Document{Name: "lan", Data: []byte("{}")})
	if stored, err := folder.List(t.Context()); !errors.Is(refusal, fence.ErrRefused) || err != nil || len(stored) > 0 {
		t.Errorf("the write gave %v, and the folder has %v, %v", refusal, stored, err)
	}
}
