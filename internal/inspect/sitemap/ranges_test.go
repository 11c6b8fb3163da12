package sitemap

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing/platform"
	"github.com/portico-k8s/portico/internal/source"
)

func TestRangesThatLetEveryoneInAreNoLimit(t *testing.T) {
	for ranges, limited := range map[string]bool{"": false, "10.0.0.0/8": true, "0.0.0.0/0": false, "10.0.0.0/8,0.0.0.0/0": false} {
		service := &corev1.Service{Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, LoadBalancerSourceRanges: object.SplitList(ranges)}}
		balancer := &source.Balancer{Type: service.Spec.Type, Access: platform.Judge(v1alpha1.PlatformGCP, service, nil)}
		var entry Entry
		(&builder{drawn: map[object.Ref]bool{}}).enter(&entry, &source.EntryPoint{Balancers: []*source.Balancer{balancer}})
		if (len(entry.SourceRanges) > 0) != limited {
			t.Errorf("%q is shown as %q", ranges, entry.SourceRanges)
		}
	}
}
