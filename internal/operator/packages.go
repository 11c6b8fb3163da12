package operator

import (
	"context"

	"github.com/portico-k8s/portico/internal/operator/part"
)

func (r *replica) runRouter(ctx context.Context, _ part.Env) error {
	<-ctx.Done()
	return nil
}
