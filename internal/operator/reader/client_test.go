package reader_test

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/connect"
	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/operator/reader"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// leaseHolder is a client that has only the Lease.
type leaseHolder struct {
	client.Client

	identity string
}

func (l leaseHolder) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	into.(*coordinationv1.Lease).Spec.HolderIdentity = &l.identity
	return nil
}

// inProcess lets an API server have any address without a call to it.
type inProcess http.HandlerFunc

func (serve inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	serve(recorder, request)
	return recorder.Result(), nil
}

func TestLoopbackIsDialledOnlyBesideTheOperator(t *testing.T) {
	host, err := os.Hostname()
	program.Must(t, err)
	const here, away = "127.0.0.1:6443", "192.0.2.1:6443"
	for name, test := range map[string]struct {
		server, advertised, leader, backend string
		deployments                         reader.Deployments
		dials                               bool
	}{
		"a remote cluster":               {server: away, advertised: away, deployments: reader.None},
		"its backend elsewhere":          {server: away, advertised: away, backend: "http://192.0.2.9", dials: true},
		"led from this machine":          {server: away, advertised: away, leader: host + "_1", dials: true},
		"led from a like name":           {server: away, advertised: away, leader: host + "2_1"},
		"a tunnel":                       {server: here, advertised: away, deployments: reader.Available},
		"a tunnel, and few rights":       {server: here, advertised: away},
		"kind without the chart":         {server: here, advertised: away, deployments: reader.None, dials: true},
		"an API server for tests":        {server: here, advertised: here, dials: true},
		"the same, and a pod is running": {server: here, advertised: here, deployments: reader.Available},
	} {
		cluster := &kube.Cluster{Namespace: kube.DefaultNamespace, Client: leaseHolder{identity: test.leader}}
		cluster.Config = &rest.Config{Host: "https://" + test.server}
		cluster.HTTP = &http.Client{Transport: inProcess(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			switch {
			case r.URL.Path == "/api":
				fmt.Fprintf(w, `{"kind": "APIVersions", "serverAddressByClientCIDRs": [{"serverAddress": %q}]}`, test.advertised)
			case strings.Contains(r.URL.Path, "/proxy/"):
				http.Redirect(w, r, "/elsewhere", http.StatusFound)
			default:
				t.Errorf("%s: the user's credentials went to %s", name, r.URL)
			}
		})}
		place := connect.Place{Where: cmp.Or(test.backend, "http://localhost:8888")}
		operator := reader.NewClient(t.Context(), cluster, func() reader.Deployments { return test.deployments })
		reading, unasked := operator.ReadTarget(t.Context(), &v1alpha1.DNSTarget{}, place)
		if (reading == nil) != test.dials || (unasked != nil) != test.dials || (reading != nil && reading.Failure == nil) {
			t.Errorf("%s: got %+v and %v", name, reading, unasked)
		}
	}
}
