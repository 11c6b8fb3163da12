package cli_test

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/portico-k8s/portico/internal/cli"
)

func TestASignalEndsACommandThatIsBusy(t *testing.T) {
	for _, command := range showingCommands {
		synctest.Test(t, func(t *testing.T) {
			ctx, signal := context.WithCancel(t.Context())
			endless, writer := io.Pipe()
			defer func() { _ = writer.Close() }()
			go func() {
				synctest.Wait()
				signal()
			}()
			var stdout, stderr strings.Builder
			status := cli.Main(ctx, append(strings.Fields(command), "-f", "-", "--state-dir", t.TempDir()), endless, &stdout, &stderr)
			if status != 1 || stdout.Len() > 0 || !strings.Contains(stderr.String(), "interrupted") {
				t.Errorf("%s ended with %d:\n%s%s", command, status, &stdout, &stderr)
			}
		})
	}
}
