// Package workspace is Portico without a cluster: manifests on disk, and a state folder in place of the API server.
package workspace

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/filecache"
	"github.com/portico-k8s/portico/internal/kube/gitops"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/kube/store"
)

const uidDocument = "uid"

// Workspace is some manifests and their state folder.
type Workspace struct {
	gitops.Options

	// Dir is the state folder. Nothing makes it until something is written.
	Dir string
	// Records holds the built-in server's documents, and Logins the records of logins at routers.
	Records state.Folder
	Logins  state.Store
	// Ledgers holds the marks of backends that store none.
	Ledgers state.Folder

	statuses, approvals             state.Folder
	routerStatuses, routerApprovals state.Folder
	installation                    state.Folder
}

// Open does no I/O. With no dir, the same paths get the same folder below the user's own state folder.
func Open(paths []string, dir string) (*Workspace, error) {
	logins, err := Logins(dir)
	if err != nil {
		return nil, err
	}
	if dir == "" {
		parent, err := userFolder()
		if err != nil {
			return nil, err
		}
		absolute := make([]string, len(paths))
		for i, path := range paths {
			if absolute[i], err = filepath.Abs(path); err != nil {
				return nil, err
			}
		}
		slices.Sort(absolute)
		sum := sha256.Sum256(fmt.Appendf(nil, "%q", absolute))
		dir = filepath.Join(parent, fmt.Sprintf("%s-%x", filepath.Base(absolute[0]), sum[:4]))
	}
	folder := func(name string) state.Folder { return state.Folder(filepath.Join(dir, name)) }
	return &Workspace{
		Options: gitops.Options{Paths: paths}, Dir: dir,
		Records: folder("records"), Ledgers: folder("ledger"), Logins: logins, statuses: folder("status"), approvals: folder("approvals"),
		routerStatuses: folder("router-status"), routerApprovals: folder("router-approvals"), installation: folder("installation"),
	}, nil
}

// userFolder holds the state folders of a user who names none.
func userFolder() (string, error) {
	dir := os.Getenv("XDG_STATE_HOME")
	if dir == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("finding a state folder: %w; give --state-dir", err)
		}
		dir = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(dir, "portico"), nil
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

// Identify gives the state folder a UID, once. It stands in for that of each DNSTarget and Router, which tells installations apart.
func (w *Workspace) Identify() error {
	var uid string
	if err := read(w.installation, uidDocument, &uid); err != nil || uid != "" {
		return err
	}
	return write(w.installation, uidDocument, string(uuid.NewUUID()))
}

// Load reads the manifests once, for a command. Each DNSTarget and Router gets its status and approval from the state folder.
// It waits for no file: one that `portico run` is waiting for is unknown, and the others count as they are.
func (w *Workspace) Load(stdin io.Reader) *store.Files {
	follower := w.Follow(stdin)
	follower.once = true
	follower.Poll()
	return follower.Files()
}

// RequireTargets fails if the files hold no DNSTarget, which most likely means a wrong path or a broken file.
func (w *Workspace) RequireTargets(files *store.Files) error {
	failures := slices.Clone(files.Errors)
	for _, written := range files.Objects {
		switch written.GVK {
		case v1alpha1.GroupVersion.WithKind("DNSTarget"):
			err := written.Decode(&v1alpha1.DNSTarget{})
			if err == nil {
				return nil
			}
			failures = append(failures, err)
		case v1alpha1.GroupVersion.WithKind("Router"):
			failures = append(failures, written.Decode(&v1alpha1.Router{}))
		}
	}
	if err := manifest.Join(failures...); err != nil {
		return err
	}
	missing := fmt.Sprintf("there is no DNSTarget in %s; add one, or give its file with another -f", strings.Join(w.Paths, ", "))
	if len(files.Unlisted) > 0 {
		missing += fmt.Sprintf("\nno kustomization includes %s, so it is not read", files.Unlisted[0])
	}
	return errors.New(strings.Join(append([]string{missing}, files.EmptyFiles.Notes()...), "\n"))
}

// complete drops a deletionTimestamp, since a dump of a cluster is no order to remove records.
func (w *Workspace) complete(written client.Object) error {
	switch written := written.(type) {
	case *v1alpha1.DNSTarget:
		written.Status, written.DeletionTimestamp = v1alpha1.DNSTargetStatus{}, nil
		return recall(w, w.statuses, w.approvals, &written.ObjectMeta, &written.Status)
	case *v1alpha1.Router:
		written.Status, written.DeletionTimestamp = v1alpha1.RouterStatus{}, nil
		return recall(w, w.routerStatuses, w.routerApprovals, &written.ObjectMeta, &written.Status)
	}
	return nil
}

func recall[T document](w *Workspace, statuses, approvals state.Folder, meta *metav1.ObjectMeta, status *T) error {
	if err := read(w.installation, uidDocument, (*string)(&meta.UID)); err != nil {
		return err
	}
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

// StateVersion changes with the statuses, the approvals and the installation. It is empty if any of them cannot be read.
func (w *Workspace) StateVersion(cache *filecache.Cache) string {
	cache.NextPoll()
	digest := sha256.New()
	for _, folder := range []state.Folder{w.installation, w.statuses, w.approvals, w.routerStatuses, w.routerApprovals} {
		docs, err := folder.Versions(cache)
		if err != nil {
			return ""
		}
		for _, doc := range docs {
			digest.Write(fmt.Appendln(nil, folder, doc.Name, doc.Version))
		}
	}
	return string(digest.Sum(nil))
}

// SaveStatus stores the status of a DNSTarget or a Router.
func (w *Workspace) SaveStatus(subject client.Object) error {
	if router, is := subject.(*v1alpha1.Router); is {
		return write(w.routerStatuses, router.Name, router.Status)
	}
	return write(w.statuses, subject.GetName(), subject.(*v1alpha1.DNSTarget).Status)
}

// Approve leaves the id of a DNSTarget's or a Router's held set for the running process to find.
func (w *Workspace) Approve(subject client.Object, id string) error {
	if _, isRouter := subject.(*v1alpha1.Router); isRouter {
		return write(w.routerApprovals, subject.GetName(), id)
	}
	return write(w.approvals, subject.GetName(), id)
}

// StateError is a file of the state folder that cannot be read. Nothing may go on without it.
type StateError struct{ error }

// StateErrorIn returns the StateError in err's chain, or nil.
func StateErrorIn(err error) error {
	if found, is := errors.AsType[StateError](err); is {
		return found
	}
	return nil
}

type document interface {
	string | history | v1alpha1.DNSTargetStatus | v1alpha1.RouterStatus
}

func read[T document](folder state.Folder, name string, into *T) error {
	doc, err := folder.Get(name)
	if err != nil {
		return StateError{err}
	}
	if doc.Version == "" {
		return nil
	}
	if err := json.Unmarshal(doc.Data, into); err != nil {
		return StateError{fmt.Errorf("%s is damaged: %w; restore or remove it", filepath.Join(string(folder), name+".json"), err)}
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
