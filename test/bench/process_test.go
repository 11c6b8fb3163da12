//go:build bench

package bench_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// ticksPerSecond is USER_HZ, which Linux fixes at 100.
const ticksPerSecond = 100

// installed returns a copy of a program. Linux maps several MiB more of a file that the linker has just written.
func installed(t testing.TB, path string) string {
	folder := t.TempDir()
	harness.Must(t, exec.Command("cp", path, folder).Run())
	return filepath.Join(folder, filepath.Base(path))
}

// measured returns a copy of the program under test.
func measured(b *testing.B) string {
	if *porticoPath == "" {
		b.Fatal("run `make bench`")
	}
	return installed(b, *porticoPath)
}

func readProc(t testing.TB, process *program.Process, name string) string {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", process.PID(), name))
	harness.Must(t, err)
	return string(text)
}

func number(t testing.TB, pattern, text string) float64 {
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("no %s in:\n%s", pattern, text)
	}
	value, err := strconv.ParseFloat(match[1], 64)
	harness.Must(t, err)
	return value
}

// peakMiB is the highest resident size so far, the binary's own pages included.
func peakMiB(t testing.TB, process *program.Process) float64 {
	return number(t, `VmHWM:\s+(\d+) kB`, readProc(t, process, "status")) / 1024
}

func cpuSeconds(t testing.TB, process *program.Process) float64 {
	_, afterName, _ := strings.Cut(readProc(t, process, "stat"), ") ")
	fields := strings.Fields(afterName)
	return (number(t, `(\d+)`, fields[11]) + number(t, `(\d+)`, fields[12])) / ticksPerSecond
}

// idle returns the share of one core that a process uses with nothing to do, and how
// many DNS updates, Events and status changes it makes. Renewals of the Lease are not counted.
func idle(sandbox *harness.Sandbox, process *program.Process, server *bind.Server) (percent float64, writes int) {
	time.Sleep(*idleWindow) // The last sample's status and Event, and the transfer that follows a write.
	observe := func() (count int, versions string) {
		var events corev1.EventList
		harness.Must(sandbox, sandbox.Client.List(sandbox.Context(), &events))
		var targets v1alpha1.DNSTargetList
		harness.Must(sandbox, sandbox.Client.List(sandbox.Context(), &targets))
		for _, target := range targets.Items {
			versions += target.ResourceVersion
		}
		return len(events.Items) + int(server.Serial(zone)), versions
	}
	before, versionsBefore := observe()
	used := cpuSeconds(sandbox, process)
	time.Sleep(*idleWindow)
	percent = 100 * (cpuSeconds(sandbox, process) - used) / idleWindow.Seconds()
	after, versionsAfter := observe()
	if versionsAfter != versionsBefore {
		after++
	}
	return percent, after - before
}
