package controller_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr/funcr"

	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
)

const builtinTarget = `{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: lan}, spec: {owner: home, domains: [apps.example], builtin: {}}}`

// putLarge applies the Ingress large, with names h0 and so on, and these further annotations.
func (r *rig) putLarge(names int, annotations string) {
	hosts := make([]string, names)
	for i := range hosts {
		hosts[i] = fmt.Sprintf("h%d.apps.example", i)
	}
	r.Apply(fmt.Sprintf(`{apiVersion: networking.k8s.io/v1, kind: Ingress,
  metadata: {name: large, namespace: tenant, annotations: {portico.dev/hostname: %q, %s}}}`, strings.Join(hosts, ","), annotations))
}

func TestOneObjectCausesFewEventsAndLogLines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		r.stop()
		var lines atomic.Int32
		r.Env.Log = funcr.New(func(_, line string) {
			if strings.Contains(line, "Ingress/tenant/large") {
				lines.Add(1)
			}
		}, funcr.Options{})
		r.run()
		r.Apply(builtinTarget)
		for edit := range 5 {
			r.putLarge(80, fmt.Sprintf("portico.dev/target: 192.0.2.%d, portico.dev/ttl: soon%[1]d", edit))
			parttest.Advance(settled)
		}
		const want = 2 * reconcile.MaxAlike // Published and InvalidAnnotation.
		if got := r.Events("large"); len(got) != want || lines.Load() != want || !strings.Contains(strings.Join(got, ""), "are left out") {
			t.Errorf("got %d Events and %d log lines, want %d of each and a note", len(got), lines.Load(), want)
		}

		r.putLarge(1, "portico.dev/target: 192.0.2.1, portico.dev/set-identifier: blue")
		parttest.Advance(settled)
		if !slices.ContainsFunc(r.Events("large"), func(event string) bool { return strings.HasPrefix(event, "Warning RoutingPolicy") }) {
			t.Error("a problem with another reason got no Event")
		}
		parttest.Advance(10 * time.Minute)
		r.putLarge(1, "portico.dev/target: 192.0.2.99")
		parttest.Advance(settled)
		if !strings.Contains(strings.Join(r.Events("large"), ""), "192.0.2.99") {
			t.Error("the limit does not end")
		}
	})
}

func TestAnObjectOverALimitKeepsWhatItHasPublished(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		r.Apply(builtinTarget)
		r.putLarge(3, "portico.dev/target: 192.0.2.1")
		parttest.Advance(settled)
		writes := len(r.Writes("configmaps"))

		targets := make([]string, 200)
		for i := range targets {
			targets[i] = fmt.Sprint("198.51.100.", i)
		}
		r.putLarge(1000, fmt.Sprintf("portico.dev/target: %q", strings.Join(targets, ",")))
		parttest.Advance(5 * time.Minute)
		status := parttest.Get(r.Cluster, target("lan")).Status
		if len(status.Problems) != 1 || status.Problems[0].Reason != "TooManyRecords" || status.Names != 3 || status.HeldRemovals != nil {
			t.Errorf("the status is %+v", status)
		}
		if more := r.Writes("configmaps")[writes:]; len(more) > 0 {
			t.Errorf("it wrote %v", more)
		}
	})
}
