//go:build integration

package ingress

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/test/fixtures/cluster/assets"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// The clients' addresses. Only the proxy's is in trustedProxies.
const visitor, frontProxy = "127.0.0.1", "127.0.0.2"

var (
	listenFlag = regexp.MustCompile(`^(--entrypoints\.([a-z]+)\.address=).*`)
	// routesRead is in Traefik's log once a Kubernetes provider has read its objects, also if there are none.
	routesRead = regexp.MustCompile(`(Configuration received|Skipping empty configuration).*providerName=kubernetes`)
)

// traefik is the real program, run on loopback with the arguments and the files of the operator's Deployment.
type traefik struct {
	*subject

	process *program.Process
	// listeners holds the address of each entry point.
	listeners map[string]string
	// routes is the folder that the sidecar writes.
	routes string
}

func (w *subject) runTraefik() *traefik {
	w.Helper()
	programs, err := assets.Conda([]string{"traefik=3.7.1"}, "traefik")
	harness.Must(w, err)
	pod, files := w.deployment().Spec.Template.Spec, w.TempDir()
	for _, volume := range pod.Volumes {
		for _, source := range cmp.Or(volume.Projected, &corev1.ProjectedVolumeSource{}).Sources {
			for name, text := range read[corev1.ConfigMap](w.sandbox, w.name, source.ConfigMap.Name).Data {
				harness.Must(w, os.WriteFile(filepath.Join(files, name), []byte(text), 0o600))
			}
		}
	}
	running := &traefik{subject: w, listeners: map[string]string{}, routes: w.TempDir()}
	local := strings.NewReplacer("/etc/portico", files, "/run/portico", running.routes, "$$", "$")
	args := []string{"--log.level=DEBUG", "--log.nocolor=true"}
	for _, arg := range pod.Containers[0].Args {
		if parts := listenFlag.FindStringSubmatch(arg); parts != nil && parts[2] != "closed" {
			running.listeners[parts[2]] = program.FreeAddress(w)
			arg = parts[1] + running.listeners[parts[2]]
		}
		args = append(args, local.Replace(arg))
	}
	cmd := exec.CommandContext(w.Lasting(), filepath.Join(programs, "traefik"), args...)
	cmd.Env = []string{"KUBECONFIG=" + w.Kubeconfig}
	running.process = program.Start(w, cmd)
	for _, sidecar := range pod.Containers[1:] {
		for i, arg := range sidecar.Args {
			sidecar.Args[i] = strings.ReplaceAll(local.Replace(arg), "127.0.0.1:10254", running.listeners["traefik"])
		}
		harness.Beside(w, w.Kubeconfig, sidecar.Args...)
	}
	if w.controller().Spec.Config["log.level"] == "" {
		running.waitLog(routesRead)
	}
	if probe := pod.Containers[0].StartupProbe; probe != nil {
		program.Eventually(w, func() error {
			_, err := harness.Fetch("http://" + running.listeners["traefik"] + probe.HTTPGet.Path)
			return err
		})
	}
	return running
}

func (t *traefik) waitLog(pattern *regexp.Regexp) {
	t.Helper()
	program.Eventually(t, func() error {
		if !pattern.MatchString(t.process.Output()) {
			return fmt.Errorf("Traefik has not logged %s", pattern)
		}
		return nil
	})
}

// request is one to the host NAME.example.com.
type request struct {
	listener, name, path, from string
	header                     http.Header
	body                       io.Reader
	maxTLS                     uint16
}

type response struct {
	status int
	header http.Header
	text   string
	http2  bool
}

