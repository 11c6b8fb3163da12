package listwatch_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/portico-k8s/portico/internal/kube/listwatch"
	"github.com/portico-k8s/portico/test/fixtures/apiserver"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestOnlySmallObjectsComeInLongPages(t *testing.T) {
	const nodes = 1100
	for size, wantPages := range map[int]int32{10: 2, 5000: 3} {
		synctest.Test(t, func(t *testing.T) {
			c := parttest.New(t)
			for i := range nodes {
				program.Must(t, c.Client.Create(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{
					Name: fmt.Sprint("node-", i), Annotations: map[string]string{"filler": strings.Repeat("x", size)},
				}}))
			}
			source, err := c.Env.Cluster.Source(corev1.SchemeGroupVersion.WithResource("nodes"), "Node")
			program.Must(t, err)
			var pages atomic.Int32
			c.Intercept(func(_ context.Context, request apiserver.Request) error {
				if request.Verb == "list" {
					pages.Add(1)
				}
				return nil
			})
			names, _, err := listwatch.List(t.Context(), source, func(node runtime.Object) string { return node.(*corev1.Node).Name })
			program.Must(t, err)
			if len(names) != nodes || sets.New(names...).Len() != nodes || pages.Load() != wantPages {
				t.Errorf("with %d bytes each, %d names came in %d pages, want %d in %d", size, len(names), pages.Load(), nodes, wantPages)
			}
		})
	}
}
