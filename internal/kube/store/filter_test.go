package store_test

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
)

func TestAFilterPassesWhatItPicksBeforeOrAfterAChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster, query := parttest.New(t), services(store.Selection{})
		byTier := store.NewIndex(func(kept string) []string { return strings.Split(kept, "=")[1:] })
		isWeb := func(tier string) bool { return tier == "web" }
		feed := cluster.Env.Store.Subscribe(query)
		feed.Drain(func(store.View, store.Events) {
			feed.Filter(store.Filter{Index: byTier, Needs: []store.Need{query}, Wants: isWeb})
		})
		want := func(events map[string]bool, picked ...string) {
			t.Helper()
			wantEvents(t, feed, events)
			cluster.Env.Store.Read(func(view store.View) {
				if got := query.Picked(view, byTier, isWeb); !slices.Equal(got, picked) {
					t.Errorf("picked %v, want %v", got, picked)
				}
			})
		}
		want(nil)
		cluster.Apply(service("a", "web") + service("b", "db"))
		want(map[string]bool{"a": true}, "a=web")
		cluster.Apply(service("a", "db") + service("b", "web") + service("c", "db"))
		want(map[string]bool{"a": true, "b": true}, "b=web")
		cluster.Delete(named("a"))
		cluster.Delete(named("b"))
		want(map[string]bool{"b": true})
	})
}
