package doctor

import (
	"context"
	"crypto/x509"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	corednsplan "github.com/portico-k8s/portico/internal/clusterdns/plan"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	policyplan "github.com/portico-k8s/portico/internal/policy/plan"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// Source is where a Snapshot comes from.
type Source struct {
	Store  *store.Store
	Reader client.Reader
	// Files is what Reader reads, or nil for a cluster.
	Files *manifest.Set
	// Review asks the cluster whether someone may do something. Files need none.
	Review func(context.Context, *authorizationv1.SubjectAccessReview) error
	// Policies are audited besides the stored ones, and in place of those with their names.
	Policies []v1alpha1.ExposurePolicy
	// Previews has one for each DNSTarget, unless PreviewsErr says why not.
	Previews    []Preview
	PreviewsErr error
	// Fallback is the namespace in which a kind is listed if that is forbidden for the whole cluster.
	Fallback string
	// Host, when set, leaves out what has no bearing on this one name: others' certificates, and the operator's rights.
	Host string
}

// Preview is a DNSTarget with the contents of its publish.Preview.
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
	files     map[object.Ref]string
	// ignores holds each object's IgnoreAnnotation.
	ignores map[object.Ref]string

	services    listing[*corev1.Service]
	slices      listing[*discoveryv1.EndpointSlice]
	ingresses   listing[*networkingv1.Ingress]
	classes     listing[*networkingv1.IngressClass]
	controllers listing[*v1alpha1.IngressController]
	routers     listing[*v1alpha1.Router]
	policies    listing[*v1alpha1.ExposurePolicy]
	previews    listing[Preview]
	operators   listing[operator]
	audited     listing[*policyplan.Policy]
	namespaces  listing[*corev1.Namespace]
	stored      policyplan.Snapshot

	clusterDNSes listing[*v1alpha1.ClusterDNS]
	corefiles    []*corednsplan.Subject

	foreign map[object.Kind]listing[*topology.Foreign]
	secrets map[object.Ref]*tlsSecret
	model   *topology.Model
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

// tlsSecret is what is kept of a Secret: never its key.
type tlsSecret struct {
	// err is why it could not be read.
	err error
	// flaw is why there is no leaf, if it could.
	flaw string
	leaf *x509.Certificate
}

func (s *Snapshot) fileOf(ref object.Ref) string {
	file, found := s.files[ref]
	if !found && ref.Namespace == metav1.NamespaceDefault {
		return s.files[object.Ref{Kind: ref.Kind, Name: ref.Name}]
	}
	return file
}
