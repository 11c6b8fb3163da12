package rfc2136

import (
	"fmt"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestNew(t *testing.T) {
	for server, want := range map[string]string{
		"ns.example": "ns.example:53", "ns.example:5353": "ns.example:5353", "::1": "[::1]:53", "[::1]": "[::1]:53", "[::1]:54": "[::1]:54",
	} {
		if got := open(t, Config{Server: server}).client.address; got != want {
			t.Errorf("%s: got %s, want %s", server, got, want)
		}
	}
	for _, secret := range []string{"", `key "portico" { secret "c2VjcmV0"; };`} {
		_, err := New(Config{KeyName: "portico", Secret: secret}, backend.Scope{})
		program.WantFault(t, err, fault.InvalidSecret, "base64")
		if strings.Contains(fmt.Sprint(err), "c2VjcmV0") {
			t.Errorf("the error holds the secret: %v", err)
		}
	}
	_, err := New(Config{KeyName: "portico", Algorithm: "hmac-md5"}, backend.Scope{})
	program.WantFault(t, err, fault.InvalidSpec, "hmac-sha256")
}
