//go:build simulate

package simulate

import (
	"crypto/rand"
	"net/http"
	"strings"

	"github.com/portico-k8s/portico/test/soak/garbage"
)

// behindProxy puts a backend below a path that is a token. Its errors repeat that path, and a URL with a token of the proxy's own.
func behindProxy(start func(*backend)) func(*backend) {
	return func(b *backend) {
		start(b)
		path, own := rand.Text(), rand.Text()
		b.credentials, b.secretURL = append(b.credentials, path, own), b.host+"/"+path
		b.spec, b.handler = strings.Replace(b.spec, b.host, b.secretURL, 1), http.StripPrefix("/"+path, b.handler)
		b.complaint = strings.Replace(b.complaint, garbage.Echo, "no route for /"+path+" at https://upstream.example/v4?token="+own+" as "+garbage.Echo, 1)
	}
}

// withoutSpec takes the user's own URL out of a request to the API server. An update of a status repeats the spec.
func (w *world) withoutSpec(body string) string {
	if w.secretURL == "" {
		return body
	}
	return strings.Replace(body, `"url":"https://`+w.secretURL, "", 1)
}
