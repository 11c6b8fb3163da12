package pfsense

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/portico-k8s/portico/test/program"
)

// What the interfaces lan_ipv4, lan_ipv6 and wan_ipv4 stand for in a frontend. Nothing listens on these, or connects to them.
const (
	LANAddress  = "192.0.2.1"
	LANAddress6 = "2001:db8::1"
	WANAddress  = "198.51.100.1"
)

// Refused is the answer to a request that HAProxy passes to no server.
const Refused = "refused"

// InstallHAProxy adds the package haproxy, switched on, with no frontends or backends.
func (f *Firewall) InstallHAProxy() {
	f.t.Helper()
	defer f.lock()()
	f.check(os.Symlink(program.Find(f.t, "haproxy", "haproxy"), f.path("bin/haproxy")))
	var err error
	f.sockets, err = os.MkdirTemp("", "haproxy") //nolint:usetesting // The path of a socket must be short.
	f.check(err)
	f.t.Cleanup(func() {
		f.StopHAProxy()
		f.check(os.RemoveAll(f.sockets))
	})
	f.write("pkg/haproxy/haproxy.inc", f.read("php/packages/haproxy.inc"))
	f.write("haproxy/sockets", f.sockets)
	f.write("haproxy/server.pem", string(f.KeyPair))
	f.write("run/haproxy.pid", "")
	f.editPackages(`$packages['haproxy'] = ['enable' => '', 'maxconn' => '1000'];`, nil)
}

// StopHAProxy ends the daemon and leaves it enabled.
func (f *Firewall) StopHAProxy() {
	defer f.lock()()
	if pid, _ := strconv.Atoi(strings.TrimSpace(f.read("run/haproxy.pid"))); pid > 1 {
		_ = syscall.Kill(pid, syscall.SIGKILL) // It may have ended already.
	}
	f.write("run/haproxy.pid", "")
}

// HAProxyReloads counts the times that XML-RPC calls started a new HAProxy.
func (f *Firewall) HAProxyReloads() int { return f.countLocked("haproxy") }

// Occupy keeps HAProxy from listening on an address:port, as another daemon would.
func (f *Firewall) Occupy(bind string) {
	f.t.Helper()
	f.check(os.MkdirAll(filepath.Join(f.socket(bind), "taken"), 0o700))
}

// Get sends a request to the frontend that listens on an address:port, with the host and the path byte for byte.
// The answer is the backend and its server, as in "traefik 192.0.2.80:80", or Refused, or another status code.
func (f *Firewall) Get(bind, host, path string) string { return f.request(bind, host, path, false) }

// GetTLS is Get inside TLS, with the host as the server name.
func (f *Firewall) GetTLS(bind, host, path string) string { return f.request(bind, host, path, true) }

func (f *Firewall) socket(bind string) string {
	return filepath.Join(f.sockets, strings.NewReplacer(":", "_", "[", "", "]", "").Replace(bind))
}

func (f *Firewall) request(bind, host, path string, encrypted bool) string {
	connection, err := net.Dial("unix", f.socket(bind))
	if err != nil {
		return Refused
	}
	defer func() { _ = connection.Close() }()
	_ = connection.SetDeadline(time.Now().Add(time.Minute)) // It only ends a hang.
	if encrypted {
		connection = tls.Client(connection, &tls.Config{ServerName: host, InsecureSkipVerify: true})
	}
	fmt.Fprintf(connection, "GET %s HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n\r\n", path, host)
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	if err != nil {
		return Refused
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	switch {
	case err != nil || response.StatusCode == http.StatusServiceUnavailable:
		return Refused
	case response.StatusCode != http.StatusOK:
		return strconv.Itoa(response.StatusCode)
	}
	return string(body)
}
