package cli

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
	"github.com/portico-k8s/portico/internal/clusterdns/plan"
	"github.com/portico-k8s/portico/internal/clusterdns/read"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/store"
)

// checkManifests checks every Corefile among the objects, against the Deployment and Service that are there too.
func checkManifests(ctx context.Context, set manifest.Set, adjust func(*corefile.Context)) ([]corefileFinding, error) {
	subjects, err := readCorefiles(ctx, set)
	if err != nil {
		return nil, err
	}
	options := plan.CheckOptions{Files: true, Adjust: adjust}
	all, checkedAny := []corefileFinding{}, false
	for _, subject := range subjects {
		if subject.Err != nil {
			return nil, subject.Err
		}
		findings, checked := subject.Check(options)
		checkedAny = checkedAny || checked
		for _, f := range findings {
			if shown := (corefileFinding{f.Finding, f.Object.String(), f.Key}); !slices.Contains(all, shown) {
				all = append(all, shown)
			}
		}
	}
	if !checkedAny {
		return nil, errors.New("the manifests hold no ConfigMap with the key Corefile, no coredns-custom and no ClusterDNS with spec.corefile")
	}
	return all, nil
}

func readCorefiles(ctx context.Context, set manifest.Set) ([]*plan.Subject, error) {
	objects := store.OfFiles(store.NewFiles(set), "")
	configMaps, err := listAll[corev1.ConfigMap](ctx, objects, store.ConfigMaps)
	if err != nil {
		return nil, err
	}
	var places []client.ObjectKey
	for _, configMap := range configMaps {
		if _, has := configMap.Data[plan.CorefileKey]; has {
			places = append(places, client.ObjectKeyFromObject(&configMap))
		} else if configMap.Name == corefile.CustomConfigMap {
			places = append(places, client.ObjectKey{Namespace: configMap.Namespace, Name: plan.UsualName})
		}
	}
	owners, status := store.List(ctx, objects, store.Whole[*v1alpha1.ClusterDNS](store.Selection{Kind: store.ClusterDNSes}))
	if status.Err != nil {
		return nil, status.Err
	}
	return read.Subjects(ctx, objects.Reader(), places, owners), nil
}
