package backend

import (
	"slices"
	"testing"
)

func TestADroppedDomainIsReadAndNotWritten(t *testing.T) {
	scope := Scope{Domains: []string{"home.example"}, Dropped: []string{"old.example"}}
	for name, want := range map[string]bool{"home.example": true, "a.b.home.example": true, "nothome.example": false, "a.old.example": false} {
		if scope.Writable(name) != want {
			t.Errorf("%s: writable is %t", name, !want)
		}
	}
	if got := scope.Readable(); !slices.Equal(got, []string{"home.example", "old.example"}) {
		t.Errorf("readable are %q", got)
	}
}
