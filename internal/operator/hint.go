package operator

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
)

// hint prints a query to try, once, when the built-in server is on loopback and so most likely being tried out.
func (p *process) hint(ctx context.Context, scope backend.Scope) {
	if p.listener == nil {
		return
	}
	p.hinted.Do(func() {
		address, err := netip.ParseAddrPort(p.listener.Addr())
		if err != nil || !address.Addr().IsLoopback() {
			return
		}
		snapshot, err := p.shared.Builtin.Backend(scope).Read(ctx)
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
