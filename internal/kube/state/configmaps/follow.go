package configmaps

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/kube/store"
)

// delivery is a document on its way to the follower. The store keeps it without its data, which is megabytes in all.
// A relist thus finds every delivered document changed, and brings its data again.
type delivery struct{ doc state.Document }

func (d *delivery) take() state.Document {
	doc := d.doc
	d.doc.Data = nil
	return doc
}

// Follow tells the follower of every document until ctx ends. While the watch is broken it tells nothing.
func (s *Store) Follow(ctx context.Context, follower state.Follower) {
	query := store.Reducing(s.query.Selection, func(configMap *corev1.ConfigMap) *delivery { return &delivery{s.document(configMap)} })
	feed := s.objects.Subscribe(query)
	defer feed.Close()
	for current := false; ; {
		var status store.Status
		var docs []state.Document
		var whole bool
		feed.Drain(func(view store.View, events store.Events) {
			status = view.Status(query)
			docs, whole = s.changed(query, view, events, !current)
		})
		current = status.Knowledge == store.Known
		switch {
		case status.Knowledge == store.Unknown:
			logr.FromContextOrDiscard(ctx).Error(status.Err, "Stored documents cannot be followed")
		case current && whole:
			follower.Replace(docs)
		case current:
			for _, doc := range docs {
				follower.Update(doc)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-feed.Wake():
		}
	}
}

// changed returns the documents that have events, oldest write first. After a relist it returns the whole group.
func (s *Store) changed(query *store.Query[*delivery], view store.View, events store.Events, relisted bool) (docs []state.Document, whole bool) {
	for _, event := range events {
		relisted = relisted || !event.Observed
	}
	if relisted {
		for pending := range query.All(view) {
			docs = append(docs, pending.take())
		}
		return docs, true
	}
	for ref := range events {
		doc := state.Document{Name: strings.TrimPrefix(ref.Name, s.prefix())}
		if pending, exists := query.Get(view, ref.Namespace, ref.Name); exists {
			doc = pending.take()
		}
		docs = append(docs, doc)
	}
	slices.SortFunc(docs, func(a, b state.Document) int {
		// A deleted document has no version, and comes first.
		order, _ := resourceversion.CompareResourceVersion(cmp.Or(a.Version, "1"), cmp.Or(b.Version, "1"))
		return order
	})
	return docs, false
}
