package batcher

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestSplit(t *testing.T) {
	got := slices.Collect(Split(slices.Values([]int{9, 2, 3, 1, 7, 5}), 5, func(size int) int { return size }))
	if diff := cmp.Diff([][]int{{9}, {2, 3}, {1}, {7}, {5}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestBisect(t *testing.T) {
	var sent []string
	failure := errors.New("unreachable")
	err := Bisect([]byte("abXdefYh"), func(batch []byte) (bool, error) {
		sent = append(sent, string(batch))
		if string(batch) == "Yh" {
			return false, failure
		}
		return bytes.ContainsAny(batch, "XY"), nil
	})
	if want := "abXdefYh abXd ab Xd X d efYh ef Yh"; strings.Join(sent, " ") != want || !errors.Is(err, failure) {
		t.Errorf("sent %q and got %v, want %q and the failure", sent, err, want)
	}
}

// write sends a change for each name to an API that rejects the batches with a name that begins with X.
func write(t *testing.T, w *Writer, value string, names ...string) (sent []string, refusals backend.Refusals) {
	job := Job{Limit: 4, Size: func(record.Write) int { return 1 }, Refusals: backend.Refusals{}}
	for _, name := range names {
		job.Changes = append(job.Changes, record.Write{After: record.Entry{Name: name, Records: dnsdriver.Sets("A " + value)}})
	}
	job.Send = func(batch []record.Write) error {
		text := ""
		for _, change := range batch {
			text += change.Name()
		}
		sent = append(sent, text)
		if strings.Contains(text, "X") {
			return Rejection{errors.New("no X")}
		}
		return nil
	}
	program.Must(t, w.Write(job))
	return sent, job.Refusals
}

func TestARejectedChangeGoesAloneUntilItChangesOrIsForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var w Writer
		want := func(value, batches string) {
			t.Helper()
			sent, refusals := write(t, &w, value, "X", "a", "b")
			if strings.Join(sent, " ") != batches || len(refusals) != 1 || !IsRejection(refusals["X"]) {
				t.Errorf("sent %q and refused %v, want %q and X refused", sent, refusals, batches)
			}
		}
		want("192.0.2.1", "Xab X ab")
		want("192.0.2.1", "ab X")
		want("192.0.2.2", "Xab X ab")
		time.Sleep(rememberFor + time.Second)
		want("192.0.2.2", "Xab X ab")
	})
}

func TestManyBadNamesCostFewCallsAndAllGetTheirTurn(t *testing.T) {
	var (
		w     Writer
		names []string
	)
	for i := range 100 {
		names = append(names, fmt.Sprint("X", i))
	}
	postponed := func(refusals backend.Refusals) bool {
		return slices.Contains(slices.Collect(maps.Values(refusals)), ErrPostponed)
	}
	for round := range 3 {
		sent, refusals := write(t, &w, "192.0.2.1", names...)
		if len(sent) != maxRejections || len(refusals) != len(names) || postponed(refusals) != (round < 2) {
			t.Errorf("round %d: %d calls, %d refusals, some postponed: %t", round, len(sent), len(refusals), postponed(refusals))
		}
	}
}
