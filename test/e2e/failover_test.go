//go:build e2e

package e2e

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/node"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const (
	// takeover is how long a change may wait for a new leader.
	takeover = 20 * time.Second
	// stubTimeout is how long glibc waits for its resolver, which may ask again meanwhile.
	stubTimeout  = 5 * time.Second
	queryTimeout = stubTimeout / 2
	// When kube-proxy drops an old pod, a reply that is on its way is lost. There are two old pods.
	movedFlows      = 2
	resolverAddress = "203.0.113.53"
	nextVersion     = "v0.0.2-e2e"
)

var (
	nextImage      = declare(makeImage(nextVersion))
	errWrongAnswer = errors.New("wrong answer")
)

func (s *sandbox) testKillLeader(t *testing.T) {
	cluster.DumpOnFailure(t)
	identity := leader(t)
	pods := cluster.RolledOut(t, porticoNamespace, porticoName)
	index := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return strings.HasPrefix(identity, pod.Name+"_") })
	if index < 0 {
		t.Fatalf("the leader %q is none of the pods", identity)
	}
	victim := &pods[index]

	// Until Kubernetes notices, the Service still sends some queries to the dead replica.
	stop := keepAsking(t, math.MaxInt)
	cluster.Kill(t, victim)
	took, err := s.change(t.Context())
	must(t, err)
	t.Logf("a change made just after the kill took %s", took)

	if leader(t) == identity {
		t.Errorf("%s still leads", identity)
	}
	program.Eventually(t, func() error {
		must(t, cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(victim), victim))
		const sigkilled = 128 + 9
		if ended := victim.Status.ContainerStatuses[0].LastTerminationState.Terminated; ended == nil || ended.ExitCode != sigkilled {
			return fmt.Errorf("the leader's last end is %v", ended)
		}
		return nil
	})
	cluster.RolledOut(t, porticoNamespace, porticoName)
	stop()
}

func (s *sandbox) testUpgrade(t *testing.T) {
	cluster.DumpOnFailure(t)
	cluster.Load(t, nextImage)
	stop, stopOnePort := keepAsking(t, movedFlows), keepAskingFromOnePort(t)
	var slowest time.Duration
	stopChanging := harness.Throughout(func() error {
		time.Sleep(time.Second)
		took, err := s.change(t.Context())
		slowest = max(slowest, took)
		return err
	})
	pods := release(t, "image.tag="+nextVersion)
	stop()
	must(t, errors.Join(stopOnePort(), stopChanging()))
	t.Logf("the slowest change took %s", slowest)
	for _, pod := range pods {
		if !strings.Contains(cluster.Logs(t, &pod), nextVersion) {
			t.Errorf("%s does not run %s", pod.Name, nextVersion)
		}
	}
}

func leader(t *testing.T) string {
	t.Helper()
	var lease coordinationv1.Lease
	must(t, cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: porticoNamespace, Name: porticoName}, &lease))
	return *lease.Spec.HolderIdentity
}

// change moves a name and waits until both servers have it.
func (s *sandbox) change(ctx context.Context) (time.Duration, error) {
	start := time.Now()
	address, err := s.move(ctx)
	if err != nil {
		return 0, err
	}
	for time.Since(start) < takeover {
		time.Sleep(100 * time.Millisecond)
		if err = s.answers(movingHost, address); err == nil {
			return time.Since(start).Round(time.Millisecond), nil
		}
	}
	return 0, fmt.Errorf("a change has not gone through in %s: %w", takeover, err)
}

// keepAsking queries the built-in server's Service from another machine, by UDP and by TCP, until stop is called.
// Queries that get no answer are repeated within stubTimeout, mayRepeat times in all. A wrong answer always fails the test.
func keepAsking(t *testing.T, mayRepeat int) (stop func()) {
	visitor := cluster.Visitor(t, resolverAddress)
	var stops []func()
	for _, network := range []string{"udp", "tcp"} {
		var queries, repeats int
		var longest time.Duration
		stopOne := harness.Throughout(func() error {
			queries++
			for start := time.Now(); ; repeats++ {
				err := askFromNewPort(t.Context(), visitor, network)
				if longest = max(longest, time.Since(start)); err == nil || errors.Is(err, errWrongAnswer) || repeats == mayRepeat || longest >= stubTimeout {
					return err
				}
				time.Sleep(100 * time.Millisecond)
			}
		})
		stops = append(stops, func() {
			t.Helper()
			if err := stopOne(); err != nil {
				t.Errorf("%s query %d: %v", network, queries, err)
			}
			t.Logf("%d %s queries, %d repeats; the longest took %s", queries, network, repeats, longest.Round(time.Millisecond))
		})
	}
	return func() {
		t.Helper()
		for _, stop := range stops {
			stop()
		}
	}
}

// keepAskingFromOnePort is a client that the node keeps sending to the same pod. It must never reach one that has stopped.
func keepAskingFromOnePort(t *testing.T) (stop func() error) {
	conn, err := cluster.Visitor(t, resolverAddress).DialContext(t.Context(), "udp", builtinServer)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	lost := 0
	return harness.Throughout(func() error {
		err := askSteady(conn)
		if errors.Is(err, os.ErrDeadlineExceeded) && lost < movedFlows {
			lost++
		} else if err != nil {
			return fmt.Errorf("the client with one port: %w", err)
		}
		return nil
	})
}

// askFromNewPort asks as most resolvers do.
func askFromNewPort(ctx context.Context, visitor *node.Visitor, network string) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	conn, err := visitor.DialContext(ctx, network, builtinServer)
	if err != nil {
		return err
	}
	return errors.Join(askSteady(conn), conn.Close())
}

func askSteady(conn net.Conn) error {
	defer time.Sleep(10 * time.Millisecond) // The node needs the same cores.
	query := new(dns.Msg).SetQuestion(dns.Fqdn(steadyHost), dns.TypeA)
	reply, _, err := (&dns.Client{Timeout: queryTimeout}).ExchangeWithConn(query, &dns.Conn{Conn: conn})
	switch {
	case err != nil:
		return fmt.Errorf("at %s: %w", time.Now().Format(time.StampMilli), err)
	case reply.Rcode == dns.RcodeServerFailure:
		return errors.New("SERVFAIL")
	case len(reply.Answer) != 1 || dns.Field(reply.Answer[0], 1) != steadyAddress:
		return fmt.Errorf("%w:\n%s", errWrongAnswer, reply)
	}
	return nil
}
