package traffic_test

import (
	"testing"

	"github.com/portico-k8s/portico/internal/routing/traffic"
)

func TestLiteralStart(t *testing.T) {
	for path, want := range map[string]string{
		"/favicon.ico":    "/favicon.ico",
		"/app(/|$)(.*)":   "/app",
		"/apps?/(?!open)": "/app",
		"/v1.0/(.*)":      "/v1",
		"/shop|/blog":     "/",
		`/a\(|/b`:         "/",
		"/a[(]|/b":        "/",
		"/a[|]b":          "/a",
		"/café?":          "/caf",
		"/*":              "/",
		"^/admin":         "",
	} {
		if got := traffic.LiteralStart(path); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}
