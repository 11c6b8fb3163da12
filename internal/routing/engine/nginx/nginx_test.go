package nginx_test

import (
	"slices"
	"testing"

	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/test/fixtures/enginetest"
)

func TestPods(t *testing.T) { enginetest.Pods(t, nginx.Engine{}) }

func TestSettings(t *testing.T) {
	subject := nginx.Engine{}
	before := map[string]string{
		"block-cidrs": "192.0.2.0/24", "enable-modsecurity": "true", "whitelist-source-range": "10.0.0.0/16", "global-auth-url": " ",
		"enable-owasp-core-rules": "false", "proxy-body-size": "8m", "use-forwarded-headers": "True", "enable-real-ip": "yes",
	}
	after := map[string]string{"block-cidrs": "192.0.2.0/24", "enable-modsecurity": "false", "whitelist-source-range": "10.0.0.0/16, 10.1.0.0/16"}
	for name, c := range map[string]struct{ got, want []string }{
		"access":         {subject.AccessSettings(before), []string{"block-cidrs", "enable-modsecurity", "whitelist-source-range"}},
		"client address": {subject.ClientAddressSettings(before), []string{"use-forwarded-headers"}},
		"loosened":       {subject.Loosened(before, after), []string{"nginx no longer applies enable-modsecurity", "whitelist-source-range lets in more"}},
		"tightened":      {subject.Loosened(after, before), nil},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("%s: got %q, want %q", name, c.got, c.want)
		}
	}
}
