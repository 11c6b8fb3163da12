//go:build simulate

package simulate

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"math/rand"
	"net/http"
	"os"
	"runtime"
	"runtime/metrics"
	"runtime/pprof"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"
	_ "unsafe" // For go:linkname.

	"github.com/go-logr/logr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/klog/v2"

	"github.com/portico-k8s/portico/internal/reconcile/background"
	"github.com/portico-k8s/portico/test/fixtures/google"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// digestRounds makes the digest of a login slow on purpose, which would take a twentieth of a world's time.
//
//go:linkname digestRounds github.com/portico-k8s/portico/internal/remote.digestRounds
var digestRounds int

// watchForStall ends a worker in which a goroutine waits for a mutex whose holder waits for time to pass, which it then never does.
// It counts its own turns at which nothing was allocated or ready to run, so a busy machine cannot set it off.
func watchForStall(ctx context.Context) {
	const interval, patience = 100 * time.Millisecond, 50
	busy := []metrics.Sample{{Name: "/gc/heap/allocs:objects"}, {Name: "/sched/goroutines/runnable:goroutines"}}
	for idle, allocated := 0, uint64(0); ctx.Err() == nil; idle++ {
		wait(ctx, interval)
		if metrics.Read(busy); busy[0].Value.Uint64() > allocated+10_000 || busy[1].Value.Uint64() > 0 {
			idle, allocated = 0, busy[0].Value.Uint64()
		}
		if idle > patience {
			_ = pprof.Lookup("goroutine").WriteTo(os.Stderr, 1) // There is nowhere else to say it.
			panic("the virtual clock stands still")
		}
	}
}

// TestWorker is a process with one thread, in which one world runs at a time. So that world alone draws from the global sources of chance.
func TestWorker(t *testing.T) {
	if !*worker {
		t.Skip("TestSimulate starts it")
	}
	runtime.GOMAXPROCS(1)
	digestRounds = 1
	klog.SetLogger(logr.Discard())
	utilruntime.ErrorHandlers = nil // One of them remembers a time of the real clock, and sleeps until then.
	http.DefaultTransport = transport(func(r *http.Request) (*http.Response, error) {
		panic("a call to " + r.URL.Host + " has left its world")
	})
	google.Login("") // Its key is made once, which would use up the first world's chance.
	for seeds := bufio.NewReader(os.Stdin); ; {
		var seed uint64
		if _, err := fmt.Fscanln(seeds, &seed); err != nil {
			return
		}
		stopWatching := background.Go(t.Context(), watchForStall)
		var result outcome
		passed := t.Run(fmt.Sprint(seed), func(t *testing.T) {
			cryptotest.SetGlobalRandom(t, seed)
			rand.Seed(int64(seed)) //nolint:staticcheck // A go:debug line keeps it working.
			synctest.Test(t, func(t *testing.T) { result = live(t, seed) })
		})
		if stopWatching(); !passed {
			return
		}
		program.Must(t, json.NewEncoder(os.Stdout).Encode(result))
	}
}
