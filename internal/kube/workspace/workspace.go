// Package workspace is Portico without a cluster: manifests on disk, and a state folder in place of the API server.
package workspace

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/catalog"
	"github.com/portico-k8s/portico/internal/kube/inventory/files"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/state"
)

// Workspace is some manifests and their state folder.
type Workspace struct {
	Paths []string
	// Dir is the state folder. Nothing makes it until something is written.
	Dir string
	// Records holds the built-in server's documents, and Logins the routers' refused logins.
	Records, Logins state.Folder

	namespace                       string
	statuses, approvals             state.Folder
	routerStatuses, routerApprovals state.Folder
}

// Open does no I/O. With no dir, the same paths get the same folder below the user's own state folder.
func Open(paths []string, dir, namespace string) (*Workspace, error) {
	logins, err := Logins(dir)
	if err != nil {
		return nil, err
	}
	if dir == "" {
		absolute := make([]string, len(paths))
		for i, path := range paths {
			if absolute[i], err = filepath.Abs(path); err != nil {
				return nil, err
			}
		}
		slices.Sort(absolute)
		sum := sha256.Sum256(fmt.Appendf(nil, "%q", absolute))
		dir = filepath.Join(filepath.Dir(string(logins)), fmt.Sprintf("%s-%x", filepath.Base(absolute[0]), sum[:4]))
	}
	folder := func(name string) state.Folder { return state.Folder(filepath.Join(dir, name)) }
	return &Workspace{
		Paths: paths, Dir: dir, namespace: namespace,
		Records: folder("records"), Logins: logins, statuses: folder("status"), approvals: folder("approvals"),
		routerStatuses: folder("router-status"), routerApprovals: folder("router-approvals"),
	}, nil
}

// Logins returns where refused logins are noted. With no dir, all of a user's commands share
// one folder, because a firewall counts failures by address and not by manifest.
func Logins(dir string) (state.Folder, error) {
	if dir == "" {
		if dir = os.Getenv("XDG_STATE_HOME"); dir == "" {
			home, err := os.UserHomeDir()
			if err != nil {
				return "", fmt.Errorf("finding a state folder: %w; give --state-dir", err)
			}
			dir = filepath.Join(home, ".local", "state")
		}
		dir = filepath.Join(dir, "portico")
	}
	return state.Folder(filepath.Join(dir, "logins")), nil
}

// Lock makes this process the only one that runs from the state folder.
func (w *Workspace) Lock() (io.Closer, error) {
	if err := os.MkdirAll(w.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("making the state folder: %w; give another with --state-dir", err)
	}
	lock := flock.New(filepath.Join(w.Dir, "lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("locking the state folder: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("another `portico run` uses the state folder %s; stop it, or give another with --state-dir", w.Dir)
	}
	return lock, nil
}

// Load reads the manifests, and returns them both sorted and as they are.
func (w *Workspace) Load(stdin io.Reader) (*files.Contents, manifest.Set) {
	set := manifest.Read(w.Paths, stdin)
	return files.Load(set, w.namespace), set
}

// Recall returns a copy of the catalog in which each DNSTarget and Router has its status and approval from the state folder.
func (w *Workspace) Recall(written *catalog.Catalog) (*catalog.Catalog, error) {
	recalled := *written
	recalled.Targets = make(map[string]*v1alpha1.DNSTarget, len(written.Targets))
	for name, target := range written.Targets {
		target = target.DeepCopy()
		target.Status = v1alpha1.DNSTargetStatus{}
		if err := recall(w.statuses, w.approvals, &target.ObjectMeta, &target.Status); err != nil {
			return nil, err
		}
		recalled.Targets[name] = target
	}
	recalled.Routers = make(map[string]*v1alpha1.Router, len(written.Routers))
	for name, firewall := range written.Routers {
		firewall = firewall.DeepCopy()
		firewall.Status, firewall.DeletionTimestamp = v1alpha1.RouterStatus{}, nil // A dump of a cluster is no order to remove items.
		if err := recall(w.routerStatuses, w.routerApprovals, &firewall.ObjectMeta, &firewall.Status); err != nil {
			return nil, err
		}
		recalled.Routers[name] = firewall
	}
	return &recalled, nil
}

func recall[T document](statuses, approvals state.Folder, meta *metav1.ObjectMeta, status *T) error {
	if err := read(statuses, meta.Name, status); err != nil {
		return err
	}
	var approval string
	if err := read(approvals, meta.Name, &approval); err != nil {
		return err
	}
	if approval != "" {
		metav1.SetMetaDataAnnotation(meta, v1alpha1.ApproveAnnotation, approval)
	}
	return nil
}

// SaveRouterStatus stores what would be a Router's status on a cluster.
func (w *Workspace) SaveRouterStatus(name string, status v1alpha1.RouterStatus) error {
	return write(w.routerStatuses, name, status)
}

// ApproveRouter is Approve for a Router.
func (w *Workspace) ApproveRouter(name, id string) error {
	return write(w.routerApprovals, name, id)
}

// SaveStatus stores what would be a target's status on a cluster.
func (w *Workspace) SaveStatus(name string, status v1alpha1.DNSTargetStatus) error {
	return write(w.statuses, name, status)
}

// Approve leaves the id of a held set for the running process to find.
func (w *Workspace) Approve(name, id string) error {
	return write(w.approvals, name, id)
}

type document interface {
	string | v1alpha1.DNSTargetStatus | v1alpha1.RouterStatus
}

func read[T document](folder state.Folder, name string, into *T) error {
	doc, err := folder.Get(name)
	if err != nil || doc.Version == "" {
		return err
	}
	if err := json.Unmarshal(doc.Data, into); err != nil {
		return fmt.Errorf("%s is damaged: %w; restore or remove it", filepath.Join(string(folder), name+".json"), err)
	}
	return nil
}

func write[T document](folder state.Folder, name string, value T) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return folder.Write(name, data)
}
