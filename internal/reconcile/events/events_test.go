package events_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/test/fixtures/parttest"
)

func TestAWarningIsNotCrowdedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := parttest.New(t)
		for i := range 10_000 {
			c.Env.Events.Add(corev1.ObjectReference{Name: fmt.Sprint("many", i)}, false, "Published", "fine")
		}
		parttest.Advance(time.Second)
		c.Env.Events.Add(corev1.ObjectReference{Name: "one"}, true, "Refused", strings.Repeat("x", 5000))
		parttest.Advance(100 * time.Millisecond)
		if got := c.Events("one"); len(got) != 1 || !strings.HasPrefix(got[0], "Warning Refused") || len(got[0]) > 1100 {
			t.Errorf("got %d Events: %.60q", len(got), got)
		}
		if written := len(c.Writes("events")); written > 110 {
			t.Errorf("%d Events were written in a second", written)
		}
	})
}
