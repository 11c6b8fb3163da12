package explain_test

import (
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/inspect/explain"
)

// What explain shows of a request leads to the same host, and holds neither the password nor the query.
func FuzzShownRequest(f *testing.F) {
	f.Add("https://", "Shop.example.:8443/a/../cart/")
	f.Add("", "bücher.example:443")
	f.Add("ftp://", "[2001:db8::1]:0/%zz")
	const credential = "hunter2-credential"
	f.Fuzz(func(t *testing.T, scheme, rest string) {
		if request, err := explain.ParseRequest(scheme + rest); err == nil {
			shown := strings.TrimSuffix(request.String(), request.Path)
			if again, err := explain.ParseRequest(shown); err != nil || again.Scheme != request.Scheme || again.Host != request.Host ||
				again.Port != request.Port {
				t.Errorf("%q is shown as %q, which gives %v, %v", scheme+rest, shown, again, err)
			}
		}
		if strings.Contains(rest, credential) {
			return
		}
		for _, start := range []string{"", "https://"} {
			text := start + "admin:" + credential + "@" + rest + "?token=" + credential
			request, err := explain.ParseRequest(text)
			if strings.Contains(request.String(), credential) || (err != nil && strings.Contains(err.Error(), credential)) {
				t.Errorf("%q gives %q, %v", text, request, err)
			}
		}
	})
}
