package rfc2136

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/reconcile/fence"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
)

func TestEachUpdateOfABatchIsFenced(t *testing.T) {
	var lost atomic.Bool
	server := &scripted{transfer: []string{soa, soa}, rcode: func(string) int {
		lost.Store(true)
		return dns.RcodeRefused // The halves of the batch would follow.
	}}
	ctx := fence.With(t.Context(), func(context.Context) error {
		if lost.Load() {
			return errors.New("lost")
		}
		return nil
	})
	opened := server.open(t)
	_, err := opened.Apply(ctx, dnsdriver.Drive(t, opened).Many(4))
	if sent := server.sent(); !errors.Is(err, fence.ErrRefused) || len(sent) != 1 {
		t.Errorf("it ended with %v after %d updates", err, len(sent))
	}
}
