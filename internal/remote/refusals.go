package remote

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/portico-k8s/portico/internal/kube/state"
)

const recordFormat = 1

// loginRecord is the stored document: the refused logins of one firewall.
type loginRecord struct {
	Format   int       `json:"format"`
	Address  string    `json:"address"`
	Refusals []refusal `json:"refusals"`
}

type refusal struct {
	At     time.Time `json:"at"`
	Salt   string    `json:"salt"`
	Digest string    `json:"digest"`
	Cause  string    `json:"cause"`
}

func recordName(address string) string {
	sum := sha256.Sum256([]byte(address))
	return fmt.Sprintf("login-%x", sum[:8])
}

func loadRefusals(ctx context.Context, store state.Store, address string) (refusals []refusal, version string, err error) {
	docs, err := store.List(ctx)
	if err != nil {
		return nil, "", err
	}
	name := recordName(address)
	i := slices.IndexFunc(docs, func(doc state.Document) bool { return doc.Name == name })
	if i < 0 {
		return nil, "", nil
	}
	var record loginRecord
	if err := json.Unmarshal(docs[i].Data, &record); err != nil || record.Format != recordFormat {
		return nil, "", fmt.Errorf("%s is damaged or was written by a later Portico; delete it", name)
	}
	return record.Refusals, docs[i].Version, nil
}

// storeRefusals adds refusals to the record, and drops those from before oldest.
func storeRefusals(ctx context.Context, store state.Store, address string, added []refusal, oldest time.Time) error {
	stored, version, err := loadRefusals(ctx, store, address)
	if err != nil {
		return err
	}
	kept := slices.DeleteFunc(merge(stored, added), func(r refusal) bool { return r.At.Before(oldest) })
	data, err := json.Marshal(loginRecord{Format: recordFormat, Address: address, Refusals: kept})
	if err != nil {
		return err
	}
	_, err = store.Put(ctx, state.Document{Name: recordName(address), Data: data, Version: version})
	return err
}

// merge returns the latest refusal of each login, newest first.
func merge(lists ...[]refusal) []refusal {
	all := slices.Concat(lists...)
	slices.SortStableFunc(all, func(a, b refusal) int { return b.At.Compare(a.At) })
	seen := map[string]bool{}
	return slices.DeleteFunc(all, func(r refusal) bool {
		repeated := seen[r.Salt+r.Digest]
		seen[r.Salt+r.Digest] = true
		return repeated
	})
}
