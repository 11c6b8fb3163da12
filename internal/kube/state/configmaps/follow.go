package configmaps

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/kube/store"
)

// Follow tells the follower of every document until ctx ends. While the watch is broken it tells nothing.
func (s *Store) Follow(ctx context.Context, follower state.Follower) {
	feed := s.objects.Subscribe(s.query)
	defer feed.Close()
	for current := false; ; {
		var status store.Status
		var docs []state.Document
		var whole bool
		feed.Drain(func(view store.View, events store.Events) {
			status = view.Status(s.query)
			docs, whole = s.changed(view, events, !current)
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
func (s *Store) changed(view store.View, events store.Events, relisted bool) (docs []state.Document, whole bool) {
	for ref, event := range events {
		relisted = relisted || !event.Observed
		doc, _ := s.query.Get(view, ref.Namespace, ref.Name)
		doc.Name = strings.TrimPrefix(ref.Name, s.prefix())
		docs = append(docs, doc)
	}
	if relisted {
		return slices.Collect(s.query.All(view)), true
	}
	slices.SortFunc(docs, func(a, b state.Document) int {
		// A deleted document has no version, and comes first.
		order, _ := resourceversion.CompareResourceVersion(cmp.Or(a.Version, "1"), cmp.Or(b.Version, "1"))
		return order
	})
	return docs, false
}
