package operator

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/config"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/kube/workspace"
	"github.com/portico-k8s/portico/internal/reconcile/part"
	"github.com/portico-k8s/portico/internal/reconcile/status"
)

// Polling sees every way of saving a file, on every file system.
const pollInterval = 500 * time.Millisecond

// fileProcess is a process that runs from manifests on disk.
type fileProcess struct {
	*process

	workspace   *workspace.Workspace
	stdin       []byte
	fingerprint string
	// failed takes the first error of the state folder, which ends the process.
	failed chan error
}

// RunFiles follows manifests on disk until ctx ends.
func RunFiles(ctx context.Context, options Options, space *workspace.Workspace, stdin io.Reader) (err error) {
	if !options.runs(dnsPart) && !options.runs(routerPart) {
		return fmt.Errorf("only the parts %s and %s run from files; add one to --parts, or leave out -f", dnsPart, routerPart)
	}
	f := &fileProcess{workspace: space, fingerprint: manifest.Fingerprint(space.Paths), failed: make(chan error, 1)}
	if slices.Contains(space.Paths, "-") {
		if f.stdin, err = io.ReadAll(io.LimitReader(stdin, manifest.MaxFileSize+1)); err != nil {
			return fmt.Errorf("reading standard input: %w", err)
		}
	}
	objects := store.OfFiles(space.Load(bytes.NewReader(f.stdin)), options.Namespace)
	// This keeps the objects that a broken file may later hide, whether or not a part reads them.
	defer objects.Subscribe(config.Targets, config.Routers, config.Secrets).Close()
	if err := workspace.StateErrorIn(objects.Reload(ctx, config.Targets, config.Routers)); err != nil {
		return err
	}
	own := config.Load(ctx, objects)
	if len(own.PackageRouters()) == 0 || !options.runs(routerPart) {
		if err := space.RequireTargets(objects.Files()); err != nil {
			return err
		}
	}
	lock, err := space.Lock()
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }() // The lock ends with the process anyway.
	records, err := space.Records.List(ctx)
	if err != nil {
		return fmt.Errorf("reading the stored records: %w", err)
	}
	if slices.ContainsFunc(own.SortedTargets(), func(target *v1alpha1.DNSTarget) bool { return target.Spec.Builtin != nil }) {
		options.DNSOptional = false
	}
	if f.process, err = newProcess(options, objects, space.Records, space.Logins); err != nil {
		return err
	}
	f.server.Replace(records)
	f.Log.Info("Following files", "paths", strings.Join(space.Paths, ", "), "state", space.Dir)
	f.logErrors()
	env := part.Env{Store: objects, Log: f.Log, Resync: f.Resync, Status: &status.Writer{Save: f.saveStatus, Log: f.Log}}
	return f.run(ctx, f.poll, f.serveHTTP, untilDone(func(ctx context.Context) { f.runParts(ctx, env) }))
}

// poll follows the manifests, and the approvals in the state folder.
func (f *fileProcess) poll(ctx context.Context) error {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for previous := ""; ; {
		select {
		case <-ctx.Done():
			return nil
		case err := <-f.failed:
			return err
		case <-ticker.C:
		}
		epoch := f.store.Pauses().Epoch()
		// Files are read once they have stopped changing, so that a save or a checkout is seen whole.
		fingerprint := manifest.Fingerprint(f.workspace.Paths)
		if fingerprint != f.fingerprint && fingerprint == previous {
			f.fingerprint = fingerprint
			f.store.SetFiles(ctx, f.workspace.Load(bytes.NewReader(f.stdin)))
			f.logErrors()
		}
		previous = fingerprint
		if err := f.reloadState(ctx); err != nil {
			return err
		}
		if fingerprint == f.fingerprint { // The store has what is on disk.
			epoch.MarkRead()
		}
	}
}

func (f *fileProcess) reloadState(ctx context.Context) error {
	return workspace.StateErrorIn(f.store.Reload(ctx, config.Targets, config.Routers))
}

func (f *fileProcess) saveStatus(ctx context.Context, subject client.Object) error {
	err := f.workspace.SaveStatus(subject)
	if err == nil {
		return f.reloadState(ctx)
	}
	select {
	case f.failed <- fmt.Errorf("saving the status of %s: %w", subject.GetName(), err):
	default:
	}
	return err
}

func (f *fileProcess) logErrors() {
	var status store.Status
	f.store.Read(func(view store.View) { status = view.Combined(config.Targets, config.Routers, config.Secrets) })
	if status.Knowledge == store.Incomplete {
		for cause := range strings.SplitSeq(status.Err.Error(), "\n") {
			f.Log.Error(errors.New(cause), "Nothing is removed until this is mended")
		}
	}
}
