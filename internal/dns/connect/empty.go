package connect

import (
	"context"
	"slices"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
)

// EmptyBackends is an Operator that dials nothing. Every backend holds no record, and can store what the ablest of its systems can.
type EmptyBackends struct{}

// ReadTarget implements Operator.
func (EmptyBackends) ReadTarget(_ context.Context, target *v1alpha1.DNSTarget, _ Place) (*Reading, error) {
	var reading Reading
	if descriptor, found := descriptorOf(&target.Spec); found {
		ablest := slices.MaxFunc(descriptor.Variants, func(a, b backend.Variant) int { return len(a.Capabilities.Types) - len(b.Capabilities.Types) })
		reading.Traits.Capabilities = ablest.Capabilities
	}
	return &reading, nil
}
