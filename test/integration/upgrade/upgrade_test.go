//go:build integration

// Package upgrade replaces an earlier Portico by this one, under constant queries.
package upgrade

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const (
	zone  = "home.example"
	names = 200
)

func TestMain(m *testing.M) { harness.Main(m) }

// question is a query with its one right answer.
type question struct{ host, recordType, value string }

// sandbox has two DNSTargets for one zone: the built-in server and BIND.
type sandbox struct {
	*harness.Sandbox

	bind      *bind.Server
	questions []question
	answered  atomic.Int64
	// replicas are those that a Service would send queries to.
	replicas []*replica
	stored   snapshot
}

type replica struct {
	*program.Process

	dns, health string
	stopAsking  func()
}

func TestNoNameStopsAnswering(t *testing.T) {
	binary, crds := os.Getenv("BASELINE"), os.Getenv("BASELINE_CRDS")
	if binary == "" || crds == "" {
		t.Skip("set BASELINE to the path of an earlier portico, and BASELINE_CRDS to that of its folder api/crds")
	}
	earlier := func(args ...string) *program.Process {
		return program.Start(t, exec.Command(binary, append([]string{"run"}, args...)...))
	}
	present := func(args ...string) *program.Process { return harness.Run(t, args...).Process }

	s := newSandbox(t, crds)
	s.start(earlier, s.awaitNames) // It writes the names, and so leads.
	s.start(earlier, nil)
	stopAsking := s.ask(s.bind.Address)
	s.stored = s.snapshot()

	harness.Must(t, s.Apply(t.Context(), "../../../api/crds"))
	s.publish("new-crds")
	for i := range 2 {
		s.start(present, nil)
		s.publish(fmt.Sprint("added-", i))
		s.stopOldest()
		s.publish(fmt.Sprint("replaced-", i))
	}
	for _, plan := range harness.Plan(t, s.Flags()...) {
		s.WaitCondition(plan.Name, "Ready=True")
		if len(plan.Changes)+len(plan.Problems)+len(plan.Unknown) > 0 || plan.Repair != "" {
			t.Errorf("after the upgrade, the plan is %+v", plan)
		}
	}
	s.wantNoWrite()
	stopAsking()
	for _, r := range s.replicas {
		r.stopAsking()
	}
	t.Logf("%d right answers for %d names", s.answered.Load(), len(s.questions))
}

func newSandbox(t *testing.T, crds string) *sandbox {
	running := cluster.StartWith(t, cluster.Options{NoCRDs: true})
	harness.Must(t, running.Apply(t.Context(), crds))
	s := &sandbox{Sandbox: harness.NewSandbox(t, running), bind: bind.Start(t, zone)}
	for name, backend := range map[string]harness.Backend{"builtin": harness.Builtin, "bind": s.BIND("bind", s.bind)} {
		program.Eventually(t, func() error { return s.Client.Create(t.Context(), harness.Target(name, zone, backend)) })
	}
	for i := range names {
		name, namespace := fmt.Sprint("app-", i), fmt.Sprint("team-", i%3)
		asked := question{name + "." + zone, "A", fmt.Sprint("192.0.2.", i+1)}
		switch i % 5 {
		case 0:
			s.Put(harness.Ingress(namespace, name, asked.host, asked.value))
		case 1:
			s.Put(harness.LoadBalancer(namespace, name, asked.host, asked.value))
		case 2:
			asked.recordType, asked.value = "AAAA", fmt.Sprint("2001:db8::", i)
			s.Put(harness.Ingress(namespace, name, asked.host, asked.value))
		case 3:
			asked.recordType, asked.value = "CNAME", "balancer.elsewhere.example"
			s.Put(harness.Ingress(namespace, name, asked.host, asked.value))
		case 4:
			s.Put(harness.Ingress(namespace, name, "*."+asked.host, asked.value))
			asked.host = "any." + asked.host
		}
		s.questions = append(s.questions, asked)
	}
	return s
}

func (s *sandbox) awaitNames(r *replica) {
	for _, server := range []string{r.dns, s.bind.Address} {
		for _, asked := range s.questions {
			program.Eventually(s, func() error { return harness.Answers(server, asked.host, asked.recordType, asked.value) })
		}
	}
}

func (s *sandbox) query(server string, asked question) error {
	s.answered.Add(1)
	return harness.Answers(server, asked.host, asked.recordType, asked.value)
}

func (s *sandbox) askEachOnce(server string) {
	for _, asked := range s.questions {
		harness.Must(s, s.query(server, asked))
	}
}

