// Package listwatch follows one resource and tells of every failure. An informer hides those:
// it stays "synced" after a 403, and passes off what a relist found as ordinary events.
package listwatch

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	// The API server checks rights only when a watch opens, so this bounds how long a withdrawn right goes unnoticed.
	watchSeconds = 45
	// watchGrace ends a watch that the server should have ended by now.
	watchGrace   = 15 * time.Second
	shortestWait = 250 * time.Millisecond
	longestWait  = 10 * time.Second
)

// client-go turns a dropped connection into a watch that ends at once, with no error.
var errWatchDropped = errors.New("the connection was dropped")

// Sink receives the objects of a resource, each reduced to a T.
type Sink[T any] interface {
	// Replace gives a complete list, and its resource version. The watch that continues it is already open.
	Replace(items []T, version string)
	Put(item T)
	Delete(item T)
}

// Retry repeats attempt until ctx ends, waiting longer after each quick failure.
func Retry(ctx context.Context, fail func(error), attempt func() error) {
	for pause := shortestWait; ; pause = min(2*pause, longestWait) {
		began := time.Now()
		err := attempt()
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			fail(err)
		}
		if time.Since(began) > longestWait {
			pause = shortestWait
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait.Jitter(pause, 0.2)):
		}
	}
}

// Stream lists once and then watches, until the first failure.
func Stream[T any](ctx context.Context, source *Source, reduce func(runtime.Object) T, sink Sink[T]) error {
	items, version, err := List(ctx, source, reduce)
	if err != nil {
		return err
	}
	listed := version
	opened := func() { sink.Replace(items, listed) }
	for {
		if version, err = watchFrom(ctx, source, version, opened, reduce, sink); err != nil {
			return source.explain("watch", err)
		}
		items, opened = nil, func() {}
	}
}

// watchFrom runs one watch to its end, and returns the version to go on from.
func watchFrom[T any](ctx context.Context, source *Source, version string, opened func(), reduce func(runtime.Object) T, sink Sink[T]) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, watchSeconds*time.Second+watchGrace)
	defer cancel()
	watcher, err := source.request(metav1.ListOptions{
		Watch: true, ResourceVersion: version, AllowWatchBookmarks: true, TimeoutSeconds: new(int64(watchSeconds)),
	}).Watch(ctx)
	if err != nil {
		return "", err
	}
	defer watcher.Stop()
	opened()
	began, from := time.Now(), version
	for event := range watcher.ResultChan() {
		if event.Type == watch.Error {
			return "", apierrors.FromObject(event.Object)
		}
		changed, err := meta.Accessor(event.Object)
		if err != nil {
			return "", fmt.Errorf("unexpected event: %w", err)
		}
		version = changed.GetResourceVersion()
		switch event.Type {
		case watch.Added, watch.Modified:
			sink.Put(reduce(event.Object))
		case watch.Deleted:
			sink.Delete(reduce(event.Object))
		}
	}
	if version == from && time.Since(began) < shortestWait {
		return "", errWatchDropped
	}
	return version, ctx.Err()
}
