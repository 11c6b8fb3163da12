package controller_test

import (
	"context"
	"testing"
	"testing/synctest"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend/builtin"
	"github.com/portico-k8s/portico/internal/dns/connect"
	"github.com/portico-k8s/portico/internal/dns/controller"
	"github.com/portico-k8s/portico/internal/kube/state/configmaps"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
)

// The server here has no listener, so it sends no probe.
func TestReadyWaitsForAWorkingUpstream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster, server := parttest.New(t), builtin.NewServer()
		server.Replace(nil)
		shared := &connect.Shared{Builtin: builtin.NewStorage(configmaps.Records(cluster.Env.Store), server)}
		cluster.Go(func(ctx context.Context) { controller.Run(ctx, cluster.Env, controller.Options{Shared: shared}) })
		for _, step := range [][2]string{
			{`{upstreams: ["127.0.0.1:5399"]}`, "False UpstreamUntried"}, {`{upstreams: ["127.0.0"]}`, "False InvalidSpec"}, {"{}", "True Published"},
		} {
			cluster.Apply(`{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: lan},
  spec: {owner: home, domains: [apps.example], builtin: ` + step[0] + `}}`)
			parttest.Advance(settled)
			ready := meta.FindStatusCondition(parttest.Get(cluster, target("lan")).Status.Conditions, v1alpha1.ConditionReady)
			if got := string(ready.Status) + " " + ready.Reason; got != step[1] {
				t.Errorf("%s: got %s: %s", step[0], got, ready.Message)
			}
		}
	})
}
