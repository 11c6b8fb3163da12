package store_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/test/fixtures/apiserver"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
)

// follow subscribes, waits for the first list, and drops its events.
func follow(c *parttest.Cluster, needs ...store.Need) *store.Feed {
	feed := c.Env.Store.Subscribe(needs...)
	synctest.Wait()
	feed.Drain(func(store.View, store.Events) {})
	return feed
}

func TestOnlyWhatAWatchShowsIsObserved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := parttest.New(t)
		c.Apply(service("same", "a") + service("edited", "a") + service("deleted", "a") + service("missed", "a"))
		feed := follow(c, services(store.Selection{}))

		c.Apply(strings.Replace(service("same", "a"), "labels: {", "labels: {unread: x, ", 1) + service("edited", "b"))
		c.Delete(named("deleted"))
		wantEvents(t, feed, map[string]bool{"edited": true, "deleted": true})

		c.SetDown(true)
		c.Delete(named("missed"))
		c.Apply(service("edited", "c"))
		c.Expire("services")
		c.SetDown(false)
		parttest.Advance(time.Minute)
		c.Apply(service("edited", "d"))
		wantEvents(t, feed, map[string]bool{"edited": false, "missed": false})
	})
}

func TestAnIndirectEditIsNotObserved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, query := parttest.New(t), services(store.Selection{})
		query.Indirect = func(_, after string) bool { return strings.HasSuffix(after, "refused") }
		feed := follow(c, query)
		c.Apply(service("one", "a") + service("two", "a"))
		c.Apply(service("two", "refused"))
		wantEvents(t, feed, map[string]bool{"one": true, "two": false})
	})
}

func TestOnChangeSeesWhatHappenedWhileTheWatchWasBroken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, query := parttest.New(t), services(store.Selection{})
		var changes []string
		query.OnChange = func(before, after string) { changes = append(changes, before+">"+after) }
		c.Apply(service("web", "a"))
		feed := follow(c, query)

		c.SetDown(true)
		c.Apply(service("web", "b"))
		c.Delete(named("web"))
		c.SetDown(false)
		parttest.Advance(time.Minute)
		wantEvents(t, feed, map[string]bool{"web": false})
		if want := []string{">web=a", "web=a>web=b", "web=b>"}; !slices.Equal(changes, want) {
			t.Errorf("got %q, want %q", changes, want)
		}
	})
}

func TestAForbiddenKindIsUnknownAndKeepsItsObjects(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, query := parttest.New(t), services(store.Selection{})
		nodes := store.Reducing(store.Selection{Kind: store.Nodes}, (*corev1.Node).GetName)
		c.Apply(service("web", "a"))
		wantObjects(t, c.Env.Store, query, store.Unread, "")
		feed := follow(c, query, nodes)
		<-feed.Wake()

		c.Forbid("services")
		c.Delete(named("web"))
		parttest.Advance(time.Minute)
		if status := wantObjects(t, c.Env.Store, query, store.Unknown, "web=a"); !strings.Contains(status.Cause(), `resources: ["services"]`) {
			t.Errorf("the cause is %q", status.Cause())
		}
		if len(feed.Wake()) == 0 {
			t.Error("the feed was not woken")
		}
		wantObjects(t, c.Env.Store, nodes, store.Known, "")

		c.Allow("services")
		parttest.Advance(time.Minute)
		wantObjects(t, c.Env.Store, query, store.Known, "")
		wantEvents(t, feed, map[string]bool{"web": false})
	})
}

func TestAKindIsWatchedOnceAndOnlyWhileItIsNeeded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := parttest.New(t)
		c.Apply(service("web", "a") + service("db", "b"))
		wantWatches := func(want int) {
			t.Helper()
			synctest.Wait()
			if got := c.Watches("services"); got != want {
				t.Errorf("%d watches, want %d", got, want)
			}
		}
		first, second, labelled := services(store.Selection{}), services(store.Selection{}), services(store.Selection{LabelSelector: "tier=a"})
		wantWatches(0)
		narrow := follow(c, labelled)
		wantWatches(1)
		one, two := follow(c, first), follow(c, first, second)
		wantWatches(1)
		wantEvents(t, narrow, nil)
		wantObjects(t, c.Env.Store, second, store.Known, "db=b web=a")

		c.Apply(service("web", "b") + service("db", "a"))
		wantEvents(t, narrow, map[string]bool{"web": true, "db": true})
		wantObjects(t, c.Env.Store, labelled, store.Known, "db=a")

		requests := len(c.Requests())
		two.Close()
		wantWatches(1)
		if len(c.Requests()) != requests {
			t.Errorf("a query that ended caused %v", c.Requests()[requests:])
		}
		wantObjects(t, c.Env.Store, second, store.Unread, "")
		one.Close()
		wantWatches(1)
		wantObjects(t, c.Env.Store, labelled, store.Known, "db=a")
		narrow.Close()
		wantWatches(0)
	})
}

func TestAListThatHangsDelaysNoOtherKind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, query := parttest.New(t), services(store.Selection{})
		c.Intercept(func(ctx context.Context, request apiserver.Request) error {
			if request.Resource == "nodes" {
				<-ctx.Done()
			}
			return ctx.Err()
		})
		c.Apply(service("web", "a"))
		follow(c, store.Reducing(store.Selection{Kind: store.Nodes}, (*corev1.Node).GetName)).Close()
		follow(c, query)
		wantObjects(t, c.Env.Store, query, store.Known, "web=a")
	})
}

