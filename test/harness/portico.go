// Package harness drives Portico as a user does: as a process, through its commands and a real API server.
package harness

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/cli"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/test/program"
)

const actAsPortico = "PORTICO_TEST_ACT_AS_PORTICO"

// Main is the TestMain of every package that calls Run. The test binary doubles as portico,
// so that the operator is a process which can be killed, and runs under the race detector too.
func Main(m *testing.M) {
	if os.Getenv(actAsPortico) != "" {
		ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)
		os.Exit(cli.Main(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
	m.Run()
}

// Operator is a running `portico run`.
type Operator struct {
	*program.Process

	t    testing.TB
	args []string
}

// Run starts `portico run`, and ends it with the test.
func Run(t testing.TB, args ...string) *Operator {
	t.Helper()
	operator := &Operator{t: t, args: append([]string{"run", "--router-save-interval=100ms"}, args...)}
	operator.Start()
	return operator
}

// Start starts the operator again after Kill or Terminate.
func (o *Operator) Start() {
	o.t.Helper()
	self, err := os.Executable()
	Must(o.t, err)
	cmd := exec.Command(self, o.args...)
	cmd.Env = append(os.Environ(), actAsPortico+"=1", "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	process := program.Start(o.t, cmd)
	o.t.Cleanup(func() {
		if output := process.Output(); strings.Contains(output, "DATA RACE") || strings.Contains(output, "panic") {
			o.t.Errorf("the operator failed:\n%s", output)
		}
	})
	o.Process = process
}

// Restart kills the operator with no warning, and starts it again.
func (o *Operator) Restart() {
	o.t.Helper()
	o.Kill()
	o.Start()
}

// Terminate asks the operator to end, as a kubelet does, and waits for that.
func (o *Operator) Terminate() {
	o.t.Helper()
	process, err := os.FindProcess(o.PID())
	Must(o.t, err)
	Must(o.t, process.Signal(syscall.SIGTERM))
	<-o.Exited()
}

// Result is how a command ended.
type Result struct {
	Status         int
	Stdout, Stderr string
}

// Command runs a command other than `run` to its end.
func Command(t testing.TB, stdin string, args ...string) Result {
	var stdout, stderr strings.Builder
	status := cli.Main(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr)
	return Result{status, stdout.String(), stderr.String()}
}

// Want demands an exit status, and each of the phrases somewhere in the output.
func (r Result) Want(t testing.TB, status int, phrases ...string) {
	t.Helper()
	output := r.Stdout + r.Stderr
	if r.Status != status {
		t.Fatalf("exit status %d, want %d:\n%s", r.Status, status, output)
	}
	for _, phrase := range phrases {
		if !strings.Contains(output, phrase) {
			t.Fatalf("the output lacks %q:\n%s", phrase, output)
		}
	}
}

// TargetPlan is one target in the output of `portico plan -o json`. It is spelled out here because that output is a contract.
type TargetPlan struct {
	Name     string             `json:"name"`
	Changes  []Change           `json:"changes"`
	Repair   string             `json:"repair"`
	Problems []v1alpha1.Problem `json:"problems"`
	Unknown  []string           `json:"unknown"`
}

// Change is one line of a TargetPlan.
type Change struct {
	Action string      `json:"action"`
	Name   string      `json:"name"`
	State  string      `json:"state"`
	Before record.Sets `json:"before"`
	After  record.Sets `json:"after"`
}

// Plan runs `portico plan -o json`.
func Plan(t testing.TB, args ...string) []TargetPlan {
	t.Helper()
	result := Command(t, "", append([]string{"plan", "-o", "json"}, args...)...)
	var plan struct {
		DNSTargets []TargetPlan `json:"dnsTargets"`
	}
	if err := json.Unmarshal([]byte(result.Stdout), &plan); err != nil {
		t.Fatalf("%v:\n%s%s", err, result.Stdout, result.Stderr)
	}
	return plan.DNSTargets
}

// Must fails the test on an error.
var Must = program.Must
