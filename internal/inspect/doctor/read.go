package doctor

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	policyplan "github.com/portico-k8s/portico/internal/policy/plan"
	policyread "github.com/portico-k8s/portico/internal/policy/read"
)

// parallelCalls is for the requests that cannot be lists.
const parallelCalls = 8

// Read never fails: what it cannot read is unknown in the Snapshot, with the cause.
func Read(ctx context.Context, from Source, now time.Time) *Snapshot {
	s := &Snapshot{now: now, fromFiles: from.Files != nil, files: map[object.Ref]string{}, ignores: map[object.Ref]string{}}
	reader := ignoreNoter{from.Reader, s}
	s.services = listOrWithin[*corev1.Service](ctx, reader, &corev1.ServiceList{}, from.Fallback)
	s.ingresses = listOrWithin[*networkingv1.Ingress](ctx, reader, &networkingv1.IngressList{}, from.Fallback)
	s.classes = list[*networkingv1.IngressClass](ctx, reader, &networkingv1.IngressClassList{})
	s.controllers = list[*v1alpha1.IngressController](ctx, reader, &v1alpha1.IngressControllerList{})
	s.routers = list[*v1alpha1.Router](ctx, reader, &v1alpha1.RouterList{})
	s.policies = list[*v1alpha1.ExposurePolicy](ctx, reader, &v1alpha1.ExposurePolicyList{})
	s.slices = listOrWithin[*discoveryv1.EndpointSlice](ctx, reader, &discoveryv1.EndpointSliceList{}, from.Fallback)
	s.readForeign(ctx, from)
	s.readNamespaces(ctx, reader)
	s.readSecrets(ctx, reader, from.Host)
	s.readAudit(ctx, from.Store, from.Policies)
	s.readNames(ctx, reader, from)
	s.readCorefiles(ctx, reader, from)
	s.model = s.build()
	switch {
	case s.fromFiles:
		s.noteFiles(from.Files)
	case from.Host == "":
		s.operators = readOperators(ctx, reader, from)
	default:
		s.operators = findOperators(ctx, reader, "")
	}
	return s
}

// list reads in pages. A kind whose CRD is not installed is known and empty.
func list[T client.Object](ctx context.Context, reader client.Reader, empty client.ObjectList, options ...client.ListOption) (all listing[T]) {
	err := kube.EachListed(ctx, reader, empty, func(item runtime.Object) {
		item.(T).SetManagedFields(nil)
		all.items = append(all.items, item.(T))
	}, options...)
	if !meta.IsNoMatchError(err) {
		all.err = err
	}
	return all
}

// listOrWithin makes do with one namespace if it may not list them all.
func listOrWithin[T client.Object](ctx context.Context, reader client.Reader, empty client.ObjectList, namespace string, options ...client.ListOption) listing[T] {
	all := list[T](ctx, reader, empty, options...)
	if namespace != "" && apierrors.IsForbidden(all.err) {
		if part := list[T](ctx, reader, empty, append(options, client.InNamespace(namespace))...); part.err == nil {
			all.items, all.within = part.items, namespace
		}
	}
	return all
}

// ignoreNoter notes the IgnoreAnnotation of all that is listed through it.
type ignoreNoter struct {
	client.Reader

	snapshot *Snapshot
}

func (n ignoreNoter) List(ctx context.Context, page client.ObjectList, options ...client.ListOption) error {
	return errors.Join(n.Reader.List(ctx, page, options...), meta.EachListItem(page, func(item runtime.Object) error {
		// Typed items come without their kind.
		n.snapshot.noteIgnores(object.Kind(reflect.TypeOf(item).Elem().Name()), item.(metav1.Object))
		return nil
	}))
}

func (s *Snapshot) noteIgnores(kind object.Kind, item metav1.Object) {
	if codes := item.GetAnnotations()[IgnoreAnnotation]; codes != "" {
		s.ignores[object.RefOf(kind, item)] = codes
	}
}

func (s *Snapshot) noteFiles(set *manifest.Set) {
	for _, written := range set.Objects {
		if written.File != "standard input" {
			s.files[object.Ref{Kind: object.Kind(written.GVK.Kind), Namespace: written.Namespace, Name: written.Name}] = written.File
		}
	}
}

func (t *tlsSecret) parse(secret *corev1.Secret) {
	chain, key := secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey]
	switch pair, err := tls.X509KeyPair(chain, key); {
	case len(chain) == 0 || len(key) == 0:
		t.flaw = "lacks tls.crt or tls.key"
	case err != nil: // Its words can quote the Secret.
		t.flaw = "holds no PEM certificate that goes with its tls.key"
	default:
		t.leaf = pair.Leaf
	}
}

func (s *Snapshot) readAudit(ctx context.Context, objects *store.Store, extra []v1alpha1.ExposurePolicy) {
	byName := map[string]*v1alpha1.ExposurePolicy{}
	for _, source := range s.policies.items {
		byName[source.Name] = source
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

func (s *Snapshot) readNames(ctx context.Context, reader ignoreNoter, from Source) {
	if targets := list[*v1alpha1.DNSTarget](ctx, reader, &v1alpha1.DNSTargetList{}); targets.err != nil || len(targets.items) > 0 {
		s.previews = listing[Preview]{items: from.Previews, err: targets.err}
		if targets.err == nil {
			s.previews.err = from.PreviewsErr
		}
	}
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
