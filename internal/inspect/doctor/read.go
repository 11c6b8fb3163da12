package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/connect"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	policyplan "github.com/portico-k8s/portico/internal/policy/plan"
	policyread "github.com/portico-k8s/portico/internal/policy/read"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/kinds"
)

// parallelCalls is for the requests that cannot be lists.
const parallelCalls = 8

// Read never fails: what it cannot read is unknown in the Snapshot, with the cause.
func Read(ctx context.Context, from Source, now time.Time) *Snapshot {
	s := &Snapshot{
		now: now, fromFiles: from.FromFiles, offline: from.Offline,
		files: map[object.Ref]string{}, ignores: map[object.Ref]string{}, lists: map[object.Kind]listing[source.Inspected]{},
	}
	for kind, query := range queries() {
		s.readKind(ctx, from, kind, query)
	}
	s.takePreviews(from)
	s.readSecrets(ctx, from)
	s.readSettings(ctx, from)
	s.readAudit(ctx, s.readable(from), from.Policies)
	s.readCorefiles(ctx, from)
	s.readNetwork(ctx, from)
	if s.fromFiles {
		s.noteFiles(from.Store.Files().Set)
	} else {
		s.readOperators(ctx, from)
	}
	s.noteConfinement(from)
	s.unfollowed = s.findUnfollowed()
	s.model = s.build()
	return s
}

// queries returns one for each kind that the topology, a check or the table of source kinds reads.
func queries() map[object.Kind]*store.Query[source.Inspected] {
	all, needed := map[object.Kind]*store.Query[source.Inspected]{}, slices.Clone(topology.Reads)
	for _, one := range checks {
		needed = append(needed, one.reads...)
	}
	for _, kind := range kinds.All {
		needed = append(needed, kind.Reads...)
	}
	for _, kind := range needed {
		all[kind.Name] = source.WholeQuery(kind)
	}
	for _, kind := range topology.WorkloadKinds {
		all[kind.Name] = topology.WorkloadQuery(kind, IgnoreAnnotation)
	}
	for _, kind := range kinds.All {
		if kind.Inspect != nil {
			all[kind.Name()] = kind.Inspect
		}
	}
	return all
}

func (s *Snapshot) readKind(ctx context.Context, from Source, kind object.Kind, query *store.Query[source.Inspected]) {
	s.lists[kind] = list(ctx, from.Store, query, from.Fallback)
	for _, one := range s.lists[kind].items {
		s.noteIgnores(kind, one.Full)
	}
}

// list makes do with the fallback namespace, if there is one and the user may not list them all.
func list[T any](ctx context.Context, objects *store.Store, query *store.Query[T], fallback string) listing[T] {
	items, status := store.List(ctx, objects, query)
	if fallback != "" && apierrors.IsForbidden(status.Err) {
		narrowed := *query
		narrowed.Namespace = fallback
		// For a kind that has no namespace this fails too.
		if items, within := store.List(ctx, objects, &narrowed); within.Err == nil {
			return listing[T]{items: items, err: status.Err, within: fallback}
		}
	}
	return listing[T]{items: items, err: status.Err}
}

func (s *Snapshot) noteIgnores(kind object.Kind, item metav1.Object) {
	if codes := item.GetAnnotations()[IgnoreAnnotation]; codes != "" {
		s.ignores[object.RefOf(kind, item)] = codes
	}
}

// takePreviews counts the DNSTargets as unknown if there are some, and they could not be previewed.
func (s *Snapshot) takePreviews(from Source) {
	targets := s.lists[object.DNSTarget]
	if targets.err == nil && len(targets.items) > 0 {
		targets.err = from.PreviewsErr
	}
	s.previews, s.lists[object.DNSTarget] = from.Previews, targets
}

func (s *Snapshot) readAudit(ctx context.Context, objects *store.Store, extra []v1alpha1.ExposurePolicy) {
	byName := map[string]*v1alpha1.ExposurePolicy{}
	for _, stored := range listed[*v1alpha1.ExposurePolicy](s, object.ExposurePolicy) {
		byName[stored.Name] = stored
	}
	for i := range extra {
		byName[extra[i].Name] = &extra[i]
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if policy, err := policyplan.Parse(byName[name]); err != nil {
			s.audited.err = errors.Join(s.audited.err, fmt.Errorf("the ExposurePolicy %s: %w", name, err))
		} else {
			s.audited.items = append(s.audited.items, policy)
		}
	}
	s.stored = policyread.List(ctx, objects, s.noteIgnores, s.audited.items...)
}

func (s *Snapshot) build() *topology.Model {
	input := topology.Input{FromFiles: s.fromFiles, Objects: s.objects(), Unseen: s.Unseen, ConfigMap: s.configMap, Leaf: s.leaf}
	input.MayLack, input.Partial, input.Unfollowed = s.mayLack, s.isPartial, s.unfollowed
	input.Doubted = func(ref object.Ref) bool { return s.read.doubted[ref] }
	for _, node := range s.network.announcers.Nodes {
		input.ProviderID = cmp.Or(input.ProviderID, node.ProviderID)
	}
	input.Implied = func(namespace object.Ref) bool {
		_, written := s.files[namespace]
		return s.fromFiles && !written
	}
	for _, preview := range s.previews {
		target := topology.Target{
			Ref: object.RefOf(object.DNSTarget, preview.Target), DryRun: preview.Target.Spec.DryRun, Builtin: preview.Target.Spec.Builtin != nil,
			Zone:  connect.ZoneOf(&preview.Target.Spec),
			Lines: preview.Lines, Others: preview.Others, Unserved: preview.Unserved, Unreadable: preview.Unreadable, Failure: preview.Failure,
		}
		if s.offline && target.Failure == nil {
			target.Failure = topology.ErrOffline
		}
		for _, domain := range preview.Target.Spec.Domains {
			name, _ := dnsname.Parse(domain) // An invalid one is the preview's Failure.
			target.Domains = append(target.Domains, name)
		}
		input.Targets = append(input.Targets, target)
	}
	return topology.Build(input)
}

func inParallel[T any](items []T, do func(T)) {
	var workers sync.WaitGroup
	for share := range slices.Chunk(items, len(items)/parallelCalls+1) {
		workers.Go(func() {
			for _, item := range share {
				do(item)
			}
		})
	}
	workers.Wait()
}
