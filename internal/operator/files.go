package operator

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/publish"
	"github.com/portico-k8s/portico/internal/kube/catalog"
	"github.com/portico-k8s/portico/internal/kube/inventory"
	"github.com/portico-k8s/portico/internal/kube/inventory/files"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/workspace"
	"github.com/portico-k8s/portico/internal/reconcile/part"
)

// Polling sees every way of saving a file, on every file system.
const pollInterval = 500 * time.Millisecond

// RunFiles follows manifests on disk until ctx ends.
func RunFiles(ctx context.Context, options Options, space *workspace.Workspace, stdin io.Reader) error {
	if !slices.Contains(options.Parts, dnsPart) && !slices.Contains(options.Parts, routerPart) {
		return fmt.Errorf("only the parts %s and %s run from files; add one to --parts, or leave out -f", dnsPart, routerPart)
	}
	r := &fileRunner{
		space: space, journal: journal{options.Log}, inventory: inventory.New(),
		reported: make(chan struct{}, 1), logged: map[string][]metav1.Condition{},
	}
	if slices.Contains(space.Paths, "-") {
		var err error
		if r.stdin, err = io.ReadAll(io.LimitReader(stdin, manifest.MaxFileSize+1)); err != nil {
			return fmt.Errorf("reading standard input: %w", err)
		}
	}
	r.fingerprint = manifest.Fingerprint(space.Paths)
	r.contents, r.set = space.Load(bytes.NewReader(r.stdin))
	if len(r.contents.Catalog.PackageRouters()) == 0 || !slices.Contains(options.Parts, routerPart) {
		if err := r.contents.RequireTargets(space.Paths); err != nil {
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
	if slices.ContainsFunc(r.contents.Catalog.SortedTargets(), func(target *v1alpha1.DNSTarget) bool { return target.Spec.Builtin != nil }) {
		options.DNSOptional = false
	}
	if r.process, err = newProcess(options, space.Records, space.Logins); err != nil {
		return err
	}
	r.server.Replace(records)
	r.fleet = r.newFleet(r.inventory, r)
	defer r.fleet.Close()
	if r.routers, err = newFileRouters(r); err != nil {
		return err
	}
	defer r.routers.fleet.Close()
	options.Log.Info("Following files", "paths", strings.Join(space.Paths, ", "), "state", space.Dir)
	return r.run(ctx, r.follow, r.serveHTTP)
}

// fileRunner does for files what the reconcilers do for a cluster.
type fileRunner struct {
	*process
	journal

	space     *workspace.Workspace
	stdin     []byte
	inventory *inventory.Inventory
	fleet     *publish.Fleet
	reported  chan struct{}
	routers   *fileRouters

	fingerprint string
	contents    *files.Contents
	set         manifest.Set
	// logged holds the conditions as this process last told of them. The saved ones may be from an earlier run.
	logged map[string][]metav1.Condition
}

func (r *fileRunner) Reported(string) {
	select {
	case r.reported <- struct{}{}:
	default:
	}
}

func (r *fileRunner) follow(ctx context.Context) error {
	r.fill(ctx)
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	var settling string
	for {
		if err := r.reconcile(ctx); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-r.reported:
		case <-ticker.C:
			// Files are read once they have stopped changing, so that a save or a checkout is seen whole.
			fingerprint := manifest.Fingerprint(r.space.Paths)
			if fingerprint != r.fingerprint && fingerprint == settling {
				r.reload(ctx, fingerprint)
			}
			settling = fingerprint
		}
	}
}

func (r *fileRunner) reload(ctx context.Context, fingerprint string) {
	earlier := r.contents
	r.fingerprint = fingerprint
	r.contents, r.set = r.space.Load(bytes.NewReader(r.stdin))
	r.contents.Retain(earlier)
	for name, target := range earlier.Catalog.Targets {
		if reflect.DeepEqual(r.contents.Catalog.Targets[name], target) {
			continue
		}
		// An edited target must not see the new objects with its old selection, even for a moment.
		r.fleet.Remove(name)
		if r.contents.Catalog.Targets[name] != nil {
			continue
		}
		r.Log.Info("DNSTarget is no longer in the files; its records stay", "name", name)
		if target.Spec.Builtin != nil {
			if err := r.shared.Builtin.Forget(ctx, name); err != nil {
				r.Log.Error(err, "Its empty zones are still answered", "name", name)
			}
		}
	}
	r.routers.dropEdited(earlier.Catalog, r.contents.Catalog)
	r.fill(ctx)
}

func (r *fileRunner) fill(ctx context.Context) {
	for _, err := range r.contents.Errors {
		r.Log.Error(err, "Nothing is removed until this is mended")
	}
	r.offerTransfers(r.contents.Catalog)
	r.contents.Fill(r.inventory)
	r.routers.fill(ctx, r.set, r.contents.Catalog)
	r.set = manifest.Set{}
}

// reconcile gives every DNSTarget and Router its approval, and saves its status.
func (r *fileRunner) reconcile(ctx context.Context) error {
	objects, err := r.space.Recall(r.contents.Catalog)
	if err != nil {
		return err
	}
	failures := []error{r.routers.reconcile(objects)}
	for _, target := range objects.SortedTargets() {
		if slices.Contains(r.Parts, dnsPart) {
			failures = append(failures, r.reconcileTarget(ctx, target, objects))
		}
	}
	return errors.Join(failures...)
}

func (r *fileRunner) reconcileTarget(ctx context.Context, target *v1alpha1.DNSTarget, objects *catalog.Catalog) error {
	r.fleet.Ensure(target, objects)
	report := r.fleet.Report(target.Name)
	if report == nil {
		return nil
	}
	updated, changed := report.Applied(target)
	if changed {
		if err := r.space.SaveStatus(target.Name, updated.Status); err != nil {
			return fmt.Errorf("saving the status of %s: %w", target.Name, err)
		}
	}
	part.LogTransitions(r.Log, "DNSTarget", target.Name, r.logged[target.Name], updated.Status.Conditions)
	r.logged[target.Name] = updated.Status.Conditions
	r.hint(ctx, updated)
	return nil
}
