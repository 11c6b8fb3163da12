// Package pulumi_test runs the built plugin under the real Pulumi CLI, with a file backend, a real API server and the
// real operator. `make test-pulumi` builds what it needs.
package pulumi_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/pulumi/schema"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
)

// built returns the absolute path of something in the checkout that `make test-pulumi` has made.
func built(t testing.TB, path string) string {
	t.Helper()
	if os.Getenv("PORTICO_PULUMI_TOOLS") == "" {
		if os.Getenv("CI") == "true" {
			t.Fatal("run these tests with `make test-pulumi`")
		}
		t.Skip("run these tests with `make test-pulumi`")
	}
	absolute, err := filepath.Abs(filepath.Join("../..", path))
	must(t, err)
	return absolute
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// stack is a Pulumi project with one stack, a home and a backend of its own, and a cluster.
type stack struct {
	*testing.T
	*node

	folder, backend string
	env             []string
	// offline is added to env for Pulumi, but not for the package managers.
	offline []string
}

func newStack(t *testing.T) *stack {
	t.Helper()
	plugin, tools := built(t, "bin/pulumi-resource-portico"), os.Getenv("PORTICO_PULUMI_TOOLS")
	s := &stack{T: t, node: newNode(t, cluster.Start(t)), folder: t.TempDir(), backend: t.TempDir(), offline: offline(t)}
	s.env = append(
		slices.DeleteFunc(os.Environ(), func(entry string) bool {
			return strings.HasPrefix(entry, "PULUMI_") || strings.HasPrefix(entry, "KUBE")
		}),
		"PATH="+tools+string(os.PathListSeparator)+os.Getenv("PATH"), "KUBECONFIG="+filepath.Join(s.folder, "no-cluster"),
		"PULUMI_HOME="+t.TempDir(), "PULUMI_BACKEND_URL=file://"+s.backend, "PULUMI_CONFIG_PASSPHRASE=test",
		"PULUMI_SKIP_UPDATE_CHECK=true", "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true", "PULUMI_DISABLE_REGISTRY_RESOLVE=true",
	)
	t.Cleanup(s.endStrays)
	s.pulumi("plugin", "install", "resource", "portico", schema.Version, "--file", plugin)
	return s
}

// endStrays ends what still runs in the stack's own folder. Pulumi now and then exits before its language host.
func (s *stack) endStrays() {
	processes, _ := os.ReadDir("/proc") // Other systems have none.
	for _, process := range processes {
		pid, err := strconv.Atoi(process.Name())
		if folder, _ := os.Readlink(filepath.Join("/proc", process.Name(), "cwd")); err == nil && folder == s.folder {
			_ = syscall.Kill(pid, syscall.SIGKILL) // It may have ended meanwhile.
		}
	}
}

// offline returns the settings of a proxy that passes nothing on, and fails the test if it is asked to.
func offline(t *testing.T) (env []string) {
	proxy := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		t.Errorf("Pulumi tried to reach %s", request.Host)
		response.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	for name, value := range map[string]string{"http_proxy": proxy.URL, "https_proxy": proxy.URL, "no_proxy": "127.0.0.1,localhost"} {
		env = append(env, name+"="+value, strings.ToUpper(name)+"="+value)
	}
	return env
}

// initialise makes the stack, once the project is in its folder.
func (s *stack) initialise() {
	s.Helper()
	s.pulumi("stack", "init", "test")
	s.pulumi("config", "set-all", "--plaintext", "portico:kubeconfig="+s.Kubeconfig,
		"--plaintext", "imageRepository=example.test/portico", "--plaintext", "imageTag=v1")
}

func (s *stack) write(name, text string) {
	s.Helper()
	must(s, os.WriteFile(filepath.Join(s.folder, name), []byte(text), 0o600))
}

func (s *stack) read(name string) string {
	s.Helper()
	text, err := os.ReadFile(filepath.Join(s.folder, name))
	must(s, err)
	return string(text)
}

// declare writes a YAML program.
func (s *stack) declare(program string) {
	s.Helper()
	s.write("Pulumi.yaml", "name: ingress\nruntime: yaml\n"+program)
}

// edit changes the YAML program. It takes pairs of old and new text.
func (s *stack) edit(pairs ...string) {
	s.Helper()
	program := s.read("Pulumi.yaml")
	for pair := range slices.Chunk(pairs, 2) {
		if !strings.Contains(program, pair[0]) {
			s.Fatalf("the program lacks %q:\n%s", pair[0], program)
		}
		program = strings.Replace(program, pair[0], pair[1], 1)
	}
	s.write("Pulumi.yaml", program)
}

func (s *stack) command(name string, args ...string) *exec.Cmd {
	env := slices.Clone(s.env)
	if name == "pulumi" {
		env = append(env, s.offline...)
		name, args = filepath.Join(os.Getenv("PORTICO_PULUMI_TOOLS"), name), append([]string{"--non-interactive", "--color=never"}, args...)
	}
	cmd := exec.CommandContext(s.Context(), name, args...)
	cmd.Dir, cmd.Env = s.folder, env
	return cmd
}

// try runs a command while the node works. It passes the output so far to each watcher, again and again.
func (s *stack) try(cmd *exec.Cmd, watchers ...func(output string)) (string, error) {
	s.Helper()
	log, err := os.CreateTemp(s.TempDir(), "output")
	must(s, err)
	cmd.Stdout, cmd.Stderr = log, log
	must(s, cmd.Start())
	must(s, log.Close())
	output := func() string {
		text, err := os.ReadFile(log.Name())
		must(s, err)
		return string(text)
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			return output(), err
		case <-time.After(250 * time.Millisecond):
			must(s, s.work(s.Context()))
			for _, watch := range watchers {
				watch(output())
			}
		}
	}
}

