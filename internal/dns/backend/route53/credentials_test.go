package route53

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/program"
	"github.com/portico-k8s/portico/test/fixtures/route53"
)

// useIRSA leaves the SDK nothing of this machine's, and returns the token's file. That comes before any search in the SDK's order.
func useIRSA(t *testing.T) string {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	file := filepath.Join(t.TempDir(), "token")
	for name, value := range map[string]string{
		"AWS_CONFIG_FILE": file + ".none", "AWS_SHARED_CREDENTIALS_FILE": file + ".none", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_WEB_IDENTITY_TOKEN_FILE": file, "AWS_ROLE_ARN": route53.Role,
	} {
		t.Setenv(name, value)
	}
	return file
}

func TestIRSA(t *testing.T) {
	server, file := route53.Start(t, dnsdriver.Zone), useIRSA(t)
	ownIdentity := func(c *Config) { *c = Config{Region: "eu-west-1"} }
	var logins []string
	server.Intercept(func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		if api.ServeHTTP(w, r); r.URL.Host != "route53.amazonaws.com" {
			logins = append(logins, r.URL.Host+" "+r.FormValue("Action")+" "+r.FormValue("WebIdentityToken"))
		}
	})
	synctest.Test(t, func(t *testing.T) {
		_, err := open(t, server, ownIdentity).Read(t.Context())
		program.WantFault(t, err, fault.AuthenticationFailed, file)

		program.Must(t, os.WriteFile(file, []byte("first"), 0o600))
		d := dnsdriver.Drive(t, open(t, server, ownIdentity))
		d.Set(host("app"), "A 192.0.2.1")
		program.Must(t, os.WriteFile(file, []byte("second"), 0o600))
		time.Sleep(14 * time.Minute)
		d.WantSettled()
		dnsdriver.Drive(t, open(t, server, ownIdentity, withRole))
	})
	const assume = "sts.eu-west-1.amazonaws.com AssumeRole"
	want := []string{assume + "WithWebIdentity first", assume + "WithWebIdentity second", assume + "WithWebIdentity second", assume + " "}
	if !slices.Equal(logins, want) {
		t.Errorf("got %q, want %q", logins, want)
	}
}
