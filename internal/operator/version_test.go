package operator_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/operator"
	"github.com/portico-k8s/portico/test/fixtures/apiserver"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// versioned answers /version for a server.
type versioned struct {
	server http.RoundTripper
	minor  string
}

func (v versioned) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Path != "/version" {
		return v.server.RoundTrip(request)
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(`{"major": "1", "minor": "` + v.minor + `"}`))}, nil
}

func TestOnlyAClusterThatIsKnownToBeTooOldIsRefused(t *testing.T) {
	for minor, refused := range map[string]bool{"30": true, "30+": true, "9": true, "31": false, "31+": false, "100": false, "": false} {
		t.Run(minor, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := parttest.New(t)
				config := c.Config()
				config.Transport = versioned{config.Transport, minor}
				cluster, err := kube.Connect(config, apiserver.Namespace)
				program.Must(t, err)
				running := startReplica(t, []string{"router"}, func(ctx context.Context, options operator.Options) error {
					return operator.RunCluster(ctx, options, cluster)
				})
				if !refused {
					c.WantCondition(putRouter(c, "fw"), "Ready=False")
					return
				}
				running.stop()
				want := "runs Kubernetes 1." + strings.TrimSuffix(minor, "+") + ", and Portico needs 1.31 or later"
				if err := <-running.ended; err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("it ended with %v", err)
				}
			})
		})
	}
}
