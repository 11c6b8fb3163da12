package migrate_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/internal/migrate"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestLabelSelector(t *testing.T) {
	selector, dropped, err := migrate.LabelSelector("a=b,a=c,d!=e,rack>2")
	program.Must(t, err)
	if got := metav1.FormatLabelSelector(selector); got != "a=b,a in (c),d notin (e)" || !slices.Equal(dropped, []string{"rack>2"}) {
		t.Errorf("got %s, and dropped %q", got, dropped)
	}
}

func TestEnvironmentFollowsTheKubelet(t *testing.T) {
	container := migrate.Container{Deployment: &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "dns"}}}
	program.Must(t, yaml.UnmarshalStrict([]byte(`
envFrom: [{prefix: P_, secretRef: {name: keys}}, {secretRef: {name: gone, optional: true}}]
env:
  - {name: P_user, value: later}
  - {name: WHOLE, value: $(P_token)}
  - {name: PART, value: $$(A)-$(P_token)}
  - {name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
  - {name: OPTIONAL, valueFrom: {secretKeyRef: {name: keys, key: gone, optional: true}}}
  - {name: MISSING, valueFrom: {secretKeyRef: {name: keys, key: gone}}}
`), &container.Spec))
	env, err := container.Environment(func(store migrate.Store) (map[string]string, error) {
		if store != migrate.Secret("dns", "keys") {
			return nil, migrate.ErrAbsent
		}
		return map[string]string{"user": "earlier", "token": "text"}, nil
	})
	program.Must(t, err)
	if missing := env["MISSING"]; !errors.Is(missing.Unknown, migrate.ErrAbsent) || missing.Empty() {
		t.Errorf("a missing key gives %+v", missing)
	}
	delete(env, "MISSING")
	token := migrate.Value{Text: "text", Secret: "keys", Key: "token"}
	want := migrate.Environment{"P_user": {Text: "later"}, "P_token": token, "WHOLE": token, "PART": {Text: "$(A)-text"}, "NAMESPACE": {Text: "dns"}}
	if diff := cmp.Diff(want, env); diff != "" {
		t.Error(diff)
	}
}
