package remote_test

import (
	"testing"

	"github.com/portico-k8s/portico/internal/remote"
)

func TestIsLoopback(t *testing.T) {
	for want, addresses := range map[bool][]string{
		true: {
			"http://localhost:8888", "https://LocalHost./x", "http://provider.localhost", "http://127.0.0.2", "http://[::1]:8888", "http://0.0.0.0:1",
			"http://[::ffff:127.0.0.1]", "localhost", "localhost:53", "ip6-localhost:53", "127.0.0.1:53", "::1", "[::1]", "[::]:53", ":53",
		},
		false: {"", "http://192.0.2.1/localhost", "192.0.2.53", "[2001:db8::53]:53", "http://provider:8888"},
	} {
		for _, address := range addresses {
			if got := remote.IsLoopback(t.Context(), address); got != want {
				t.Errorf("%q: got %t", address, got)
			}
		}
	}
}