func TestChildrenAreFoundAndReportedByTheirParent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, query := parttest.New(t), services(store.Selection{})
		query.Parent = func(kept string) string { return kept[strings.Index(kept, "=")+1:] }
		wantChildren := func(parent string, want ...string) {
			t.Helper()
			c.Env.Store.Read(func(view store.View) {
				got := query.Children(view, object.Ref{Namespace: "apps", Name: parent})
				if slices.Sort(got); !slices.Equal(got, want) {
					t.Errorf("%s has %v, want %v", parent, got, want)
				}
			})
		}
		c.Apply(service("a", "db") + service("b", "db"))
		feed := follow(c, query)
		wantChildren("db", "a=db", "b=db")

		c.Apply(service("b", "web"))
		wantEvents(t, feed, map[string]bool{"db": true, "web": true})
		wantChildren("db", "a=db")
		wantChildren("web", "b=web")

		c.Forbid("services")
		c.Delete(named("b"))
		parttest.Advance(time.Second)
		c.Allow("services")
		parttest.Advance(time.Minute)
		wantEvents(t, feed, map[string]bool{"web": false})
		wantChildren("web")
	})
}

func TestADeletedCRDIsNotTakenForDeletedObjects(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, query := parttest.New(t), widgetNames(true)
		wantUninstalled := func(want bool, objects string) {
			t.Helper()
			parttest.Advance(time.Minute)
			if status := wantObjects(t, c.Env.Store, query, store.Known, objects); status.Uninstalled != want {
				t.Errorf("Uninstalled is not %t", want)
			}
		}
		apply := func(name string) {
			c.Apply("{apiVersion: example.com/v1beta1, kind: Widget, metadata: {namespace: apps, name: " + name + "}}")
		}
		feed := follow(c, query)
		wantUninstalled(true, "")
		c.InstallCRD("example.com", "Widget", "widgets", "v1beta1")
		wantUninstalled(true, "")
		apply("one")
		apply("two")
		wantUninstalled(false, "one two")
		wantEvents(t, feed, map[string]bool{"one": true, "two": true})

		gone := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1beta1", "kind": "Widget"}}
		gone.SetNamespace("apps")
		gone.SetName("one")
		c.Delete(gone)
		wantEvents(t, feed, map[string]bool{"one": true})

		c.UninstallCRD("widgets.example.com")
		wantUninstalled(true, "")
		wantEvents(t, feed, map[string]bool{"two": false})

		c.InstallCRD("example.com", "Widget", "widgets", "v9")
		parttest.Advance(time.Minute)
		if status := wantObjects(t, c.Env.Store, query, store.Unknown, ""); !strings.Contains(status.Cause(), "served as v9") {
			t.Errorf("the cause is %q", status.Cause())
		}
	})
}

func TestAQueryThatConfirmsDeletionsHidesNothingFromAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, confirming, plain := parttest.New(t), widgetNames(true), widgetNames(false)
		c.InstallCRD("example.com", "Widget", "widgets", "v1")
		c.Apply(`---
{apiVersion: example.com/v1, kind: Widget, metadata: {namespace: apps, name: free}}
---
{apiVersion: example.com/v1, kind: Widget, metadata: {namespace: apps, name: guarded, finalizers: [example.com/guard]}}`)
		follow(c, confirming, plain)
		wantState := func(query *store.Query[string], objects string, uninstalled bool) {
			t.Helper()
			if status := wantObjects(t, c.Env.Store, query, store.Known, objects); status.Uninstalled != uninstalled {
				t.Errorf("Uninstalled is not %t", uninstalled)
			}
		}

		c.UninstallCRD("widgets.example.com")
		parttest.Advance(time.Minute)
		wantState(confirming, "", true)
		wantState(plain, "guarded", false)

		c.Apply("{apiVersion: example.com/v1, kind: Widget, metadata: {namespace: apps, name: guarded, finalizers: []}}")
		parttest.Advance(time.Minute)
		wantState(plain, "", true)

		c.InstallCRD("example.com", "Widget", "widgets", "v1")
		parttest.Advance(time.Minute)
		wantState(confirming, "", true)
		wantState(plain, "", false)
	})
}

func TestAKindIsUnknownWhileTheListOfARestartedWatchHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, query, released := parttest.New(t), services(store.Selection{}), make(chan struct{})
		follow(c, query)
		c.Intercept(func(ctx context.Context, _ apiserver.Request) error {
			select {
			case <-released:
			case <-ctx.Done():
			}
			return ctx.Err()
		})
		follow(c, services(store.Selection{}))
		c.Apply(service("web", "a"))
		wantObjects(t, c.Env.Store, query, store.Known, "")
		parttest.Advance(15 * time.Second)
		wantObjects(t, c.Env.Store, query, store.Unknown, "")

		close(released)
		parttest.Advance(time.Minute)
		wantObjects(t, c.Env.Store, query, store.Known, "web=a")
	})
}

func TestListGivesAllPagesOrNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, query := parttest.New(t), store.Reducing(store.Selection{Kind: store.Namespaces}, (*corev1.Namespace).GetName)
		for range 501 {
			if err := c.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "team-"}}); err != nil {
				t.Fatal(err)
			}
		}
		if listed, status := store.List(t.Context(), c.Env.Store, query); len(listed) != 504 || status.Knowledge != store.Known {
			t.Errorf("%d objects, with %+v", len(listed), status)
		}
		pages := 0
		c.Intercept(func(context.Context, apiserver.Request) error {
			if pages++; pages > 1 {
				return context.DeadlineExceeded
			}
			return nil
		})
		if listed, status := store.List(t.Context(), c.Env.Store, query); len(listed) != 0 || status.Knowledge != store.Unknown {
			t.Errorf("after a failed page: %d objects, with %+v", len(listed), status)
		}
		c.Intercept(nil)
		if _, status := store.List(t.Context(), c.Env.Store, widgetNames(false)); status.Knowledge != store.Known || !status.Uninstalled {
			t.Errorf("a kind that is not installed has %+v", status)
		}
	})
}
