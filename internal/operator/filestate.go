package operator

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/portico-k8s/portico/internal/kube/config"
	"github.com/portico-k8s/portico/internal/kube/filecache"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/kube/workspace"
)

// stateLoader brings the state folder's statuses and approvals into the store. That decodes every DNSTarget and Router,
// so it is left out if nothing has changed, and callers that wait together share one turn.
type stateLoader struct {
	requests atomic.Uint64

	mutex sync.Mutex
	// served is the last request that came before a reload that succeeded, and version is the folder's at that reload.
	served  uint64
	version string
	cache   filecache.Cache
}

// reload returns once the store has all that was saved before the call.
func (l *stateLoader) reload(ctx context.Context, space *workspace.Workspace, objects *store.Store) error {
	request := l.requests.Add(1)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if request <= l.served {
		return nil
	}
	request = l.requests.Load()
	version := space.StateVersion(&l.cache)
	if version == "" || version != l.version {
		l.version = ""
		if err := workspace.StateErrorIn(objects.Reload(ctx, config.Targets, config.Routers)); err != nil {
			return err
		}
	}
	l.served, l.version = request, version
	return nil
}

// forget is for when the store has read the folder by itself.
func (l *stateLoader) forget() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.version = ""
}
