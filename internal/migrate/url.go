package migrate

import (
	"strings"

	"github.com/portico-k8s/portico/internal/remote/redact"
)

// SplitSecretPath returns what may be printed of a URL, and whether a path is left out that must come from a Secret.
// That is any path but a plain one, and every path of a URL that was in a Secret.
func SplitSecretPath(url Value) (printed string, hasSecretPath bool) {
	scheme, rest, _ := strings.Cut(url.Text, "://")
	host, path, _ := strings.Cut(rest, "/")
	if path == "" || (url.Secret == "" && redact.IsPlainPath("/"+path)) {
		return url.Text, false
	}
	return scheme + "://" + host, true
}
