//go:build integration

package opnsense

import (
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend"
)

// SetStartTimeout changes how long a backend waits for its service to come back.
func SetStartTimeout(b backend.Backend, startTimeout time.Duration) {
	b.(*hostOverrides).startTimeout = startTimeout
}
