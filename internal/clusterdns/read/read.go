// Package read reads what a decision about CoreDNS needs, from a cluster or from files.
package read

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/clusterdns/plan"
)

// List returns every ClusterDNS. A cluster without the CRD has none.
func List(ctx context.Context, reader client.Reader) ([]v1alpha1.ClusterDNS, error) {
	var list v1alpha1.ClusterDNSList
	if err := reader.List(ctx, &list); client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("listing ClusterDNS objects: %w", err)
	}
	return list.Items, nil
}

// Observed gathers what plan.Decide needs for one of all. It returns all of that or an error.
func Observed(ctx context.Context, reader client.Reader, object *v1alpha1.ClusterDNS, all []v1alpha1.ClusterDNS) (*plan.Observed, error) {
	observed := &plan.Observed{Object: object, All: all, Now: time.Now()}
	namespace, name := object.Spec.ConfigMap.Namespace, object.Spec.ConfigMap.Name
	var err error
	if observed.Record, err = get[corev1.ConfigMap](ctx, reader, "ConfigMap", namespace, plan.RecordName(name)); err != nil {
		return nil, err
	}
	if observed.CoreDNS, err = installation(ctx, reader, namespace, name); err != nil {
		return nil, err
	}
	if observed.Canary, err = get[corev1.Pod](ctx, reader, "Pod", namespace, plan.CanaryName(name)); err != nil {
		return nil, err
	}
	observed.NodeLocal = nodeLocal(ctx, reader)
	return observed, nil
}

// Subjects reads the ConfigMaps at those places, and those that the owners name.
func Subjects(ctx context.Context, reader client.Reader, places []client.ObjectKey, owners []*v1alpha1.ClusterDNS) []*plan.Subject {
	var subjects []*plan.Subject
	at := func(place client.ObjectKey) *plan.Subject {
		if i := slices.IndexFunc(subjects, func(s *plan.Subject) bool { return s.Place == place }); i >= 0 {
			return subjects[i]
		}
		s := &plan.Subject{Place: place}
		s.Installation, s.Err = installation(ctx, reader, place.Namespace, place.Name)
		subjects = append(subjects, s)
		return s
	}
	for _, place := range places {
		at(place)
	}
	for _, owner := range owners {
		s := at(client.ObjectKey{Namespace: owner.Spec.ConfigMap.Namespace, Name: owner.Spec.ConfigMap.Name})
		if s.Owners = append(s.Owners, owner); len(s.Owners) == 1 {
			s.NodeLocal = nodeLocal(ctx, reader)
		}
	}
	return subjects
}
