//go:build simulate

// The Kubernetes libraries take their jitter from math/rand.
//go:debug randseednop=0

// Package simulate runs the operator in process through many short worlds, on a virtual clock. docs/simulation.md describes it.
package simulate

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/portico-k8s/portico/test/fixtures/program"
	"github.com/portico-k8s/portico/test/soak/model"
)

var (
	seed    = flag.Uint64("seed", 0, "the first world, which the next numbers follow; 0 draws one")
	faults  = flag.Int("faults", 100_000, "how many faults must take effect")
	worlds  = flag.Int("worlds", 0, "how many worlds to run, in place of -faults")
	workers = flag.Int("workers", runtime.GOMAXPROCS(0), "how many worlds run at once")
	replays = flag.Int("replays", 1, "how often to run each world")
	verbose = flag.Bool("history", false, "print whole histories, with the operator's log")
	keepOn  = flag.Bool("keep-going", false, "do not stop at the first violation")
	having  = flag.String("having", "", "run only the worlds with these traits, such as 'a Router,builtin'")
	worker  = flag.Bool("worker", false, "run the worlds whose seeds are on standard input")
)

// run is many worlds, which workers share.
type run struct {
	sync.Mutex

	binary string
	// env is added to that of the workers.
	env     []string
	workers int
	// seed is the next world, or the one to search from for a world that has all it needs.
	seed  uint64
	needs traits
	// enough says when to start no more worlds.
	enough func(*run) bool

	started, total, writes int
	faults                 map[kind]int
	outcomes, failures     []outcome
	cpu                    time.Duration
}

func (r *run) complete(t *testing.T) {
	r.faults = map[kind]int{}
	var working sync.WaitGroup
	for range r.workers {
		working.Go(func() {
			if err := r.work(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	working.Wait()
}

func (r *run) nextSeed() (seed uint64, more bool) {
	r.Lock()
	defer r.Unlock()
	if r.enough(r) {
		return 0, false
	}
	for from := r.seed; !traitsOf(r.seed).has(r.needs...); r.seed++ {
		if r.seed > from+100_000 {
			panic(fmt.Sprintf("no world has %q", r.needs))
		}
	}
	seed = r.seed
	if r.started++; r.started%*replays == 0 {
		r.seed++
	}
	return seed, true
}

func (r *run) add(result outcome) {
	r.Lock()
	defer r.Unlock()
	r.outcomes, r.writes = append(r.outcomes, result), r.writes+result.Writes
	for fault, count := range result.Faults {
		r.faults[fault], r.total = r.faults[fault]+count, r.total+count
	}
	if result.Violation != nil {
		r.failures = append(r.failures, result)
	}
}

// work feeds one worker. If that dies, its world has failed.
func (r *run) work(ctx context.Context) error {
	var complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, r.binary, "-test.run=^TestWorker$", "-worker", fmt.Sprint("-history=", *verbose))
	cmd.Env, cmd.Stderr = slices.Concat(os.Environ(), r.env, []string{"GOGC=400"}), &complaints
	seeds, inErr := cmd.StdinPipe()
	output, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return err
	}
	lines := bufio.NewReader(output)
	var crash *outcome
	for seed, more := r.nextSeed(); more; seed, more = r.nextSeed() {
		fmt.Fprintln(seeds, seed)
		var result outcome
		line, _ := lines.ReadBytes('\n') // A line that is cut short is no JSON.
		if json.Unmarshal(line, &result) != nil {
			crash = &outcome{Seed: seed, History: []string{string(line)}}
			break
		}
		r.add(result)
	}
	_ = seeds.Close() // The worker may be gone.
	var rest strings.Builder
	_, _ = lines.WriteTo(&rest) // Wait reports what went wrong.
	err := cmd.Wait()
	r.Lock()
	r.cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	r.Unlock()
	if crash == nil {
		return err
	}
	crash.Violation = &model.Violation{Rule: model.StaysUp, Subject: "the worker", Detail: fmt.Sprint("ended: ", err)}
	crash.History = append(crash.History, rest.String(), complaints.String())
	r.add(*crash)
	return nil
}

func (o outcome) String() string {
	if o.Violation == nil {
		return strings.Join(o.History, "\n")
	}
	return fmt.Sprintf("%s\nVIOLATED: %v\nTo replay it: make simulate-world SEED=%d", strings.Join(o.History, "\n"), o.Violation, o.Seed)
}

func firstSeed(t *testing.T) uint64 {
	first := *seed
	if first == 0 {
		first = uint64(rand.Uint32())
	}
	t.Logf("SEED=%d", first)
	return first
}

func neededTraits() (needed traits) {
	for name := range strings.FieldsFuncSeq(*having, func(r rune) bool { return r == ',' }) {
		needed = append(needed, trait(name))
	}
	return needed
}

func TestSimulate(t *testing.T) {
	self, err := os.Executable()
	program.Must(t, err)
	r := &run{binary: self, workers: *workers, seed: firstSeed(t), needs: neededTraits(), enough: func(r *run) bool {
		return (len(r.failures) > 0 && !*keepOn) || (*worlds > 0 && r.started >= *worlds**replays) || (*worlds == 0 && r.total >= *faults)
	}}
	began := time.Now()
	r.complete(t)
	for _, result := range r.outcomes {
		if result.Violation != nil {
			t.Errorf("\n%s", result)
		} else if *verbose {
			t.Logf("\n%s", result)
		}
	}
	summary := fmt.Sprintf("%d faults and %d backend writes in %d worlds, in %s. That is %.0f faults for each of %.0f CPU seconds.",
		r.total, r.writes, len(r.outcomes), time.Since(began).Round(time.Second), float64(r.total)/r.cpu.Seconds(), r.cpu.Seconds())
	for _, fault := range kinds {
		summary += fmt.Sprintf("\n%7d %s", r.faults[fault], fault)
	}
	t.Log(summary)
	if *replays > 1 {
		t.Log(r.agreement())
	}
}

// agreement compares each later run of a world with its first.
func (r *run) agreement() string {
	firsts := map[uint64]outcome{}
	var later, sameHistory, afterFailure, sameFailure int
	for _, result := range r.outcomes {
		first, seen := firsts[result.Seed]
		if !seen {
			firsts[result.Seed] = result
			continue
		}
		if later++; result.Digest == first.Digest {
			sameHistory++
		}
		if first.Violation != nil {
			if afterFailure++; result.Violation != nil && result.Violation.Rule == first.Violation.Rule {
				sameFailure++
			}
		}
	}
	return fmt.Sprintf("%d of %d replays had the same history, and %d of %d broke the same rule again.", sameHistory, later, sameFailure, afterFailure)
}
