// Package explain_test runs `portico explain` against a real API server, and on files.
package explain_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/harness"
)

const (
	shopFile = "testdata/shop.yaml"
	shopURL  = "http://shop.home.example"
)

// countLookups stands in for the system's resolver until the test ends, and answers nothing.
func countLookups(t testing.TB) *atomic.Int32 {
	var count atomic.Int32
	system := net.DefaultResolver
	t.Cleanup(func() { net.DefaultResolver = system })
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		count.Add(1)
		return nil, errors.New("no resolver")
	}}
	return &count
}

func explain(t testing.TB, stdin string, args ...string) harness.Result {
	return harness.Command(t, stdin, append([]string{"explain", "--state-dir", t.TempDir()}, args...)...)
}

func TestFiles(t *testing.T) {
	explain(t, "", "Shop.Home.Example.", "-f", shopFile).Want(t, 0, "not in the files: Secret/shop/shop", "No broken link. Not checked: dns, certificate.")
	explain(t, "", shopURL+"/api", "-f", shopFile).Want(t, 2, "BROKEN   service", "fix:   Create the Service", "blocked  endpoints",
		"First broken link: service.")
	explain(t, "kind: [", shopURL+"/api", "-f", shopFile, "-f", "-").Want(t, 1, "unknown  service", "Could not tell.")

	text, err := os.ReadFile(shopFile)
	harness.Must(t, err)
	result := explain(t, strings.Replace(string(text), "haproxy.org/ingress-controller", `"evil\e[2J\nfine"`, 1), shopURL, "-f", "-")
	result.Want(t, 0, `evil\x1b[2J\nfine`)
}

func TestTheManualShowsRealOutput(t *testing.T) {
	t.Chdir("../../..")
	page, err := os.ReadFile("docs/explain.md")
	harness.Must(t, err)
	_, sample, _ := strings.Cut(string(page), "$ portico explain ")
	sample, _, _ = strings.Cut(sample, "```")
	command, shown, _ := strings.Cut(sample, "\n")
	if got := explain(t, "", strings.Fields(command)...); got.Stdout != shown || got.Status != 2 {
		t.Errorf("`portico explain %s` gives the status %d and:\n%s%s", command, got.Status, got.Stdout, got.Stderr)
	}
}

func TestBadInput(t *testing.T) {
	explain(t, "", "-f", shopFile).Want(t, 1, "name one host or URL")
	explain(t, "", "10.0.0.80", "-f", shopFile).Want(t, 1, "is an address")
	explain(t, "", shopURL, "-f", "-").Want(t, 1, "there is no Kubernetes object")
	explain(t, "", shopURL, "-f", shopFile, "--probe-address", "127.0.0.1").Want(t, 1, "needs --probe")
	explain(t, "", shopURL, "-f", shopFile, "--probe", "--probe-address", "127.0.0.1:80").Want(t, 1, "give an IP address")
	explain(t, "", "*.home.example", "-f", shopFile, "--probe").Want(t, 1, "a wildcard cannot be probed")
}

func TestProbeOfAnotherProtocol(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	run := func(protocol string) harness.Result {
		service := fmt.Sprintf(`apiVersion: v1
kind: Service
metadata: {name: db, annotations: {portico.dev/hostname: db.home.example}}
spec: {type: LoadBalancer, ports: [{port: %d, protocol: %s}]}
status: {loadBalancer: {ingress: [{ip: 127.0.0.1}]}}`, listener.Addr().(*net.TCPAddr).Port, protocol)
		return explain(t, service, "db.home.example", "-f", "-", "--probe", "--probe-address", "127.0.0.1")
	}
	run("TCP").Want(t, 0, "at 127.0.0.1 accepts a TCP connection")
	harness.Must(t, listener.Close())
	run("TCP").Want(t, 2, "connection refused", "First broken link: probe.")
	run("UDP").Want(t, 0, "only TCP can be probed")
}

func TestProbe(t *testing.T) {
	lookups, requests := countLookups(t), make(chan string, 10)
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests <- r.Host + r.RequestURI + r.Header.Get("Authorization")
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "/", http.StatusFound)
		} else {
			w.WriteHeader(http.StatusBadGateway)
		}
	})
	plain, secure := httptest.NewServer(handler), httptest.NewUnstartedServer(handler)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer plain.Close()
	defer secure.Close()
	text, err := os.ReadFile(shopFile)
	harness.Must(t, err)
	run := func(server *httptest.Server, format string, flags ...string) harness.Result {
		port := server.Listener.Addr().(*net.TCPAddr).Port
		objects := strings.NewReplacer("ports: [{port: 80}]", fmt.Sprintf("ports: [{name: http, port: %d}]", port), "10.0.0.80",
			"127.0.0.1").Replace(string(text))
		return explain(t, objects, append([]string{fmt.Sprintf(format, port), "-f", "-"}, flags...)...)
	}
	direct := []string{"--probe", "--probe-address", "127.0.0.1"}

	const moved = "http://me:hush@shop.home.example:%d/moved?token=hush"
	run(plain, moved).Want(t, 0)
	if len(requests) > 0 {
		t.Fatal("a request was sent without --probe")
	}
	result := run(plain, moved, slices.Concat(direct, []string{"-o", "json"})...)
	result.Want(t, 0, "at 127.0.0.1: 302 Found")
	if strings.Contains(result.Stdout, "hush") {
		t.Errorf("the output has the password or the query:\n%s", result.Stdout)
	}
	if got := <-requests; !strings.HasPrefix(got, "shop.home.example:") || !strings.HasSuffix(got, "/moved?token=hush") || len(requests) > 0 {
		t.Errorf("the server got %q, and %d more requests", got, len(requests))
	}
	run(plain, shopURL+":%d", direct...).Want(t, 2, "502 Bad Gateway", "First broken link: probe.")
	run(plain, shopURL+":%d/api", direct...).Want(t, 2, "blocked  probe", "First broken link: service.")
	run(secure, "shop.home.example:%d", direct...).Want(t, 2, "ProbeFailed", "GET https://", "x509")
	if lookups.Load() > 0 {
		t.Error("the resolver was asked although the address was given")
	}
	run(plain, moved, "--probe").Want(t, 2, "ProbeFailed", "no resolver")
	if lookups.Load() == 0 {
		t.Error("the resolver was not asked")
	}
}
