// Package controller rolls a ClusterDNS out.
package controller

import (
	"context"

	"github.com/portico-k8s/portico/internal/operator/part"
)

// +kubebuilder:rbac:groups=portico.dev,resources=clusterdnses,verbs=get;list;watch

// Run is the clusterdns part.
func Run(ctx context.Context, _ part.Env) error {
	<-ctx.Done()
	return nil
}
