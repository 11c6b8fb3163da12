package remote

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// logins is a firewall without a lockout that takes only goodPassword.
type logins struct {
	t       *testing.T
	refused atomic.Int32
	folder  state.Folder
}

// withLogins runs a test on a simulated clock, and with fixed salts, since two 16-bit digests can be equal by chance.
func withLogins(t *testing.T, test func(*testing.T, *logins)) {
	cryptotest.SetGlobalRandom(t, 1)
	synctest.Test(t, func(t *testing.T) { test(t, &logins{t: t, folder: state.Folder(t.TempDir())}) })
}

func (l *logins) limiters(own state.Store, others ...state.Store) *Limiters {
	limiters := NewLimiters(own, others...)
	limiters.Transport = inProcess(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != goodPassword {
			l.refused.Add(1)
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	return limiters
}

// try logs in, and checks the outcome and how many logins the firewall has refused by then.
func (l *logins) try(limiters *Limiters, password string, reason fault.Reason, refused int32) error {
	l.t.Helper()
	err := call(l.t.Context(), limiters, Endpoint{URL: "https://fw.example", Username: "admin", Password: password})
	wantFault(l.t, err, reason)
	if got := l.refused.Load(); got != refused {
		l.t.Fatalf("the firewall has refused %d logins, want %d", got, refused)
	}
	return err
}

func (l *logins) want(limiters *Limiters, password string, reason fault.Reason, refused int32) {
	l.t.Helper()
	_ = l.try(limiters, password, reason, refused) // It has checked the error.
}

func stored(t *testing.T, store state.Store) string {
	docs, err := store.List(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var all strings.Builder
	for _, doc := range docs {
		all.Write(doc.Data)
	}
	return all.String()
}

// flakyStore fails on demand.
type flakyStore struct {
	state.Store
	listErr, putErr error
}

func (s *flakyStore) List(ctx context.Context) ([]state.Document, error) {
	docs, err := s.Store.List(ctx)
	return docs, errors.Join(err, s.listErr)
}

func (s *flakyStore) Put(ctx context.Context, doc state.Document) (string, error) {
	if s.putErr != nil {
		return "", s.putErr
	}
	return s.Store.Put(ctx, doc)
}

func TestRefusedCredentialsWaitAndChangedOnesDoNot(t *testing.T) {
	withLogins(t, func(t *testing.T, l *logins) {
		l.want(l.limiters(l.folder), goodPassword, "", 0)
		if text := stored(t, l.folder); text != "" {
			t.Errorf("a good login stored %s", text)
		}
		notBefore := fault.NotBefore(l.try(l.limiters(l.folder), "a-password", fault.AuthenticationFailed, 1))
		if wait := time.Until(notBefore); wait <= 30*time.Minute {
			t.Errorf("the wait is only %s", wait)
		}
		record := stored(t, l.folder)
		if strings.Contains(record, "a-password") || !regexp.MustCompile(`"salt":"\w{26}","digest":"[0-9a-f]{4}"`).MatchString(record) {
			t.Errorf("the record is %s, want a salt and a 16-bit digest", record)
		}

		time.Sleep(time.Until(notBefore) - time.Second)
		l.want(l.limiters(l.folder), "a-password", fault.AuthenticationFailed, 1)
		l.want(l.limiters(l.folder), goodPassword, "", 1)
		if stored(t, l.folder) != record {
			t.Error("the record changed without a new refusal")
		}
		time.Sleep(time.Second)
		l.want(l.limiters(l.folder), "a-password", fault.AuthenticationFailed, 2)
	})
}

func TestOtherStoresAreHeededAndNotWritten(t *testing.T) {
	withLogins(t, func(t *testing.T, l *logins) {
		l.want(l.limiters(l.folder), "a-password", fault.AuthenticationFailed, 1)
		record, local := stored(t, l.folder), state.Folder(t.TempDir())
		l.want(l.limiters(local, l.folder), "a-password", fault.AuthenticationFailed, 1)
		l.want(l.limiters(local, l.folder), "b-password", fault.AuthenticationFailed, 2)
		l.want(l.limiters(local), "b-password", fault.AuthenticationFailed, 2)
		if stored(t, l.folder) != record {
			t.Error("the other store was written")
		}
	})
}

func TestNoLoginIsRiskedWhileAStoreIsUnreadable(t *testing.T) {
	withLogins(t, func(t *testing.T, l *logins) {
		broken := &flakyStore{Store: l.folder, listErr: errors.New("forbidden")}
		l.want(l.limiters(broken), "a-password", fault.StateUnreadable, 0)
		l.want(l.limiters(l.folder, broken), "a-password", fault.StateUnreadable, 0)

		name := recordName("fw.example:443")
		for _, text := range []string{"{", `{"format":2}`} {
			if err := l.folder.Write(name, []byte(text)); err != nil {
				t.Fatal(err)
			}
			wantFault(t, l.try(l.limiters(l.folder), "a-password", fault.StateUnreadable, 0), fault.StateUnreadable, name)
		}
	})
}

func TestARefusalThatCannotBeStoredIsRememberedAndStoredLater(t *testing.T) {
	withLogins(t, func(t *testing.T, l *logins) {
		store := &flakyStore{Store: l.folder, putErr: errors.New("disk full")}
		limiters := l.limiters(store)
		wantFault(t, l.try(limiters, "a-password", fault.AuthenticationFailed, 1), fault.AuthenticationFailed, "disk full")
		l.want(limiters, "a-password", fault.AuthenticationFailed, 1)
		store.putErr = nil
		l.want(limiters, "a-password", fault.AuthenticationFailed, 1)
		l.want(l.limiters(l.folder), "a-password", fault.AuthenticationFailed, 1)
	})
}

func TestARefusalIsRecordedEvenIfTheCallerHasLeft(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		cancel()
		w.WriteHeader(http.StatusUnauthorized)
	})
	folder := state.Folder(t.TempDir())
	wantFault(t, call(ctx, NewLimiters(folder), Endpoint{URL: url}), fault.AuthenticationFailed)
	if stored(t, folder) == "" {
		t.Error("the refusal was not stored")
	}
}
