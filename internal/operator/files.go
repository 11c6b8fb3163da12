package operator

import (
	"cmp"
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
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/kube/workspace"
	"github.com/portico-k8s/portico/internal/reconcile/background"
	"github.com/portico-k8s/portico/internal/reconcile/fence"
	"github.com/portico-k8s/portico/internal/reconcile/part"
	"github.com/portico-k8s/portico/internal/reconcile/status"
)

// Polling sees every way of saving a file, on every file system.
const pollInterval = 500 * time.Millisecond

// fileProcess is a process that runs from manifests on disk.
type fileProcess struct {
	*process

	workspace *workspace.Workspace
	follower  *workspace.Follower
	state     stateLoader
	hadWork   bool
	// logged are the sentences about files that the log has, and that still hold.
	logged map[string]bool
	// failed takes the first error of the state folder, which ends the process.
	failed chan error
}

// RunFiles follows manifests on disk until ctx ends.
func RunFiles(ctx context.Context, options Options, space *workspace.Workspace, stdin io.Reader) (err error) {
	if !options.runs(dnsPart) && !options.runs(routerPart) {
		return fmt.Errorf("only the parts %s and %s run from files; add one to --parts, or leave out -f", dnsPart, routerPart)
	}
	f := &fileProcess{workspace: space, follower: space.Follow(stdin), failed: make(chan error, 1)}
	if !f.awaitFiles(ctx) {
		return nil
	}
	objects := store.OfFiles(f.follower.Files(), options.Namespace)
	// This keeps the objects that a broken file may later hide, whether or not a part reads them.
	defer objects.Subscribe(config.Targets, config.Routers, config.Secrets).Close()
	if err := workspace.StateErrorIn(objects.Reload(ctx, config.Targets, config.Routers)); err != nil {
		return err
	}
	if err := f.requireWork(ctx, objects, options); err != nil {
		return err
	}
	lock, err := space.Lock()
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }() // The lock ends with the process anyway.
	if err := errors.Join(f.saveHistory(), space.Identify()); err != nil {
		return err
	}
	if err := workspace.StateErrorIn(objects.Reload(ctx, config.Targets, config.Routers)); err != nil {
		return err
	}
	records, err := space.Records.List(ctx)
	if err != nil {
		return fmt.Errorf("reading the stored records: %w", err)
	}
	if slices.ContainsFunc(config.Load(ctx, objects).SortedTargets(), func(target *v1alpha1.DNSTarget) bool { return target.Spec.Builtin != nil }) {
		options.DNSOptional = false
	}
	if f.process, err = newProcess(options, objects, space.Records, space.Ledgers, space.Logins); err != nil {
		return err
	}
	f.server.Replace(records)
	f.Log.Info("Following files", "paths", strings.Join(space.Paths, ", "), "state", space.Dir)
	f.logFiles()
	env := part.Env{Store: objects, Log: f.Log, Resync: f.Resync, Status: &status.Writer{Save: f.saveStatus, Log: f.Log}}
	return f.run(ctx, f.poll, f.serveHTTP, untilDone(func(ctx context.Context) { f.runParts(ctx, env) }))
}

// awaitFiles gives an edit that was just made the time to settle. It reports whether ctx goes on.
func (f *fileProcess) awaitFiles(ctx context.Context) bool {
	f.follower.Poll()
	for began := time.Now(); len(f.follower.Waits()) > 0 && time.Since(began) < workspace.SettleTime; f.follower.Poll() {
		if !background.Sleep(ctx, pollInterval/5) {
			return false
		}
	}
	return true
}

// requireWork fails if the files have never had a DNSTarget or a Router to run. While one may yet come, stored records are served.
func (f *fileProcess) requireWork(ctx context.Context, objects *store.Store, options Options) error {
	if f.hadWork {
		return nil
	}
	err := f.workspace.RequireTargets(objects.Files())
	f.hadWork = err == nil || (options.runs(routerPart) && len(config.Load(ctx, objects).PackageRouters()) > 0)
	if f.hadWork || f.follower.Expects() {
		return nil
	}
	return err
}

// poll follows the manifests, and the approvals in the state folder.
func (f *fileProcess) poll(ctx context.Context) error {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	var last *fence.Epoch
	for began := time.Now(); ; {
		select {
		case <-ctx.Done():
			return nil
		case err := <-f.failed:
			return err
		case <-ticker.C:
		}
		epoch := f.store.Pauses().Epoch()
		if err := f.follow(ctx); err != nil {
			return err
		}
		if epoch != last {
			last, began = epoch, time.Now()
		}
		// After a pause, writes wait for an edit that was made meanwhile. A file that does not settle stops only removals.
		if len(f.follower.Waits()) == 0 || time.Since(began) > workspace.SettleTime {
			epoch.MarkRead()
		}
	}
}

// follow hands the store what has settled.
func (f *fileProcess) follow(ctx context.Context) error {
	changed := f.follower.Poll()
	// The history goes first, so that nothing is published from a file whose emptying a restart would miss.
	if err := f.saveHistory(); err != nil {
		return err
	}
	if changed {
		f.store.SetFiles(ctx, f.follower.Files())
		f.state.forget()
		f.logFiles()
	}
	return cmp.Or(f.reloadState(ctx), f.requireWork(ctx, f.store, f.Options))
}

func (f *fileProcess) saveHistory() error {
	if err := f.follower.Save(); err != nil {
		return fmt.Errorf("noting what the files hold: %w", err)
	}
	return nil
}

func (f *fileProcess) reloadState(ctx context.Context) error {
	return f.state.reload(ctx, f.workspace, f.store)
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

// logFiles tells once of each file that is broken, changing or empty.
func (f *fileProcess) logFiles() {
	var status store.Status
	f.store.Read(func(view store.View) { status = view.Combined(view.Loaded()...) })
	before := f.logged
	f.logged = map[string]bool{}
	isNew := func(sentence string) bool {
		repeated := before[sentence] || f.logged[sentence]
		f.logged[sentence] = true
		return !repeated
	}
	for _, wait := range f.follower.Waits() {
		if isNew(wait) {
			f.Log.Info("Nothing is removed until this file has settled", "file", wait)
		}
	}
	for _, note := range status.EmptyFiles.Notes() {
		if isNew(note) {
			f.Log.Info("A file has no objects", "file", note)
		}
	}
	if status.Knowledge != store.Incomplete {
		return
	}
	for cause := range strings.SplitSeq(status.Err.Error(), "\n") {
		if isNew(cause) {
			f.Log.Error(errors.New(cause), "Nothing is removed until this is mended")
		}
	}
}
