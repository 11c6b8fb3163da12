// Command portico is the operator and its command line.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/portico-k8s/portico/internal/cli"
)

// gcPercent trades a little CPU during a first sync for a heap that stays near its live size. The commands that
// inspect end within seconds, and someone waits for them.
func gcPercent(args []string) int {
	if len(args) > 0 && slices.Contains([]string{"doctor", "explain", "map", "diff"}, args[0]) {
		return 200
	}
	return 30
}

func main() {
	runtime.MemProfileRate = 0 // Nothing reads the heap profile, and its tables take a MiB.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent(os.Args[1:]))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	os.Exit(cli.Main(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
