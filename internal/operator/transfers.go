package operator

import (
	"context"

	"github.com/portico-k8s/portico/internal/dns/backend/builtin"
	"github.com/portico-k8s/portico/internal/kube/config"
	"github.com/portico-k8s/portico/internal/kube/store"
)

// followTransfers tells the built-in server which zones may be transferred, and with which keys. Every replica runs it.
func (p *process) followTransfers(ctx context.Context) {
	feed := p.store.Subscribe(config.Targets, config.Secrets)
	defer feed.Close()
	for {
		var objects *config.Snapshot
		feed.Drain(func(view store.View, _ store.Events) { objects = config.From(view) })
		var transfers []builtin.Transfer
		for _, target := range objects.SortedTargets() {
			// The error is the leader's to report, in the target's status.
			if transfer, _ := builtin.TransferOf(&target.Spec, objects); transfer != nil {
				transfers = append(transfers, *transfer)
			}
		}
		p.server.SetTransfers(transfers)
		select {
		case <-ctx.Done():
			return
		case <-feed.Wake():
		}
	}
}