func (t *traefik) send(r request) (response, error) {
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(cmp.Or(r.from, visitor))}}
	transport := &http.Transport{
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return dialer.DialContext(ctx, network, t.listeners[r.listener])
		},
		TLSClientConfig:   &tls.Config{InsecureSkipVerify: true, MaxVersion: r.maxTLS}, //nolint:gosec // Traefik makes up its certificate.
		ForceAttemptHTTP2: true, ResponseHeaderTimeout: 2 * time.Minute,
	}
	defer transport.CloseIdleConnections()
	scheme, method := "http", http.MethodGet
	if r.listener == "websecure" {
		scheme = "https"
	}
	if r.body != nil {
		method = http.MethodPost
	}
	sent, err := http.NewRequestWithContext(t.Context(), method, scheme+"://"+r.name+".example.com"+cmp.Or(r.path, "/"), r.body)
	harness.Must(t, err)
	if r.header != nil {
		sent.Header = r.header
	}
	reply, err := transport.RoundTrip(sent)
	if err != nil {
		return response{}, err
	}
	defer reply.Body.Close()
	if r.path == backendStreams {
		return response{status: reply.StatusCode}, nil
	}
	text, err := io.ReadAll(reply.Body)
	return response{reply.StatusCode, reply.Header, string(text), reply.ProtoMajor == 2}, err
}

func (t *traefik) expect(r request, status int) response {
	t.Helper()
	got, err := t.send(r)
	if err != nil || got.status != status {
		t.Fatalf("%+v: got %+v and %v, want the status %d", r, got, err, status)
	}
	return got
}

func (t *traefik) waitServed(listener, name string) {
	t.Helper()
	t.waitStatus(request{listener: listener, name: name}, http.StatusOK)
}

func (t *traefik) waitStatus(r request, status int) {
	t.Helper()
	program.Eventually(t, func() error {
		got, err := t.send(r)
		if err == nil && got.status != status {
			return fmt.Errorf("%s answers %d", r.name, got.status)
		}
		return err
	})
}

// waitRouted waits for any answer but 404. Traefik gives its entry points their routers one after the other.
func (t *traefik) waitRouted(listener, name string) {
	t.Helper()
	program.Eventually(t, func() error {
		got, err := t.send(request{listener: listener, name: name})
		if err == nil && got.status == http.StatusNotFound {
			return fmt.Errorf("%s has no router for %s", listener, name)
		}
		return err
	})
}

// For these paths the backend of putApp answers 401, and begins a response that never ends.
const backendRefuses, backendStreams = "/refused", "/stream"

// putApp makes an Ingress for NAME.example.com. Its backend answers with the size of the body, the scheme and the clients' addresses.
func (s *sandbox) putApp(namespace, name, class string, annotations map[string]string) {
	s.Helper()
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, err := io.Copy(io.Discard, r.Body)
		switch {
		case r.URL.Path == backendStreams:
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		case err != nil:
			w.WriteHeader(http.StatusBadRequest)
		case r.URL.Path == backendRefuses:
			w.WriteHeader(http.StatusUnauthorized)
		}
		w.Header().Set("X-Seen", fmt.Sprint(r.Header["X-User"], r.Header["X-Role"], r.Header.Values("X_User")))
		w.Header().Set("X-Powered-By", "tests")
		_, _ = fmt.Fprintf(w, "%d %s %s", size, r.Header.Get("X-Forwarded-Proto"), r.Header.Get("X-Forwarded-For"))
	}))
	s.Cleanup(backend.Close)
	port, meta := int32(backend.Listener.Addr().(*net.TCPAddr).Port), metav1.ObjectMeta{Namespace: namespace, Name: name, Annotations: annotations}
	harness.Must(s, client.IgnoreAlreadyExists(s.Client.Create(s.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})))
	// An EndpointSlice cannot hold a loopback address.
	harness.Must(s, s.Client.Create(s.Context(), &corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{
		Type: corev1.ServiceTypeExternalName, ExternalName: "127.0.0.1", Ports: []corev1.ServicePort{{Port: port}},
	}}))
	harness.Must(s, s.Client.Create(s.Context(), &networkingv1.Ingress{ObjectMeta: meta, Spec: networkingv1.IngressSpec{
		IngressClassName: &class,
		Rules: []networkingv1.IngressRule{{Host: name + ".example.com", IngressRuleValue: networkingv1.IngressRuleValue{
			HTTP: &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{{
				Path: "/", PathType: new(networkingv1.PathTypePrefix),
				Backend: networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: name, Port: networkingv1.ServiceBackendPort{Number: port}}},
			}}},
		}}},
	}}))
}
