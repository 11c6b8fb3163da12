//go:build integration && linux

package corefile_test

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/miekg/dns"
	"golang.org/x/sys/unix"

	"github.com/portico-k8s/portico/test/fixtures/program"
)

const (
	podAddress      = "10.244.0.5"
	upstreamAddress = "192.0.2.53"
	serviceName     = "kubernetes.default.svc.cluster.local."
	serviceAddress  = "10.96.0.1"
	outsideName     = "www.outside.test."
	outsideAddress  = "203.0.113.7"

	// isolatedVariable holds the path of CoreDNS for a test that runs in its own network namespace.
	isolatedVariable = "PORTICO_ISOLATED_COREDNS"
)

// isolated runs the test again in a network namespace with no route out, since a mutated file may forward anywhere.
// It returns a pod there, and nil here.
func isolated(t *testing.T, find func(testing.TB) string) *pod {
	if binary := os.Getenv(isolatedVariable); binary != "" {
		return newPod(t, binary)
	}
	self, err := os.Executable()
	must(t, err)
	cmd := exec.Command(self, "-test.v", "-test.run", "^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")
	cmd.Env = append(os.Environ(), isolatedVariable+"="+find(t))
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET | syscall.CLONE_NEWPID, Pdeathsig: syscall.SIGKILL,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	output, err := cmd.CombinedOutput()
	if cmd.Process == nil && os.Getenv("CI") != "true" {
		t.Skipf("this needs user namespaces: %v", err)
	}
	t.Logf("%s", output)
	must(t, err)
	if !strings.Contains(string(output), "--- PASS: "+t.Name()) {
		t.Error("the test did not run in the namespace")
	}
	return nil
}

// pod gives CoreDNS what a cluster does: its own address and ports, a root folder with a service account, a name
// server in /etc/resolv.conf, and a stand-in for the API server. So a file runs just as it is written.
type pod struct {
	root string
	env  []string
}

func newPod(t *testing.T, binary string) *pod {
	addAddresses(t, podAddress, upstreamAddress)
	serveUpstream(t)
	api := httptest.NewUnstartedServer(http.HandlerFunc(serveAPI))
	api.Config.ErrorLog = log.New(io.Discard, "", 0) // Each CoreDNS is killed with its connections open.
	api.StartTLS()
	t.Cleanup(api.Close)
	host, port, err := net.SplitHostPort(api.Listener.Addr().String())
	must(t, err)
	p := &pod{root: t.TempDir(), env: []string{"KUBERNETES_SERVICE_HOST=" + host, "KUBERNETES_SERVICE_PORT=" + port}}
	p.env = append(p.env, "GOMAXPROCS=1", "GOGC=off", "GOMEMLIMIT=200MiB") // These make a start cheaper.
	executable, err := os.ReadFile(binary)
	must(t, err)
	const account = "/var/run/secrets/kubernetes.io/serviceaccount/"
	p.write(t, map[string]string{
		"/coredns": string(executable), "/etc/resolv.conf": "nameserver " + upstreamAddress + "\n", "/etc/hosts": "127.0.0.1 localhost\n",
		account + "token": "stand-in", account + "ca.crt": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: api.Certificate().Raw})),
	})
	return p
}

func (p *pod) write(t *testing.T, files map[string]string) {
	for name, text := range files {
		name = filepath.Join(p.root, name)
		must(t, errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o755)))
	}
}

func addAddresses(t *testing.T, addresses ...string) {
	if interfaces, err := net.Interfaces(); err != nil || interfaces[0].Flags&net.FlagUp != 0 {
		t.Fatalf("this is not a new network namespace: %v", err)
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	must(t, err)
	defer func() { must(t, unix.Close(socket)) }()
	set := func(name string, operation uint, fill func(*unix.Ifreq) error) {
		request, err := unix.NewIfreq(name)
		must(t, err)
		must(t, fill(request))
		must(t, unix.IoctlIfreq(socket, operation, request))
	}
	set("lo", unix.SIOCSIFFLAGS, func(r *unix.Ifreq) error { r.SetUint16(unix.IFF_UP); return nil })
	for i, address := range addresses {
		alias := fmt.Sprint("lo:", i)
		set(alias, unix.SIOCSIFADDR, func(r *unix.Ifreq) error { return r.SetInet4Addr(netip.MustParseAddr(address).AsSlice()) })
		set(alias, unix.SIOCSIFNETMASK, func(r *unix.Ifreq) error { return r.SetInet4Addr([]byte{255, 255, 255, 255}) })
	}
}

// serveUpstream shares port 53 with CoreDNS. Its socket has the narrower address, and so gets what is sent there.
func serveUpstream(t *testing.T) {
	for _, network := range []string{"udp", "tcp"} {
		started := make(chan error, 2)
		server := &dns.Server{Net: network, Addr: upstreamAddress + ":53", ReusePort: true, NotifyStartedFunc: func() { started <- nil }}
		server.Handler = dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
			reply := new(dns.Msg).SetRcode(query, dns.RcodeNameError)
			if q := query.Question[0]; q.Name == outsideName && q.Qtype == dns.TypeA {
				header := dns.RR_Header{Name: q.Name, Rrtype: q.Qtype, Class: q.Qclass, Ttl: 60}
				reply.Rcode, reply.Answer = dns.RcodeSuccess, []dns.RR{&dns.A{Hdr: header, A: net.ParseIP(outsideAddress)}}
			}
			_ = w.WriteMsg(reply) // CoreDNS may be gone.
		})
		go func() { started <- server.ListenAndServe() }()
		must(t, <-started)
		t.Cleanup(func() { must(t, server.Shutdown()) })
	}
}

