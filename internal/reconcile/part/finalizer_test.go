package part_test

import (
	"fmt"
	"testing"
	"testing/synctest"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile/part"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
)

func TestRecordsFinalizer(t *testing.T) {
	const own, other = v1alpha1.RecordsFinalizer, "example.com/other"
	target := func() *v1alpha1.DNSTarget { return &v1alpha1.DNSTarget{ObjectMeta: metav1.ObjectMeta{Name: "lan"}} }
	deleted := func(c *parttest.Cluster) { c.Delete(target()) }
	for name, test := range map[string]struct {
		has, removes bool
		prepare      func(*parttest.Cluster)

		proceed, keeps, blocked bool
	}{
		"retain":                   {proceed: true},
		"set before any write":     {removes: true, keeps: true},
		"already set":              {has: true, removes: true, proceed: true, keeps: true},
		"no longer asked for":      {has: true},
		"deleted":                  {has: true, removes: true, prepare: deleted, proceed: true, keeps: true},
		"deleted with retain":      {has: true, prepare: deleted},
		"deleted before it is set": {removes: true, prepare: deleted},
		"the CRD is deleted":       {has: true, removes: true, prepare: func(c *parttest.Cluster) { c.UninstallCRD("dnstargets.portico.dev") }},
		"the CRD cannot be read": {has: true, removes: true, keeps: true, blocked: true, prepare: func(c *parttest.Cluster) {
			c.Forbid("customresourcedefinitions")
			deleted(c)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, finalizers := parttest.New(t), other
				if test.has {
					finalizers += ", " + own
				}
				c.Apply(fmt.Sprintf("{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: lan, finalizers: [%s]}, "+
					"spec: {owner: a, builtin: {}, domains: [a.example]}}", finalizers))
				query := store.Whole[*v1alpha1.DNSTarget](store.Selection{Kind: store.DNSTargets})
				c.Env.Store.Subscribe(query)
				synctest.Wait()
				if test.prepare != nil {
					test.prepare(c)
				}
				synctest.Wait()
				finalizer := part.RecordsFinalizer[*v1alpha1.DNSTarget]{Env: c.Env, Objects: query}
				proceed, err := finalizer.Ensure(t.Context(), parttest.Get(c, target()), test.removes)
				keeps := len(parttest.Get(c, target()).Finalizers) == 2
				if proceed != test.proceed || keeps != test.keeps || part.IsDeletionBlocked(err) != test.blocked || (err != nil) != test.blocked {
					t.Errorf("proceed is %t, the finalizer is there: %t, and the error is %v", proceed, keeps, err)
				}
			})
		})
	}
}
