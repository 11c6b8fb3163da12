package store_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/internal/kube/store"
)

// services returns a new query that keeps "name=tier" of each Service.
func services(selection store.Selection) *store.Query[string] {
	selection.Kind = store.Services
	return store.Reducing(selection, func(full *corev1.Service) string { return full.Name + "=" + full.Labels["tier"] })
}

func service(name, tier string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Service, metadata: {name: %s, namespace: apps, labels: {tier: %q}}}\n", name, tier)
}

func named(name string) *corev1.Service {
	return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "apps", Name: name}}
}

type widget = store.Foreign[struct{}, struct{}]

var widgets = store.ForeignKind[struct{}, struct{}]("Widget", "example.com", "widgets", "v1", "v1beta1")

func widgetNames(confirmDeletions bool) *store.Query[string] {
	return store.Reducing(store.Selection{Kind: widgets, ConfirmDeletions: confirmDeletions}, func(full *widget) string { return full.Name })
}

// wantEvents drains the feed. want says of each object's name whether its change was observed.
func wantEvents(t *testing.T, feed *store.Feed, want map[string]bool) {
	t.Helper()
	synctest.Wait()
	got := map[string]bool{}
	feed.Drain(func(_ store.View, events store.Events) {
		for ref, event := range events {
			got[ref.Name] = event.Observed
		}
	})
	if !maps.Equal(got, want) {
		t.Errorf("events %v, want %v", got, want)
	}
}

func wantObjects(t *testing.T, objects *store.Store, query *store.Query[string], knowledge store.Knowledge, want string) (status store.Status) {
	t.Helper()
	var got string
	objects.Read(func(view store.View) {
		got, status = strings.Join(slices.Sorted(query.All(view)), " "), view.Status(query)
	})
	if got != want || status.Knowledge != knowledge || (status.Err == nil) != (knowledge == store.Known) {
		t.Errorf("got %q with %+v, want %q with the knowledge %d", got, status, want, knowledge)
	}
	return status
}
