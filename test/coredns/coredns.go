// Package coredns builds and runs real CoreDNS for tests.
package coredns

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/portico-k8s/portico/test/cluster/assets"
	"github.com/portico-k8s/portico/test/program"
)

// Build returns the path of a static CoreDNS with the plugins that server/main.go lists. It is built once and kept
// in the user's cache.
func Build() (string, error) { return build() }

var build = sync.OnceValues(func() (string, error) {
	module, err := moduleFolder()
	if err != nil {
		return "", err
	}
	versions, versionsErr := os.ReadFile(filepath.Join(module, "go.mod"))
	plugins, pluginsErr := os.ReadFile(filepath.Join(module, "main.go"))
	if err := errors.Join(versionsErr, pluginsErr); err != nil {
		return "", err
	}
	folder, err := assets.Cached("coredns", string(versions)+string(plugins), func(folder string) error {
		fmt.Fprintln(os.Stderr, "Building CoreDNS from source, once. This takes a few minutes.")
		_, err := runGo(module, "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", filepath.Join(folder, "coredns"), ".")
		return err
	})
	return filepath.Join(folder, "coredns"), err
})

func moduleFolder() (string, error) {
	root, err := runGo("", "list", "-m", "-f", "{{.Dir}}", "github.com/portico-k8s/portico")
	return filepath.Join(root, "test", "coredns", "server"), err
}

func runGo(folder string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = folder, append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off"), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, stderr.String())
	}
	return strings.TrimSpace(string(stdout)), nil
}

// Path is Build for a test.
func Path(t testing.TB) string {
	t.Helper()
	path, err := Build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Server is a running CoreDNS.
type Server struct {
	*program.Process
	// Address is on loopback, and has the port of the zones that name none.
	Address string
	// Corefile is the path of its configuration.
	Corefile string
}

// Start runs CoreDNS until the test ends. Each server block should have "bind 127.0.0.1", and no port.
func Start(t testing.TB, corefile string) *Server {
	t.Helper()
	server, err := Try(t, corefile, nil)
	if err != nil {
		t.Fatal(err)
	}
	return server
}

// Try is Start for a Corefile that CoreDNS may refuse: the error then has its output. The other files are put
// beside the Corefile, by relative path. The environment is empty.
func Try(t testing.TB, corefile string, files map[string]string) (*Server, error) {
	t.Helper()
	return TryAt(t, program.FreeAddress(t), corefile, files)
}

// TryAt is Try for a Corefile that has to know its own address.
func TryAt(t testing.TB, address, corefile string, files map[string]string) (*Server, error) {
	t.Helper()
	folder := t.TempDir()
	write := func(name, text string) {
		path := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	write("Corefile", corefile)
	for name, text := range files {
		write(name, text)
	}
	_, port, err := net.SplitHostPort(address)
	if err != nil {
		t.Fatal(err)
	}
	server := &Server{Address: address, Corefile: filepath.Join(folder, "Corefile")}
	cmd := exec.Command(Path(t), "-conf", server.Corefile, "-dns.port", port)
	cmd.Dir, cmd.Env = folder, []string{}
	server.Process = program.Start(t, cmd)

	var refusal error
	program.Eventually(t, func() error {
		select {
		case <-server.Exited():
			refusal = fmt.Errorf("CoreDNS exited: %s", strings.TrimSpace(server.Output()))
		default:
			// It prints its version once it listens.
			if !strings.Contains(server.Output(), "CoreDNS-") {
				return errors.New("CoreDNS has not started")
			}
		}
		return nil
	})
	return server, refusal
}
