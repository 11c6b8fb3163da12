package podinfo

import (
	"strings"
	"testing"
)

// Doubled dollar signs keep any text as it is, and a variable's value is never expanded again.
func FuzzExpand(f *testing.F) {
	f.Add("$(A) $$(A) $(B $")
	f.Fuzz(func(t *testing.T, text string) {
		if got, known := (Variables{"A": text}).Expand(strings.ReplaceAll(text, "$", "$$") + "$(A)"); got != text+text || !known {
			t.Errorf("%q became %q, %t", text, got, known)
		}
	})
}