// serveAPI lists one Service, and never changes.
func serveAPI(w http.ResponseWriter, r *http.Request) {
	const meta = `"metadata": {"name": "kubernetes", "namespace": "default", "labels": {"kubernetes.io/service-name": "kubernetes"}}`
	list := func(version, kind, item string) string {
		return fmt.Sprintf(`{"apiVersion": %q, "kind": "%sList", "metadata": {"resourceVersion": "1"}, "items": [%s]}`, version, kind, item)
	}
	body, found := map[string]string{
		"version":    `{"major": "1", "minor": "34"}`,
		"v1":         `{"kind": "APIResourceList", "groupVersion": "discovery.k8s.io/v1", "resources": [{"name": "endpointslices"}]}`,
		"pods":       list("v1", "Pod", ""),
		"namespaces": list("v1", "Namespace", `{"metadata": {"name": "default"}}`),
		"services":   list("v1", "Service", `{`+meta+`, "spec": {"clusterIP": "`+serviceAddress+`", "ports": [{"port": 443}]}}`),
		"endpointslices": list("discovery.k8s.io/v1", "EndpointSlice",
			`{`+meta+`, "addressType": "IPv4", "endpoints": [{"addresses": ["10.0.0.2"]}], "ports": [{"name": "", "port": 443, "protocol": "TCP"}]}`),
	}[path.Base(r.URL.Path)]
	w.Header().Set("Content-Type", "application/json")
	switch query := r.URL.Query(); {
	case !found || query.Has("sendInitialEvents"): // The client then lists.
		w.WriteHeader(http.StatusNotFound)
	case query.Has("watch"):
		_ = http.NewResponseController(w).Flush() // CoreDNS may be gone.
		<-r.Context().Done()
	default:
		fmt.Fprint(w, body)
	}
}

// errSilent is no verdict: on a busy machine, any query may time out.
var errSilent = errors.New("no answer in time")

// run returns nil if CoreDNS serves the file as a cluster needs. With patience, it keeps asking for that long.
func (p *pod) run(t *testing.T, corefile, port string, patience time.Duration) error {
	p.write(t, map[string]string{"/etc/coredns/Corefile": corefile})
	cmd := exec.Command("/coredns", "-conf", "/etc/coredns/Corefile")
	cmd.Dir, cmd.Env, cmd.SysProcAttr = "/", p.env, &syscall.SysProcAttr{Chroot: p.root}
	server := program.Start(quiet{t}, cmd)
	defer server.Kill()
	exited := func() error {
		select {
		case <-server.Exited():
			return fmt.Errorf("CoreDNS exited: %.300s", server.Output())
		default:
			return nil
		}
	}
	program.Eventually(t, func() error {
		if exited() == nil && !strings.Contains(server.Output(), "CoreDNS-") {
			return fmt.Errorf("CoreDNS has not started with\n%s", corefile)
		}
		return nil
	})
	for began := time.Now(); ; time.Sleep(200 * time.Millisecond) {
		if err := exited(); err != nil {
			return err
		}
		if err := probe(port, 500*time.Millisecond+patience/10); err == nil || time.Since(began) >= patience {
			return err
		}
	}
}

// quiet keeps the output of hundreds of servers out of a failed test's log.
type quiet struct{ *testing.T }

func (quiet) Logf(string, ...any) {}

// probe asks what the pods and the kubelet do.
func probe(port string, timeout time.Duration) error {
	var faults []error
	for name, address := range map[string]string{serviceName: serviceAddress, outsideName: outsideAddress} {
		client := dns.Client{Timeout: timeout}
		reply, _, err := client.Exchange(new(dns.Msg).SetQuestion(name, dns.TypeA), net.JoinHostPort(podAddress, port))
		if err == nil && (reply.Rcode != dns.RcodeSuccess || len(reply.Answer) != 1 || reply.Answer[0].Header().Name != name ||
			dns.Field(reply.Answer[0], 1) != address) {
			err = fmt.Errorf("%s gets %s %v", name, dns.RcodeToString[reply.Rcode], reply.Answer)
		}
		faults = append(faults, err)
	}
	client := http.Client{Timeout: timeout, Transport: &http.Transport{DisableKeepAlives: true}}
	for _, target := range []string{":8080/health", ":8181/ready"} {
		request, err := http.NewRequestWithContext(context.Background(), http.MethodGet, "http://"+podAddress+target, nil)
		if err != nil {
			return err
		}
		response, err := client.Do(request)
		if err == nil && response.Body.Close() == nil && response.StatusCode != http.StatusOK {
			err = fmt.Errorf("%s gets %s", target, response.Status)
		}
		faults = append(faults, err)
	}
	var silent error
	for _, err := range faults {
		if os.IsTimeout(err) {
			silent = errSilent
		} else if err != nil {
			return err
		}
	}
	return silent
}
