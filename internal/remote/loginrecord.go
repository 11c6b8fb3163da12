package remote

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/portico-k8s/portico/internal/kube/state"
)

const (
	recordFormat = 1
	// refusalLifetime is how long a refusal stays in the record.
	refusalLifetime = 24 * time.Hour
	maxConflicts    = 5
)

// loginRecord is the stored document: the logins at one address.
type loginRecord struct {
	Format  int    `json:"format"`
	Address string `json:"address"`
	// Certificate is the same for all addresses of one firewall.
	Certificate string       `json:"certificate,omitempty"`
	Refusals    []refusal    `json:"refusals"`
	Accepted    []acceptance `json:"accepted,omitempty"`
}

// refusal is a login that the firewall may have counted. One that has no answer has no Digest, and a Salt of its own.
type refusal struct {
	At     time.Time `json:"at"`
	Salt   string    `json:"salt"`
	Digest string    `json:"digest"`
	Cause  string    `json:"cause"`
}

func (r refusal) equal(other refusal) bool {
	return r.At.Equal(other.At) && r.Salt == other.Salt && r.Digest == other.Digest
}

// acceptance says which credentials of a Secret last worked.
type acceptance struct {
	At     time.Time `json:"at"`
	Secret string    `json:"secret"`
	Digest string    `json:"digest"`
}

// recordEdit is a change to the record of one address. Making it twice does no harm.
type recordEdit struct {
	address, certificate string
	add, remove          *refusal
	accept, revoke       *acceptance
}

func (e recordEdit) applyTo(record loginRecord) loginRecord {
	record.Format, record.Address, record.Certificate = recordFormat, e.address, e.certificate
	record.Refusals = slices.DeleteFunc(append([]refusal{}, record.Refusals...), func(r refusal) bool {
		return time.Since(r.At) > refusalLifetime || (e.remove != nil && r.equal(*e.remove)) || (e.add != nil && r.equal(*e.add))
	})
	if e.add != nil {
		record.Refusals = slices.Insert(record.Refusals, 0, *e.add)
	}
	record.Accepted = slices.DeleteFunc(slices.Clone(record.Accepted), func(a acceptance) bool {
		return (e.accept != nil && a.Secret == e.accept.Secret) || (e.revoke != nil && a.Secret == e.revoke.Secret && a.Digest == e.revoke.Digest)
	})
	if e.accept != nil {
		record.Accepted = append(record.Accepted, *e.accept)
	}
	return record
}

// storeIn makes the edit in a store, which other processes may be writing too.
func (e recordEdit) storeIn(ctx context.Context, store state.Store) (err error) {
	for range maxConflicts {
		if err = e.put(ctx, store); !errors.Is(err, state.ErrConflict) {
			break
		}
	}
	return err
}

func (e recordEdit) put(ctx context.Context, store state.Store) error {
	records, version, err := loadRecords(ctx, store, e.address)
	if err != nil {
		return err
	}
	data, err := json.Marshal(e.applyTo(records[recordName(e.address)]))
	if err != nil {
		return err
	}
	_, err = store.Put(ctx, state.Document{Name: recordName(e.address), Data: data, Version: version})
	return err
}

func recordName(address string) string {
	sum := sha256.Sum256([]byte(address))
	return fmt.Sprintf("login-%x", sum[:8])
}

// loadRecords returns all records by name, and the version of one address's. Only that one must be readable.
func loadRecords(ctx context.Context, store state.Store, address string) (records map[string]loginRecord, version string, err error) {
	docs, err := store.List(ctx)
	if err != nil {
		return nil, "", err
	}
	records = map[string]loginRecord{}
	for _, doc := range docs {
		var record loginRecord
		readable := json.Unmarshal(doc.Data, &record) == nil && record.Format == recordFormat
		if readable {
			records[doc.Name] = record
		}
		if doc.Name != recordName(address) {
			continue
		}
		if version = doc.Version; !readable {
			return nil, "", fmt.Errorf("%s is damaged or was written by a later Portico; delete it", doc.Name)
		}
	}
	return records, version, nil
}
