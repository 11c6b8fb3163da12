package google

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/test/fixtures/google"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// The library looks no further than the file that the variable names, even if that is of no use.
func TestExternalAccount(t *testing.T) {
	p, token, account := start(t), filepath.Join(t.TempDir(), "token"), filepath.Join(t.TempDir(), "account.json")
	program.Must(t, os.WriteFile(token, []byte("the pod's"), 0o600))
	program.Must(t, os.WriteFile(account, fmt.Appendf(nil, `{"type": "external_account", "audience": "pool", "credential_source": {"file": %q},
		"subject_token_type": "urn:ietf:params:oauth:token-type:jwt", "token_url": "http://127.0.0.1:1/exchange"}`, token), 0o600))
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", account)
	p.canned = func(r *http.Request) (int, string) {
		switch {
		case r.URL.Path != "/exchange":
			return 0, ""
		case r.FormValue("subject_token") != "the pod's":
			return http.StatusBadRequest, `{"error": "invalid_grant"}`
		}
		return http.StatusOK, `{"token_type": "Bearer", "expires_in": 3599, "access_token": "` + p.Token + `"}`
	}
	p.config = Config{}
	p.wantReadFails(fault.InvalidSpec, "set google.project")
	p.config.Spec = v1alpha1.GoogleBackend{Project: google.Project}
	if p.drive().Set(host("app"), "A 192.0.2.1"); !slices.Equal(slices.Sorted(maps.Keys(p.hosts)), []string{"127.0.0.1:1", "dns.googleapis.com"}) {
		t.Errorf("called %v", p.hosts)
	}
	program.Must(t, os.WriteFile(token, []byte("another's"), 0o600))
	p.wantReadFails(fault.AuthenticationFailed, "HTTP 400 invalid_grant")
	program.Must(t, os.Remove(token))
	p.wantReadFails(fault.AuthenticationFailed, token)
}
