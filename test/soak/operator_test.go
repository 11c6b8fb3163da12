//go:build soak

package soak

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
	"github.com/portico-k8s/portico/test/soak/model"
)

// operator starts each replica's `portico run` again whenever it ends, as a kubelet does.
type operator struct {
	*soak

	metrics, folder string
	// output is the log of all processes, which unread follows.
	output, unread *os.File
	// watches is how many a leader keeps open when all is well.
	watches int
	// stop ends the replicas.
	stop func()

	started atomic.Int32
	// processes has all of them by name.
	processes sync.Map
	// leader is the last process that has begun to write, in an election.
	leader atomic.Pointer[process]
}

// process is one `portico run`. Its name is the start of the path of its requests to the API server.
type process struct {
	*soak
	candidate

	name    string
	elected bool
	// system is nil until it has started, and once it is killed or has ended.
	system atomic.Pointer[os.Process]
}

func (s *soak) newOperator() *operator {
	o := &operator{soak: s, metrics: program.FreeAddress(s), folder: s.TempDir(), stop: func() {}}
	var err error
	o.output, err = os.Create(filepath.Join(o.folder, "log"))
	harness.Must(s, err)
	o.unread, err = os.Open(o.output.Name())
	harness.Must(s, err)
	s.Cleanup(func() {
		o.stop()
		harness.Must(s, errors.Join(o.output.Close(), o.unread.Close()))
		if s.Failed() || *keep {
			o.keepEvidence()
		}
	})
	return o
}

func (o *operator) keepEvidence() {
	folder, err := os.MkdirTemp("", "portico-soak-") //nolint:usetesting // It must outlive the test.
	harness.Must(o, err)
	o.history.Lock()
	defer o.history.Unlock()
	harness.Must(o, os.WriteFile(filepath.Join(folder, "history"), []byte(strings.Join(o.history.steps, "\n")+"\n"), 0o600))
	harness.Must(o, os.WriteFile(filepath.Join(folder, "log"), []byte(o.log()), 0o600))
	o.Logf("The whole history and the operator's log are in %s", folder)
}

// scale replaces the replicas. Several elect a leader. The first answers queries and has metrics.
func (o *operator) scale(replicas int) {
	o.stop()
	o.history.add(fmt.Sprint("Replicas: ", replicas), func() {
		o.history.elected = replicas > 1
		o.history.anyReplica.Renew(time.Now()) // The last writes of those that were just ended may still arrive.
	})
	ctx, cancel := context.WithCancel(o.ctx)
	var keeping sync.WaitGroup
	for i := range replicas {
		listeners := []string{"--dns-listen", o.DNS, "--metrics-listen", o.metrics}
		if i > 0 {
			listeners = []string{"--dns-listen", program.FreeAddress(o)}
		}
		keeping.Go(func() {
			for ctx.Err() == nil {
				p := &process{soak: o.soak, name: fmt.Sprint("process-", o.started.Add(1)), elected: replicas > 1}
				if p.run(ctx, listeners); sleep(ctx, 100*time.Millisecond) {
					p.freeLease()
				}
			}
		})
	}
	o.stop = func() {
		cancel()
		keeping.Wait()
	}
}

func (p *process) run(ctx context.Context, flags []string) {
	p.operator.processes.Store(p.name, p)
	kubeconfig, server := filepath.Join(p.operator.folder, p.name), p.proxy.Config.Host
	text, err := os.ReadFile(p.proxy.Kubeconfig)
	if !p.check(err) || !p.check(os.WriteFile(kubeconfig, bytes.Replace(text, []byte(server), []byte(server+"/"+p.name), 1), 0o600)) {
		return
	}
	cmd := exec.Command(*portico, append([]string{
		"run", "--kubeconfig", kubeconfig, "--parts", strings.Join(parts, ","), fmt.Sprint("--leader-elect=", p.elected),
		"--resync=4s", "--router-save-interval=500ms", "--log-level=debug",
	}, flags...)...)
	cmd.Stdout, cmd.Stderr = p.operator.output, p.operator.output
	if !p.check(cmd.Start()) {
		return
	}
	p.system.Store(cmd.Process)
	defer context.AfterFunc(ctx, func() { p.kill() })()
	_ = cmd.Wait() // Its status is judged below.
	p.system.Store(nil)
	p.history.add(fmt.Sprint(p.name, " ends: ", cmd.ProcessState), func() {})
	// It gives up with the status 1 if it loses its Lease, or the API server is down at its start. compare notices any other end.
	if status := cmd.ProcessState.ExitCode(); status > 1 {
		p.violate(&model.Violation{Rule: model.StaysUp, Subject: p.name, Detail: fmt.Sprint("ended with the status ", status)})
	}
}

func (p *process) hasEnded() bool { return p.system.Load() == nil }

func (p *process) signal(signal syscall.Signal) {
	if system := p.system.Load(); system != nil {
		_ = system.Signal(signal) // It may just have ended.
	}
}

// kill reports whether there was a process to kill.
func (p *process) kill() bool {
	system := p.system.Swap(nil)
	return system != nil && system.Kill() == nil
}

// living returns the leader, or nil between two.
func (o *operator) living() *process {
	if p := o.leader.Load(); p != nil && !p.hasEnded() {
		return p
	}
	return nil
}

// kill reports whether there was a leader to kill.
func (o *operator) kill() bool {
	p := o.living()
	return p != nil && p.kill()
}

// serveAPI takes every request of every process to the API server.
func (o *operator) serveAPI(w http.ResponseWriter, r *http.Request, api http.Handler) {
	name, path, _ := strings.Cut(r.URL.Path[1:], "/")
	sender, known := o.processes.Load(name)
	if !known { // It follows a redirect that was sent as garbage.
		http.NotFound(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	r.URL.Path, r.Body = "/"+path, io.NopCloser(bytes.NewReader(body))
	// Every version of every status and Event passes here.
	o.scan(r.Method+" "+r.URL.Path, string(body))
	o.policies.judgeRequest(r)
	switch p := sender.(*process); {
	case strings.Contains(path, "/leases"):
		p.serveLease(w, r, body, api)
		return
	case p.elected && r.Method != http.MethodGet:
		p.judgeWrite(r, body)
	}
	if isForDocuments(r, body) {
		o.builtin.serveHTTP(w, r, api)
	} else {
		api.ServeHTTP(w, r)
	}
}

func (o *operator) log() string {
	text, err := os.ReadFile(o.output.Name())
	o.check(err)
	return string(text)
}

// newLines returns what the log has gained since the last call.
func (o *operator) newLines() string {
	text, err := io.ReadAll(o.unread)
	o.check(err)
	return string(text)
}
