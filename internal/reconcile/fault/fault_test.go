package fault_test

import (
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

func TestAReasonAndItsTimeSurviveWrapping(t *testing.T) {
	limited := fault.New(fault.RateLimited, "listing zones: %w", io.EOF)
	limited.NotBefore = time.Unix(1e9, 0)
	err := fmt.Errorf("reading: %w", limited)
	if fault.ReasonOf(err) != fault.RateLimited || !fault.NotBefore(err).Equal(limited.NotBefore) || !errors.Is(err, io.EOF) {
		t.Errorf("%v has the reason %s and the time %s", err, fault.ReasonOf(err), fault.NotBefore(err))
	}
}

func TestAnErrorWithoutAReasonIsUnreachable(t *testing.T) {
	if fault.ReasonOf(io.EOF) != fault.Unreachable || !fault.NotBefore(io.EOF).IsZero() {
		t.Errorf("the reason is %s, and the time %s", fault.ReasonOf(io.EOF), fault.NotBefore(io.EOF))
	}
}
