package connect

import (
	"context"
	"errors"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// Operator reads backends for a command, which may have neither their Secrets nor a way to them.
type Operator interface {
	// ReadTarget returns no Reading if the command is to read the backend itself. The error, if any, then says why.
	ReadTarget(ctx context.Context, target *v1alpha1.DNSTarget, place Place) (*Reading, error)
}

// Reading is one read of a backend that another process made. It is plain data, and holds no credential.
// As an Access it opens a backend that repeats the read.
type Reading struct {
	Traits   backend.Traits
	Snapshot backend.Snapshot
	// Failure is why there is no Snapshot.
	Failure *fault.Text
	// Untransferable is what is wrong with builtin.transfer, which takes its Secret to tell.
	Untransferable *fault.Text
}

// Take reads a backend.
func (r *Reading) Take(ctx context.Context, from backend.Backend) {
	snapshot, err := from.Read(ctx)
	r.Traits, r.Snapshot, r.Failure = from.Traits(), snapshot, fault.TextOf(err)
}

// Open implements Access.
func (r *Reading) Open(*Shared, backend.Scope) (backend.Backend, error) { return replay{r}, nil }

type replay struct{ reading *Reading }

func (r replay) Traits() backend.Traits { return r.reading.Traits }

func (r replay) Read(context.Context) (backend.Snapshot, error) {
	return r.reading.Snapshot, r.reading.Failure.Err()
}

func (replay) Apply(context.Context, []record.Write) (backend.Refusals, error) {
	return nil, errors.New("a backend that the operator has read for a command cannot be written")
}
