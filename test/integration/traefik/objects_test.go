//go:build integration

package traefik

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/explain"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/routing/traffic"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const objects = "../../../internal/inspect/explain/testdata/traefik"

// The outcomes that are not a Service's name.
const notFound, refused, password, redirected, itself = "404", "403", "401", "302", "200"

// TestExplain asks explain and Traefik about every host of the same objects.
func TestExplain(t *testing.T) {
	t.Parallel()
	addresses := runOnCluster(t)
	snapshot := doctor.Read(t.Context(), doctor.Source{Store: store.OfFiles(store.NewFiles(manifest.Read([]string{objects}, nil)), "portico-system")}, time.Now())
	seen := map[string]int{}
	for _, name := range snapshot.Topology().Names {
		host := strings.Replace(name.Host, "*", "any", 1)
		paths := []string{"/"}
		if slices.ContainsFunc(name.Claims, hasPaths) || host != name.Host {
			paths = append(paths, "/api", "/api/old", "/api/version")
		}
		for _, way := range []string{"http://%s:80", "https://%s:443", "http://%s:443", "http://%s:9000", "http://%s:81"} {
			for _, path := range paths {
				request, err := explain.ParseRequest(fmt.Sprintf(way, host) + path)
				if err != nil || (request.Port == 81 && host != "private.example") { // An entry point also redirects the hosts that have no rule.
					continue
				}
				explanation := explain.Follow(snapshot, request)
				for _, from := range []string{"127.1.0.5", "127.2.0.5"} {
					got := observe(t, addresses[request.Port], from, request.String())
					if want := predict(explanation, from); got != want && (request.Port != 81 || got != "301" || want != redirected) {
						t.Errorf("%s from %s gets %s, and explain says %s", request, from, got, want)
					}
					seen[got]++
				}
			}
		}
	}
	t.Log(seen)
	for _, outcome := range []string{notFound, refused, password, redirected, itself, "site", "api", "lan", "rest", "tls", "plain"} {
		if seen[outcome] == 0 {
			t.Errorf("no request gets %s", outcome)
		}
	}
}

func hasPaths(claim *topology.Claim) bool {
	return slices.ContainsFunc(claim.Rules, func(rule source.Rule) bool { return strings.Contains(rule.Path, "/api") })
}

func observe(t *testing.T, address, from, url string) string {
	switch reply, err := send(t.Context(), address, from, http.MethodGet, url, nil); {
	case err != nil && strings.HasPrefix(url, "https://passed."): // A TCP router can only close the connection.
		return refused
	case err != nil:
		return err.Error()
	case reply.Header.Get("X-Service") != "":
		return reply.Header.Get("X-Service")
	default:
		return fmt.Sprint(reply.Status)
	}
}

var serviceFact = regexp.MustCompile(`Service/apps/(\w+), port`)

// predict reads an explanation as a user would. Where several rules share the clients, each leads to the Service of its own name.
func predict(explanation *explain.Explanation, from string) string {
	var facts string
	for _, link := range explanation.Links {
		if link.Step == topology.StepService {
			facts = strings.Join(link.Facts, "\n")
		}
		if slices.ContainsFunc(link.Findings, func(finding doctor.Finding) bool { return finding.Code == doctor.GuardRefusesAll }) {
			return refused
		}
	}
	for _, access := range explanation.Access {
		outcome := judge(access.Guards, netip.MustParseAddr(from))
		switch services := serviceFact.FindAllStringSubmatch(facts, -1); {
		case outcome == notFound:
		case outcome != "":
			return outcome
		case strings.Contains(facts, "redirects to"):
			return redirected
		case strings.Contains(facts, "Traefik's own API"):
			return itself
		case len(services) == 1:
			return services[0][1]
		case len(services) > 1:
			return access.Object[strings.LastIndex(access.Object, "/")+1:]
		}
	}
	return notFound
}

func judge(guards []source.Guard, from netip.Addr) string {
	for _, guard := range guards {
		ranges, _ := traffic.ParseRanges(strings.Join(guard.Values, ","))
		switch {
		case guard.Kind == source.Password:
			return password
		case traffic.Within(from, ranges):
		case guard.By == source.ByRule:
			return notFound
		default:
			return refused
		}
	}
	return ""
}

var listenFlag = regexp.MustCompile(`^(.*\.address=):(\d+)/tcp$`)

// runOnCluster returns Traefik's address for each port of its Service.
func runOnCluster(t *testing.T) map[int32]string {
	running := cluster.Start(t)
	var crds []*apiextensionsv1.CustomResourceDefinition
	for kind := range strings.FieldsSeq("IngressRoute IngressRouteTCP IngressRouteUDP Middleware MiddlewareTCP TraefikService " +
		"TLSOption TLSStore ServersTransport ServersTransportTCP") {
		crds = append(crds, cluster.LooseCRD("traefik.io", kind))
	}
	running.InstallCRDs(t, crds...)
	harness.Must(t, running.Apply(t.Context(), objects))
	var services corev1.ServiceList
	harness.Must(t, running.Client.List(t.Context(), &services))
	for _, service := range services.Items {
		if service.Spec.ClusterIP == corev1.ClusterIPNone {
			harness.Must(t, running.Client.Create(t.Context(), runBackend(t, service.Namespace, service.Name)))
		}
	}
	var deployment appsv1.Deployment
	harness.Must(t, running.Client.Get(t.Context(), client.ObjectKey{Namespace: "edge", Name: "traefik"}, &deployment))
	args, listeners := deployment.Spec.Template.Spec.Containers[0].Args, map[string]string{}
	for i, arg := range args {
		if parts := listenFlag.FindStringSubmatch(arg); parts != nil {
			listeners[parts[2]] = program.FreeAddress(t)
			args[i] = parts[1] + listeners[parts[2]]
		}
	}
	run(t, []string{"KUBECONFIG=" + running.Kubeconfig}, append(args, "--providers.providersThrottleDuration=100ms")...)
	addresses := map[int32]string{80: listeners["8000"], 443: listeners["8443"], 9000: listeners["9443"], 81: listeners["8001"]}
	// Each provider sends all its routers at once, and the entry points change one after the other.
	program.Eventually(t, func() (err error) {
		for url, port := range map[string]int32{"http://annotated.example": 80, "https://annotated.example": 443, "http://private.example": 9000} {
			if got := observe(t, addresses[port], "127.2.0.5", url); got != refused {
				err = errors.Join(err, fmt.Errorf("%s gets %s", url, got))
			}
		}
		return err
	})
	return addresses
}

// runBackend answers with its name. The one called tls ends TLS itself.
func runBackend(t *testing.T, namespace, name string) *discoveryv1.EndpointSlice {
	backend := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("X-Service", name) }))
	if t.Cleanup(backend.Close); name == "tls" {
		backend.StartTLS()
	} else {
		backend.Start()
	}
	return &discoveryv1.EndpointSlice{
		ObjectMeta:  metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{discoveryv1.LabelServiceName: name}},
		AddressType: discoveryv1.AddressTypeFQDN, // Only a slice of names may lead to loopback.
		Endpoints:   []discoveryv1.Endpoint{{Addresses: []string{"127.0.0.1"}, Conditions: discoveryv1.EndpointConditions{Ready: new(true), Serving: new(true)}}},
		Ports:       []discoveryv1.EndpointPort{{Name: new("http"), Port: new(int32(backend.Listener.Addr().(*net.TCPAddr).Port))}},
	}
}
