package listwatch_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/portico-k8s/portico/internal/kube/listwatch"
	"github.com/portico-k8s/portico/test/fixtures/apiserver"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// sink notes its calls.
type sink struct {
	mutex sync.Mutex
	calls []string
}

func (s *sink) Replace(names []string, _ string) { s.note("replace " + strings.Join(names, ",")) }
func (s *sink) Put(name string)                  { s.note("put " + name) }
func (s *sink) Delete(name string)               { s.note("delete " + name) }
func (s *sink) Fail(err error)                   { s.note("fail " + err.Error()) }

func (s *sink) note(call string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.calls = append(s.calls, call)
}

// want demands the beginnings of the calls since it was last called. A call that repeats counts once.
func (s *sink) want(t *testing.T, prefixes ...string) {
	t.Helper()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if got := slices.Compact(s.calls); !slices.EqualFunc(got, prefixes, strings.HasPrefix) {
		t.Errorf("got %q, want %q", got, prefixes)
	}
	s.calls = nil
}

func followNodes(t *testing.T, c *parttest.Cluster) *sink {
	source, err := c.Env.Cluster.Source(corev1.SchemeGroupVersion.WithResource("nodes"), "Node")
	program.Must(t, err)
	calls := &sink{}
	name := func(node runtime.Object) string { return node.(*corev1.Node).Name }
	c.Go(func(ctx context.Context) {
		listwatch.Retry(ctx, calls.Fail, func() error { return listwatch.Stream(ctx, source, name, calls) })
	})
	synctest.Wait()
	return calls
}

func TestEveryFailureIsToldAndFollowedByAList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := parttest.New(t)
		c.Apply("{apiVersion: v1, kind: Node, metadata: {name: a}}")
		calls := followNodes(t, c)
		parttest.Advance(10 * time.Minute)
		c.Apply("{apiVersion: v1, kind: Node, metadata: {name: b}}")
		c.Delete(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a"}})
		parttest.Advance(time.Second)
		calls.want(t, "replace a", "put b", "delete a")

		c.Expire("nodes")
		parttest.Advance(time.Second)
		calls.want(t, "fail cannot watch nodes", "replace b")

		c.Forbid("nodes")
		parttest.Advance(time.Minute)
		c.Allow("nodes")
		parttest.Advance(time.Minute)
		calls.want(t, "fail cannot watch nodes; grant", "fail cannot list nodes; grant", "replace b")
	})
}

func TestAListThatCannotBeWatchedIsNotCurrent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := parttest.New(t)
		c.Intercept(func(_ context.Context, request apiserver.Request) error {
			if request.Verb == "watch" {
				return apierrors.NewForbidden(corev1.Resource("nodes"), "", errors.New("no right"))
			}
			return nil
		})
		calls := followNodes(t, c)
		parttest.Advance(time.Minute)
		calls.want(t, "fail cannot watch nodes")
	})
}
