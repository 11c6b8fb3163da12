package background_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portico-k8s/portico/internal/reconcile/background"
)

func TestStopCancelsTheTaskAndWaitsForIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cleanedUp := false
		stop := background.Go(t.Context(), func(ctx context.Context) {
			<-ctx.Done()
			time.Sleep(time.Second)
			cleanedUp = true
		})
		stop()
		if !cleanedUp {
			t.Error("stop returned before the task did")
		}
	})
}
