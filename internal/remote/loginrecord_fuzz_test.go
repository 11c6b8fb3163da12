package remote

import (
	"bytes"
	"context"
	"slices"
	"testing"
	"time"

	"github.com/portico-k8s/portico/internal/kube/state"
)

// oneDocument is a store that holds no other.
type oneDocument struct{ state.Document }

func (s *oneDocument) List(context.Context) ([]state.Document, error) {
	return []state.Document{s.Document}, nil
}

func (s *oneDocument) Put(_ context.Context, doc state.Document) (string, error) {
	s.Document = doc
	return doc.Version, nil
}

// A record that cannot be read stays as it is. Any other takes a refusal, and loses none that counts.
func FuzzLoginRecord(f *testing.F) {
	f.Add([]byte(`{"format":1,"address":"fw","refusals":[{"at":"2999-01-02T03:04:05+01:00","salt":"a","digest":"b","cause":"c"}],` +
		`"accepted":[{"at":"2020-01-02T03:04:05Z","secret":"s","digest":"d"}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		const address = "fw"
		store := &oneDocument{state.Document{Name: recordName(address), Data: data}}
		before, _, unreadable := loadRecords(t.Context(), store, address)
		added := refusal{At: time.Now(), Salt: "new"}
		if err := (recordEdit{address: address, add: &added}).storeIn(t.Context(), store); unreadable != nil || err != nil {
			if err == nil || !bytes.Equal(store.Data, data) {
				t.Fatalf("a record that is not understood became %s: %v", store.Data, err)
			}
			return
		}
		after, _, err := loadRecords(t.Context(), store, address)
		for _, one := range append(before[store.Name].Refusals, added) {
			if time.Since(one.At) < refusalLifetime && !slices.ContainsFunc(after[store.Name].Refusals, one.equal) {
				t.Errorf("%s lacks %+v: %v", store.Data, one, err)
			}
		}
	})
}
