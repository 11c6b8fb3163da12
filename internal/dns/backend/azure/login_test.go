package azure

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/reconcile/fence"
	"github.com/portico-k8s/portico/test/fixtures/azure"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestEachCloudHasItsOwnHosts(t *testing.T) {
	for cloud, want := range map[string]string{
		"":             "https://login.microsoftonline.com https://management.azure.com",
		"China":        "https://login.chinacloudapi.cn https://management.chinacloudapi.cn",
		"USGovernment": "https://login.microsoftonline.us https://management.usgovcloudapi.net",
	} {
		g := start(t, azure.Options{PageSize: 1})
		g.config.Spec.Cloud = cloud
		if g.drive(); strings.Join(slices.Sorted(maps.Keys(g.hosts)), " ") != want {
			t.Errorf("%q: called %v", cloud, g.hosts)
		}
	}
}

func TestWorkloadIdentity(t *testing.T) {
	g, file := start(t, azure.Options{}), filepath.Join(t.TempDir(), "token")
	program.Must(t, os.WriteFile(file, []byte(g.Assertion), 0o600))
	t.Setenv("AZURE_FEDERATED_TOKEN_FILE", file)
	t.Setenv("AZURE_TENANT_ID", azure.TenantID)
	t.Setenv("AZURE_CLIENT_ID", "that of the service account")
	g.config.Principal, g.config.Spec.ClientID = nil, azure.ClientID
	g.drive().Set(host("app"), "A 192.0.2.1")

	program.Must(t, os.Remove(file))
	if _, err := g.open().Read(t.Context()); err == nil || !strings.Contains(err.Error(), file) {
		t.Errorf("without the file: %v", err)
	}
	g.config.Spec.Endpoint = "http://127.0.0.1:1"
	if _, err := g.config.Open(backend.Env{}, backend.Scope{}); fault.ReasonOf(err) != fault.InvalidSpec {
		t.Errorf("with an endpoint: %v", err)
	}
}

func TestFailedLoginShowsOnlyItsCodes(t *testing.T) {
	g := start(t, azure.Options{})
	g.config.Principal.Secret = "wrong-secret"
	g.wantReadFails(fault.AuthenticationFailed, "refuses the login (HTTP 401 invalid_client AADSTS7000215); check tenantID")
	g.answer(http.MethodPost, "/token", http.StatusOK, "wrong-secret")
	g.wantReadFails(fault.BadReply, "sent no token")
	g.config.Principal.TenantID = "not/one"
	g.wantReadFails(fault.AuthenticationFailed, "invalid tenantID")
}

func TestTokenIsKeptUntilItExpires(t *testing.T) {
	g, logins := start(t, azure.Options{}), 0
	g.intercept = func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPost {
			logins++
		}
		return false
	}
	synctest.Test(t, func(t *testing.T) {
		d := dnsdriver.Drive(t, g.open())
		for range 3 {
			time.Sleep(25 * time.Minute)
			d.Read()
		}
	})
	if logins != 2 {
		t.Errorf("logged in %d times in 75 minutes", logins)
	}
}

func TestFenceStopsWritesAndNoLogin(t *testing.T) {
	g := start(t, azure.Options{})
	opened, ctx := g.open(), fence.With(t.Context(), func(context.Context) error { return errors.New("the Lease is lost") })
	_, err := opened.Read(ctx)
	program.Must(t, err)
	change := (&dnsdriver.Driver{Backend: opened}).Change(host("app"), "A 192.0.2.1")
	if _, err := opened.Apply(ctx, []record.Write{change}); !errors.Is(err, fence.ErrRefused) || g.Writes() > 0 {
		t.Errorf("got %v, and %d writes", err, g.Writes())
	}
}
