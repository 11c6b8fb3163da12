package doctor

import (
	"context"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	corednsplan "github.com/portico-k8s/portico/internal/clusterdns/plan"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	policyplan "github.com/portico-k8s/portico/internal/policy/plan"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/source"
)

// Source is where a Snapshot comes from.
type Source struct {
	Store *store.Store
	// FromFiles says that the objects need not be all that there is, nor be applied yet.
	FromFiles bool
	// Review asks the cluster whether someone may do something. Files need none.
	Review func(context.Context, *authorizationv1.SubjectAccessReview) error
	// Policies are audited besides the stored ones, and in place of those with their names.
	Policies []v1alpha1.ExposurePolicy
	// Previews has one for each DNSTarget, unless PreviewsErr says why not.
	Previews    []Preview
	PreviewsErr error
	// Offline says that no backend was asked: the Previews were made as if each were empty.
	Offline bool
	// Fallback is the namespace in which a kind is listed if that is forbidden for the whole cluster.
	Fallback string
	// Host, when set, leaves out what has no bearing on this one name: others' certificates, and the operator's rights.
	Host string
}

// Preview is a DNSTarget with the contents of its controller.Preview.
type Preview struct {
	Target     *v1alpha1.DNSTarget
	Failure    error
	Unreadable []string
	Problems   []reconcile.Problem
	Lines      []plan.Line
	Others     map[string]record.Sets
	Repair     string
	Unserved   []string
}

// Snapshot is all that the checks look at.
type Snapshot struct {
	now       time.Time
	fromFiles bool
	offline   bool
	// files holds the manifest of each object. It is empty for one from standard input.
	files map[object.Ref]string
	read  filesRead
	// ignores holds each object's IgnoreAnnotation.
	ignores map[object.Ref]string

	lists     map[object.Kind]listing[source.Inspected]
	previews  []Preview
	operators listing[operator]
	audited   listing[*policyplan.Policy]
	stored    policyplan.Snapshot
	corefiles []*corednsplan.Subject
	secrets   map[object.Ref]*tlsSecret
	settings  map[object.Ref]*settings
	network   network
	model     *topology.Model
	// unfollowed says, for an engine, what else may run it than the listed workloads.
	unfollowed map[v1alpha1.IngressEngine]error
	// confinement is nil unless the user may read only one namespace, or none.
	confinement *confinement
}

// listing is the objects of one kind. While err is set, one that is not among the items may exist all the same.
type listing[T any] struct {
	items []T
	err   error
	// within, when set, is a namespace whose objects are all there despite err.
	within string
}

func (l listing[T]) errIn(namespace string) error {
	if l.within != "" && l.within == namespace {
		return nil
	}
	return l.err
}

// listed returns the objects of a kind that a check, the topology or the table of source kinds reads.
func listed[T client.Object](s *Snapshot, kind object.Kind) []T {
	return source.FullObjects[T](s.lists[kind].items)
}

// Topology returns the model, which callers must not change.
func (s *Snapshot) Topology() *topology.Model { return s.model }

// FromFiles reports whether the objects came from files.
func (s *Snapshot) FromFiles() bool { return s.fromFiles }

// Policies names the ExposurePolicies that were audited.
func (s *Snapshot) Policies() (refs []object.Ref) {
	for _, policy := range s.audited.items {
		refs = append(refs, object.Ref{Kind: object.ExposurePolicy, Name: policy.Name})
	}
	return refs
}

// StoppedOperators names the operators' Deployments if none of them has an available replica.
func (s *Snapshot) StoppedOperators() (refs []object.Ref, unseen error) {
	for _, one := range s.operators.items {
		if one.available {
			return nil, nil
		}
		refs = append(refs, one.ref)
	}
	return refs, s.operators.err
}

// Unseen says why the objects of a kind in a namespace are not all known. The empty namespace stands for all.
func (s *Snapshot) Unseen(kind object.Kind, namespace string) error {
	return s.lists[kind].errIn(namespace)
}
