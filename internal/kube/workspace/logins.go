package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/portico-k8s/portico/internal/kube/state"
)

const loginsFolder = "logins"

// Logins returns where logins are recorded. With no dir, all of a user's commands share
// one folder, because a firewall counts failures by address and not by manifest.
func Logins(dir string) (state.Store, error) {
	if dir != "" {
		return state.Folder(filepath.Join(dir, loginsFolder)), nil
	}
	dir, err := userFolder()
	if err != nil {
		return nil, err
	}
	// A new password is sent only once that is recorded, and a container's user often has no home to write in.
	return lazyFolder(sync.OnceValue(func() state.Folder {
		folder := state.Folder(filepath.Join(dir, loginsFolder))
		if folder.Writable() {
			return folder
		}
		return state.Folder(filepath.Join(os.TempDir(), fmt.Sprintf("portico-%s-%d", loginsFolder, os.Getuid())))
	})), nil
}

// lazyFolder is chosen at its first use, so that a command that logs in nowhere makes no folder.
type lazyFolder func() state.Folder

func (l lazyFolder) List(ctx context.Context) ([]state.Document, error) { return l().List(ctx) }

func (l lazyFolder) Put(ctx context.Context, doc state.Document) (string, error) {
	return l().Put(ctx, doc)
}
