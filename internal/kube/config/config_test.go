package config_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/config"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
)

const secret = `{apiVersion: v1, kind: Secret, metadata: {name: fw, namespace: portico-system}, data: {password: c2VjcmV0DQo=}}`

func credential(objects *config.Snapshot, ref v1alpha1.SecretRef) string {
	value, err := objects.Credential(ref, "password")
	return fmt.Sprintf("%q, %v", value, err)
}

func TestWhatIsUnknownIsNotCalledMissing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := parttest.New(t)
		c.Apply(secret)
		c.Env.Store.Subscribe(config.Routers, config.Secrets)
		want := func(other, router string) {
			t.Helper()
			parttest.Advance(time.Minute)
			var objects *config.Snapshot
			c.Env.Store.Read(func(view store.View) { objects = config.From(view) })
			_, err := objects.Router("fw")
			for got, want := range map[string]string{
				credential(objects, v1alpha1.SecretRef{Name: "fw"}):    `"secret", <nil>`,
				credential(objects, v1alpha1.SecretRef{Name: "other"}): other,
				fmt.Sprint(err): router,
			} {
				if !strings.Contains(got, want) {
					t.Errorf("got %s, want %s", got, want)
				}
			}
		}
		want("there is no Secret other", "there is no Router named fw")
		c.Forbid("secrets")
		c.Forbid("routers")
		want("cannot list secrets", "cannot list routers")
	})
}

func TestACommandListsNoSecrets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := parttest.New(t)
		c.Apply(secret)
		got := credential(config.Load(t.Context(), c.Env.Store), v1alpha1.SecretRef{Name: "fw", Keys: map[string]string{"password": "pass"}})
		if !strings.Contains(got, `no value for the key "pass" (its keys are ["password"])`) {
			t.Errorf("got %s", got)
		}
		for _, request := range c.Requests() {
			if request.Resource == "secrets" && request.Verb != "get" {
				t.Errorf("it asked for %+v", request)
			}
		}
	})
}
