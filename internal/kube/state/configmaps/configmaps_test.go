package configmaps_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/kube/state/configmaps"
	"github.com/portico-k8s/portico/test/fixtures/apiserver"
	"github.com/portico-k8s/portico/test/fixtures/appliance"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestAWriteNeedsTheVersionThatWasRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := parttest.New(t)
		for name, group := range map[string]state.Store{"ConfigMaps": configmaps.Records(c.Env.Store), "a folder": state.Folder(t.TempDir())} {
			first, err := group.Put(t.Context(), state.Document{Name: "a", Data: []byte("1")})
			program.Must(t, err)
			second, err := group.Put(t.Context(), state.Document{Name: "a", Data: []byte("2"), Version: first})
			program.Must(t, err)
			for _, stale := range []state.Document{{Name: "a"}, {Name: "a", Version: first}, {Name: "gone", Version: first}} {
				if _, err := group.Put(t.Context(), stale); !errors.Is(err, state.ErrConflict) {
					t.Errorf("%s: %+v gives %v", name, stale, err)
				}
			}
			if docs, err := group.List(t.Context()); err != nil || len(docs) != 1 || string(docs[0].Data) != "2" || docs[0].Version != second {
				t.Errorf("%s: listed %+v, %v", name, docs, err)
			}
		}
		if docs, err := configmaps.Logins(c.Env.Store).List(t.Context()); err != nil || len(docs) > 0 {
			t.Errorf("another group has %+v, %v", docs, err)
		}
	})
}

func TestAnEmptyReplyIsNotTakenForAWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := parttest.New(t)
		records := configmaps.Records(c.Env.Store)
		_, err := records.Put(t.Context(), state.Document{Name: "a"})
		program.Must(t, err)
		c.Env.Cluster.HTTP.Transport = appliance.InProcess{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, "{}")
		})}
		if _, err := records.Put(t.Context(), state.Document{Name: "b"}); err == nil || !strings.Contains(err.Error(), "no resourceVersion") {
			t.Errorf("the error is %v", err)
		}
	})
}

// follower sends a line for each call.
type follower chan string

func (f follower) Update(doc state.Document) { f <- doc.Name + "=" + string(doc.Data) }

func (f follower) Replace(docs []state.Document) {
	var names []string
	for _, doc := range docs {
		names = append(names, doc.Name+"="+string(doc.Data))
	}
	slices.Sort(names)
	f <- "all: " + strings.Join(names, " ")
}

func TestAFollowerHearsOfWritesInOrderAndOfEverythingAfterAGap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, calls := parttest.New(t), make(follower)
		records := configmaps.Records(c.Env.Store)
		c.Go(func(ctx context.Context) { records.Follow(ctx, calls) })
		put := func(names ...string) {
			for _, name := range names {
				_, err := records.Put(t.Context(), state.Document{Name: name, Data: []byte("1")})
				program.Must(t, err)
			}
		}
		remove := func(name string) {
			c.Delete(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: apiserver.Namespace, Name: "portico-records-" + name}})
		}
		want := func(lines ...string) {
			t.Helper()
			synctest.Wait()
			for _, line := range lines {
				if got := <-calls; got != line {
					t.Errorf("got %q, want %q", got, line)
				}
			}
		}
		synctest.Wait()
		put("c", "a", "d", "b")
		want("all: ", "c=1", "a=1", "d=1", "b=1")
		remove("a")
		want("a=")

		c.Forbid("configmaps")
		remove("b")
		parttest.Advance(time.Minute)
		c.Allow("configmaps")
		parttest.Advance(time.Minute)
		want("all: c=1 d=1")
	})
}
