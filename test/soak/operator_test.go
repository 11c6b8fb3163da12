//go:build soak

package soak

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
	"github.com/portico-k8s/portico/test/soak/model"
)

// operator starts `portico run` again whenever it ends, as a kubelet does.
type operator struct {
	*soak

	metrics, logPath string
	// unread follows the log.
	unread *os.File
	// watches is how many it keeps open when all is well.
	watches int

	mutex sync.Mutex
	// process is nil between two.
	process *os.Process
}

func (s *soak) startOperator() *operator {
	o := &operator{soak: s, metrics: program.FreeAddress(s), logPath: filepath.Join(s.TempDir(), "log")}
	log, err := os.Create(o.logPath)
	harness.Must(s, err)
	o.unread, err = os.Open(o.logPath)
	harness.Must(s, err)
	var keeping sync.WaitGroup
	keeping.Go(func() {
		for sleep(s.ctx, 100*time.Millisecond) {
			o.run(log)
		}
	})
	s.Cleanup(func() {
		keeping.Wait()
		harness.Must(s, errors.Join(log.Close(), o.unread.Close()))
		if s.Failed() || *keep {
			o.keepEvidence()
		}
	})
	return o
}

func (o *operator) keepEvidence() {
	folder, err := os.MkdirTemp("", "portico-soak-") //nolint:usetesting // It must outlive the test.
	harness.Must(o, err)
	o.history.Lock()
	defer o.history.Unlock()
	harness.Must(o, os.WriteFile(filepath.Join(folder, "history"), []byte(strings.Join(o.history.steps, "\n")+"\n"), 0o600))
	harness.Must(o, os.WriteFile(filepath.Join(folder, "log"), []byte(o.log()), 0o600))
	o.Logf("The whole history and the operator's log are in %s", folder)
}

func (o *operator) run(log io.Writer) {
	// With an election, each kill would cost the wait for a Lease. test/e2e covers that.
	cmd := exec.CommandContext(o.ctx, *portico, "run", "--kubeconfig", o.proxy.Kubeconfig, "--parts", strings.Join(parts, ","),
		"--leader-elect=false", "--dns-listen", o.DNS, "--metrics-listen", o.metrics,
		"--resync=4s", "--router-save-interval=500ms", "--log-level=debug")
	cmd.Stdout, cmd.Stderr = log, log
	if !o.check(cmd.Start()) {
		return
	}
	o.mutex.Lock()
	o.process = cmd.Process
	o.mutex.Unlock()
	_ = cmd.Wait() // Its status is judged below.
	o.mutex.Lock()
	o.process = nil
	o.mutex.Unlock()
	// It gives up with the status 1 if the API server is down at its start. compare notices any later end.
	if status := cmd.ProcessState.ExitCode(); status > 1 {
		o.violate(&model.Violation{Rule: model.StaysUp, Subject: "it", Detail: fmt.Sprint("ended with the status ", status)})
	}
}

// kill reports whether there was a process to kill.
func (o *operator) kill() bool {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	process := o.process
	o.process = nil
	return process != nil && process.Kill() == nil
}

func (o *operator) log() string {
	text, err := os.ReadFile(o.logPath)
	o.check(err)
	return string(text)
}

// newLines returns what the log has gained since the last call.
func (o *operator) newLines() string {
	text, err := io.ReadAll(o.unread)
	o.check(err)
	return string(text)
}

// usage is what a process holds on to.
type usage struct{ started, goroutines, files, heap float64 }

func (u usage) String() string {
	return fmt.Sprintf("%.0f goroutines, %.0f open files, %.2f MiB of live heap", u.goroutines, u.files, u.heap/(1<<20))
}

// countWatches takes the median, since a watch may just be in the middle of its renewal.
func (o *operator) countWatches() {
	counts := []int{o.proxy.AllWatches()}
	for len(counts) < 11 && sleep(o.ctx, 100*time.Millisecond) {
		counts = append(counts, o.proxy.AllWatches())
	}
	slices.Sort(counts)
	o.watches = counts[len(counts)/2]
}

// measure returns the least of many samples over three garbage collections, which leaves out calls under way.
// A sample counts only with all watches open, or those that come back later would look like growth.
func (o *operator) measure() usage {
	least := usage{goroutines: math.Inf(1), files: math.Inf(1), heap: math.Inf(1)}
	lastCycle := math.Inf(1)
	o.check(await(o.ctx, 100*time.Millisecond, func() error {
		open := o.proxy.AllWatches()
		now, err := o.scrape()
		if err != nil {
			return err
		}
		if open = min(open, o.proxy.AllWatches()); open < o.watches {
			return fmt.Errorf("the operator has %d watches open, and had %d at the start", open, o.watches)
		}
		least = usage{
			started: now["process_start_time_seconds"], goroutines: min(least.goroutines, now["go_goroutines"]),
			files: min(least.files, now["process_open_fds"]), heap: min(least.heap, now["go_gc_heap_live_bytes"]),
		}
		cycle := now["go_gc_cycles_total_gc_cycles_total"]
		if lastCycle = min(lastCycle, cycle+3); cycle < lastCycle || least.heap == 0 {
			return errors.New("the metrics show no garbage collection")
		}
		return nil
	}))
	o.stopIfFailed()
	return least
}

func (o *operator) scrape() (map[string]float64, error) {
	request, err := http.NewRequestWithContext(o.ctx, http.MethodGet, "http://"+o.metrics+"/metrics", nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	o.scan("the metrics", string(text))
	values := map[string]float64{}
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		values[name], _ = strconv.ParseFloat(value, 64) // A comment has none.
	}
	return values, err
}

// compare allows for idle connections, and for a heap that holds other names and more kinds of metrics than before.
func (s *soak) compare(first, last usage, faults int) {
	s.Logf("before: %s; %d faults later: %s", first, faults, last)
	switch {
	case math.Abs(last.started-first.started) > 2:
		s.violate(&model.Violation{Rule: model.StaysUp, Subject: "it", Detail: "ended although it was not killed"})
	case last.goroutines > first.goroutines+10 || last.files > first.files+10 || last.heap > first.heap+1.5*(1<<20):
		s.violate(&model.Violation{Rule: model.NoGrowth, Subject: "the operator", Detail: fmt.Sprintf("went from %s to %s", first, last)})
	}
	s.stopIfFailed()
}
