//go:build integration

// Package operator_test runs the operator as a process against a real API server.
package operator_test

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestMain(m *testing.M) { harness.Main(m) }

// sandbox gives each test a domain and a namespace of its own.
type sandbox struct {
	*harness.Sandbox

	namespace, domain string
}

type scenario struct {
	name string
	run  func(*sandbox)
}

func TestUnknownSources(t *testing.T) {
	runInTurn(t, []scenario{
		{"forbidden-at-start", forbiddenAtStart},
		{"forbidden-while-running", forbiddenWhileRunning},
		{"expired-watch", expiredWatch},
		{"replicas", replicas},
	})
}

func TestPauses(t *testing.T) {
	runInTurn(t, []scenario{{"paused-leader", pausedLeader}, {"paused-alone", pausedAlone}})
}

func TestOperator(t *testing.T) {
	runInTurn(t, []scenario{
		{"late-reply", lateReply},
		{"wrong-password", wrongPassword},
		{"dead-backend", deadBackend},
		{"flapping-address", flappingAddress},
		{"split-horizon", splitHorizon},
		{"rival-targets", rivalTargets},
		{"twins", twins},
		{"bad-configuration", badConfiguration},
		{"stuck-finalizer", stuckFinalizer},
		{"observability", observability},
		{"uninstall", uninstall}, // Last, as it takes the CRD away.
	})
}

// runInTurn gives scenarios one cluster, and runs them beside those of other tests.
func runInTurn(t *testing.T, scenarios []scenario) {
	t.Parallel()
	running := cluster.Start(t)
	for _, test := range scenarios {
		t.Run(test.name, func(t *testing.T) {
			test.run(&sandbox{Sandbox: harness.NewSandbox(t, running), namespace: test.name, domain: test.name + ".home.example"})
		})
	}
}

func (s *sandbox) host(label string) string { return label + "." + s.domain }

func (s *sandbox) ingress(label string, addresses ...string) client.Object {
	return harness.Ingress(s.namespace, label, s.host(label), addresses...)
}

func (s *sandbox) service(label string, addresses ...string) client.Object {
	return harness.LoadBalancer(s.namespace, label, s.host(label), addresses...)
}

// waitHTTP waits until a page has this status and a match for each of the regular expressions.
func (s *sandbox) waitHTTP(url string, status int, fragments ...string) {
	s.Helper()
	program.Eventually(s, func() error {
		response, err := http.Get(url)
		if err != nil {
			return err
		}
		body, err := io.ReadAll(response.Body)
		harness.Must(s, response.Body.Close())
		if err != nil || response.StatusCode != status {
			return fmt.Errorf("%s gave %s: %w", url, response.Status, err)
		}
		for _, fragment := range fragments {
			if !regexp.MustCompile(fragment).Match(body) {
				return fmt.Errorf("%s lacks %q", url, fragment)
			}
		}
		return nil
	})
}
