package claim

import (
	"cmp"
	"iter"
	"regexp"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
)

// unrestricted selects every object and every name.
var unrestricted = Selector{
	namespaces: labels.Everything(), labels: labels.Everything(), annotations: labels.Everything(), hosts: regexp.MustCompile(""),
	selection: source.Selection{Selection: v1alpha1.Selection{ClusterIPs: v1alpha1.ClusterIPsAll}, GatewayLabels: labels.Everything()},
}

// Requested returns what an object asks of a DNSTarget that restricts nothing, and that its dns-targets annotation names.
// It looks up no other object, so names and addresses that come from Gateways, Nodes or endpoints are left out.
func Requested(claimant source.Object) []Claim {
	return unrestrictedFor(claimant).Claims(claimant, noObjects{}).Claims
}

func unrestrictedFor(claimant source.Object) *Selector {
	meta, selector := claimant.Metadata(), unrestricted
	selector.kinds, selector.target = []object.Kind{meta.Ref.Kind}, cmp.Or(meta.Annotations.List("dns-targets")...)
	return &selector
}

type noObjects struct{}

func (noObjects) Get(object.Ref) source.Object              { return nil }
func (noObjects) Members(object.Ref) []source.Object        { return nil }
func (noObjects) Slices(object.Ref) []*source.EndpointSlice { return nil }
func (noObjects) All(object.Kind) iter.Seq[source.Object]   { return func(func(source.Object) bool) {} }