func (s *stack) run(cmd *exec.Cmd, watchers ...func(string)) string {
	s.Helper()
	output, err := s.try(cmd, watchers...)
	if err != nil {
		s.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return output
}

func (s *stack) pulumi(args ...string) string {
	s.Helper()
	return s.run(s.command("pulumi", args...))
}

var (
	up        = []string{"up", "--yes", "--skip-preview"}
	refresh   = []string{"refresh", "--yes", "--skip-preview"}
	destroy   = []string{"destroy", "--yes", "--skip-preview"}
	preview   = []string{"preview"}
	unchanged = []string{"preview", "--refresh", "--expect-no-changes", "--diff"}
)

// fails runs Pulumi, and demands that it fails with each of the fragments.
func (s *stack) fails(args []string, fragments ...string) string {
	s.Helper()
	output, err := s.try(s.command("pulumi", args...))
	if err == nil {
		s.Fatalf("pulumi %s did not fail:\n%s", args, output)
	}
	s.contains(output, fragments...)
	return output
}

func (s *stack) contains(text string, fragments ...string) {
	s.Helper()
	for _, fragment := range fragments {
		if !strings.Contains(text, fragment) {
			s.Fatalf("%q is not in:\n%s", fragment, text)
		}
	}
}

// want demands that two values print the same.
func (s *stack) want(what string, got, want any) {
	s.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// plans demands the steps of a preview, each written like "update public spec.replicas:update", in any order.
func (s *stack) plans(want ...string) {
	s.Helper()
	var plan struct {
		Steps []struct {
			Op, URN      string
			DetailedDiff map[string]struct{ Kind string }
		}
	}
	must(s, json.Unmarshal([]byte(s.pulumi("preview", "--json")), &plan))
	var got []string
	for _, step := range plan.Steps {
		if step.Op != "same" && !strings.Contains(step.URN, "pulumi:pulumi:Stack") {
			var changes []string
			for path, change := range step.DetailedDiff {
				changes = append(changes, " "+path+":"+change.Kind)
			}
			slices.Sort(changes)
			got = append(got, step.Op+" "+step.URN[strings.LastIndex(step.URN, ":")+1:]+strings.Join(changes, ""))
		}
	}
	s.want("the preview", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
}

func (s *stack) output(name string) string {
	s.Helper()
	return strings.TrimSpace(s.pulumi("stack", "output", name))
}

// state returns the stack's checkpoint as it is stored.
func (s *stack) state() string {
	s.Helper()
	text, err := os.ReadFile(filepath.Join(s.backend, ".pulumi/stacks/ingress/test.json"))
	must(s, err)
	return string(text)
}

func get[T any, P interface {
	*T
	client.Object
}](s *stack, namespace, name string) P {
	s.Helper()
	object := P(new(T))
	must(s, s.Client.Get(s.Context(), client.ObjectKey{Namespace: namespace, Name: name}, object))
	return object
}

func (s *stack) absent(kind client.Object, namespace, name string) {
	s.Helper()
	if err := s.Client.Get(s.Context(), client.ObjectKey{Namespace: namespace, Name: name}, kind); !apierrors.IsNotFound(err) {
		s.Fatalf("%T %s should be gone: %v", kind, name, err)
	}
}

func (s *stack) byHand(object client.Object, patch string) {
	s.Helper()
	must(s, s.Client.Patch(s.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

// step is one part of a test. Each builds on those before it.
type step struct {
	name string
	run  func(*stack)
}

func (s *stack) follow(steps ...step) {
	for _, next := range steps {
		if !s.Run(next.name, func(t *testing.T) {
			inner := *s
			inner.T = t
			next.run(&inner)
		}) {
			return
		}
	}
}