// ask goes round all names until stop, and asks none twice to get an answer. It returns after the first round, since stop may come soon.
func (s *sandbox) ask(server string) (stop func()) {
	s.askEachOnce(server)
	asked := 0
	end := harness.Throughout(func() error {
		next := s.questions[asked%len(s.questions)]
		asked++
		return s.query(server, next)
	})
	stop = sync.OnceFunc(func() {
		if err := end(); err != nil || asked == 0 {
			s.Errorf("after %d queries to %s: %v", asked, server, err)
		}
	})
	s.Cleanup(stop)
	return stop
}

// start adds a replica, and asks it from the moment that it says that it is ready. await, if any, comes between.
func (s *sandbox) start(run func(args ...string) *program.Process, await func(*replica)) {
	r := &replica{dns: program.FreeAddress(s), health: program.FreeAddress(s)}
	r.Process = run("--kubeconfig", s.Kubeconfig, "--dns-listen", r.dns, "--health-listen", r.health, "--dns-drain=5s", "--resync=2s")
	s.awaitReadiness(r, true)
	if await != nil {
		await(r)
	}
	r.stopAsking = s.ask(r.dns)
	s.replicas = append(s.replicas, r)
}

// stopOldest asks a replica until it is unready, and then for each name once more, since a Service is slow to follow.
func (s *sandbox) stopOldest() {
	r := s.replicas[0]
	s.replicas = s.replicas[1:]
	harness.Must(s, syscall.Kill(r.PID(), syscall.SIGTERM))
	s.awaitReadiness(r, false)
	r.stopAsking()
	s.askEachOnce(r.dns)
	<-r.Exited()
}

func (s *sandbox) awaitReadiness(r *replica, want bool) {
	request, err := http.NewRequestWithContext(s.Context(), http.MethodGet, "http://"+r.health+"/readyz", nil)
	harness.Must(s, err)
	program.Eventually(s, func() error {
		reply, err := http.DefaultClient.Do(request)
		if err != nil && !want {
			return nil // db2c1f4 closes the port.
		} else if err != nil {
			return err
		}
		if ready := reply.StatusCode == http.StatusOK; reply.Body.Close() != nil || ready != want {
			return fmt.Errorf("/readyz answers %s:\n%s", reply.Status, r.Output())
		}
		return nil
	})
}

// snapshot is what both backends store.
type snapshot struct {
	serial uint32
	// lines are BIND's records and the lines of the built-in server's documents.
	lines []string
	// versions are the resourceVersions of those documents.
	versions map[string]string
}

func (s *sandbox) snapshot() snapshot {
	now := snapshot{serial: s.bind.Serial(zone), lines: s.bind.Dump(zone), versions: map[string]string{}}
	var documents corev1.ConfigMapList
	harness.Must(s, s.Client.List(s.Context(), &documents, client.MatchingLabels{"portico.dev/state": "records"}))
	for _, document := range documents.Items {
		now.versions[document.Name] = document.ResourceVersion
		for _, line := range strings.Split(document.Data["data.json"], "\n")[1:] { // The first has the serial.
			now.lines = append(now.lines, strings.TrimSuffix(line, ","))
		}
	}
	return now
}

func (s *sandbox) wantNoWrite() {
	s.Helper()
	if now := s.snapshot(); now.serial != s.stored.serial || !maps.Equal(now.versions, s.stored.versions) {
		s.Errorf("with nothing to do, the serial went from %d to %d, and the documents from %v to %v", s.stored.serial, now.serial, s.stored.versions, now.versions)
	}
}

// publish shows that a replica leads, and that all serve what it writes. The new name must cost one write to each backend, and change no other.
func (s *sandbox) publish(name string) {
	s.Helper()
	s.wantNoWrite()
	host := name + "." + zone
	s.Put(harness.Ingress("team-0", name, host, "198.51.100.1"))
	harness.WaitA(s, s.bind.Address, host, "198.51.100.1")
	for _, r := range s.replicas {
		harness.WaitA(s, r.dns, host, "198.51.100.1")
	}
	now := s.snapshot()
	written := maps.Clone(now.versions)
	maps.DeleteFunc(written, func(name, version string) bool { return s.stored.versions[name] == version })
	lost := slices.DeleteFunc(s.stored.lines, func(line string) bool { return slices.Contains(now.lines, line) })
	if now.serial != s.stored.serial+1 || len(written) != 1 || len(lost) > 0 {
		s.Errorf("with %s, the serial went from %d to %d, %v were written, and these are gone: %q", host, s.stored.serial, now.serial, written, lost)
	}
	s.stored = now
	// Since db2c1f4, a mark on BIND has an id.
	signed := slices.ContainsFunc(now.lines, func(line string) bool { return strings.Contains(line, host) && strings.Contains(line, " id=") })
	s.Logf("%s is published; its mark has an id: %t", host, signed)
}
