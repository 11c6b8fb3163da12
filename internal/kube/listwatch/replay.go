package listwatch

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/watch"
)

// replayTimeout bounds a replay. A server sends its history at once, but does not say where that ends.
const replayTimeout = 2 * time.Second

// Event is one change to an object.
type Event[T any] struct {
	Item    T
	Deleted bool
}

// Replay returns the events after one resource version and up to another, or the first of them if it cannot get all.
func Replay[T any](ctx context.Context, source *Source, from, until string, reduce func(runtime.Object) T) (events []Event[T]) {
	ctx, cancel := context.WithTimeout(ctx, replayTimeout)
	defer cancel()
	watcher, err := source.request(metav1.ListOptions{Watch: true, ResourceVersion: from}).Watch(ctx)
	if err != nil {
		return nil
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		changed, isObject := event.Object.(metav1.Object)
		if !isObject {
			break
		}
		order, err := resourceversion.CompareResourceVersion(changed.GetResourceVersion(), until)
		if err == nil && order <= 0 {
			events = append(events, Event[T]{reduce(event.Object), event.Type == watch.Deleted})
		}
		if err != nil || order >= 0 {
			break
		}
	}
	return events
}
