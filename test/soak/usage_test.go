//go:build soak

package soak

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/portico-k8s/portico/test/soak/model"
)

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
