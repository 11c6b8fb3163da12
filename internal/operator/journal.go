package operator

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/go-logr/logr"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// journal logs what publishers do.
type journal struct{ log logr.Logger }

func (j journal) Changed(target string, change record.Change, _ []object.Ref) {
	if change.Action() == record.Remove {
		j.log.Info("Removed", "target", target, "name", change.Name(), "records", change.Before.Records.String())
		return
	}
	j.log.Info("Published", "target", target, "name", change.Name(), "records", change.After.Records.String(),
		"object", change.After.Mark.Holders[0].String())
}

func (j journal) Troubled(target string, problem reconcile.Problem) {
	j.log.Info("Problem", "target", target, "name", problem.Name, "object", problem.Object.String(),
		"reason", problem.Reason, "message", problem.Message)
}

// hint prints a query to try, once, when the built-in server is on loopback and so most likely being tried out.
func (p *process) hint(ctx context.Context, target *v1alpha1.DNSTarget) {
	if p.listener == nil || target.Spec.Builtin == nil || target.Status.Names == 0 {
		return
	}
	p.hinted.Do(func() {
		address, err := netip.ParseAddrPort(p.listener.Addr())
		if err != nil || !address.Addr().IsLoopback() {
			return
		}
		snapshot, err := p.shared.Builtin.Backend(backend.Scope{Target: target.Name, Domains: target.Status.Domains}).Read(ctx)
		if err != nil {
			return // The target's own status reports it.
		}
		names := slices.DeleteFunc(snapshot.Entries, func(entry record.Entry) bool { return !entry.Records.Has(record.A) || entry.Mark.IsZero() })
		if len(names) > 0 {
			first := slices.MinFunc(names, func(a, b record.Entry) int { return strings.Compare(exampleOf(a), exampleOf(b)) })
			_, _ = fmt.Fprintf(p.Out, "\nTry it:\n  dig @%s -p %d %s\n\n", address.Addr(), address.Port(), exampleOf(first))
		}
	})
}

func exampleOf(entry record.Entry) string { return strings.Replace(entry.Name, "*", "wildcard", 1) }
