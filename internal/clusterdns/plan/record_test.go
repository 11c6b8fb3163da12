package plan_test

import (
	"maps"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
	"github.com/portico-k8s/portico/internal/clusterdns/plan"
)

// storedV1 is what clusters hold. It must go on being read.
const storedV1 = `{"version":1,"owner":"default","ownerUID":"first","mode":"Corefile","replaced":true,` +
	`"rollout":{"phase":"Verifying","attempt":"1a","over":"2b","replaces":true,"names":["*."],` +
	`"restarts":{"a":0,"b":-1},"since":"2026-01-01T00:00:00Z","seen":"2026-01-01T00:00:00Z"},` +
	`"rejection":{"attempt":"3c","reason":"RolledBack","message":"why","at":"2025-12-31T00:00:00Z","logged":"line"},` +
	`"overwrite":{"intent":"4d","by":"someone","at":"2025-12-30T00:00:00Z","yielded":true}}`

func TestStoredFormat(t *testing.T) {
	stamped := func(text string) string {
		text, err := corefile.BaseOf(text, corefile.Context{}).WithRevision(text, corefile.RevisionOf(text))
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	stored := map[string]string{"state.json": storedV1, "original": platform, "good": stamped(version(1)), "written": stamped(version(2))}
	w := newModel(t, v1alpha1.ClusterDNSSpec{Corefile: version(2)})
	w.Record, w.pods["a"].frozen = &corev1.ConfigMap{Data: maps.Clone(stored)}, true
	w.CoreDNS.ConfigMap.Data["Corefile"] = stored["written"]
	if w.step(); !maps.Equal(w.Record.Data, stored) {
		t.Fatalf("the record was rewritten as %q", w.Record.Data)
	}
	w.Now = w.Now.Add(time.Hour)
	w.step()
	w.wantCorefile(stored["good"])
	w.pods["a"].frozen = false
	w.delete()
	w.reach(plan.ReasonRestored)
	w.wantCorefile(platform)
}

func TestARecordThatCannotBeReadIsLeftAlone(t *testing.T) {
	for state, substring := range map[string]string{`{"version":2,"rollout":[]}`: "a later Portico", "{": "has no record", "": "has no record"} {
		w := newModel(t, v1alpha1.ClusterDNSSpec{Zones: zones})
		w.Record = &corev1.ConfigMap{Data: map[string]string{"state.json": state}}
		if w.reach(plan.ReasonStateUnreadable, substring); w.writes > 0 {
			t.Errorf("%d writes with the record %q", w.writes, state)
		}
	}
}
