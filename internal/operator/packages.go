package operator

import (
	"context"

	"github.com/portico-k8s/portico/internal/reconcile/part"
	"github.com/portico-k8s/portico/internal/router/controller"
)

const routerPart = "router"

// runRouter is the part that keeps HAProxy and BGP. It shares the gates with DNS, since both save the same config.xml.
func (r *replica) runRouter(ctx context.Context, env part.Env) error {
	return controller.Run(ctx, env, controller.Shared{Gates: r.shared.Gates, Resync: r.Resync, Secret: r.secrets.get, OnSecrets: r.secrets.listen})
}
