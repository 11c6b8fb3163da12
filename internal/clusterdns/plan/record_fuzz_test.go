package plan

import (
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// A record that opens keeps its texts, and causes no second write once it has been written.
func FuzzRolloutRecord(f *testing.F) {
	f.Add(`{"version":1,"owner":"a","mode":"Custom","doubted":"2026-01-02T03:04:05Z","edit":{"at":null},`+
		`"rollout":{"phase":"Writing","names":["a"],"restarts":{"b":-1},"since":"2026-01-02T03:04:05+01:00"}}`, ". {\n}\n")
	f.Fuzz(func(t *testing.T, stored, text string) {
		read, err := readRecord(&corev1.ConfigMap{Data: map[string]string{stateKey: stored, originalKey: text, goodKey: text + "1", writtenKey: text + "2"}})
		if err != nil {
			return
		}
		again, err := readRecord(&corev1.ConfigMap{Data: read.data()})
		if err != nil || !maps.Equal(again.data(), read.data()) || again.Original != text || again.Good != text+"1" || again.Written != text+"2" {
			t.Errorf("%q came back as %q: %v", read.data(), again.data(), err)
		}
	})
}
