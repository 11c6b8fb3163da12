package program

import (
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/fault"
)

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WantFault checks that there is an error with this reason, and these words in its text.
func WantFault(t testing.TB, err error, reason fault.Reason, words string) {
	t.Helper()
	if err == nil || fault.ReasonOf(err) != reason || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v (%s), want %s with %q", err, fault.ReasonOf(err), reason, words)
	}
}
