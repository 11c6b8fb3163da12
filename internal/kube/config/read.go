package config

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/store"
)

// The queries that a Snapshot is made of.
var (
	Targets = store.Whole[*v1alpha1.DNSTarget](store.Selection{Kind: store.DNSTargets, Retain: true})
	Routers = store.Whole[*v1alpha1.Router](store.Selection{Kind: store.Routers, Retain: true})
	Secrets = store.Reducing(store.Selection{
		Kind: store.Secrets, OperatorNamespace: true, Retain: true,
		FieldSelector: "type!=helm.sh/release.v1", // Those are large.
	}, func(full *corev1.Secret) secret { return secret{full.Name, string(full.UID), full.Data} })
)

type secret struct {
	name, uid string
	data      map[string][]byte
}

// From takes a snapshot. While a kind is unknown, it has the objects as they were last seen.
func From(view store.View) *Snapshot {
	c := &Snapshot{Targets: store.ByName(view, Targets), Routers: store.ByName(view, Routers), Namespace: view.Namespace()}
	if status := view.Status(Routers); status.Knowledge != store.Incomplete {
		c.routersErr = status.Err
	}
	secrets := map[string]map[string][]byte{}
	c.secretUIDs = map[string]string{}
	for one := range Secrets.All(view) {
		secrets[one.name], c.secretUIDs[one.name] = one.data, one.uid
	}
	unknown, fromFiles, namespace := view.Status(Secrets).Err, view.FromFiles(), view.Namespace()
	c.secrets, c.secretsErr = secrets, unknown
	c.Secret = func(name string) (map[string][]byte, error) {
		switch data, found := secrets[name]; {
		case found:
			return data, nil
		case unknown != nil:
			return nil, unknown
		case fromFiles:
			return nil, fmt.Errorf("the files have no Secret %s in the namespace %s, or without a namespace; add it", name, namespace)
		}
		return nil, missingSecret(name, namespace)
	}
	return c
}

// Load is From for a command. It gets a cluster's Secrets one by one, which takes no right to list them.
func Load(ctx context.Context, objects *store.Store) (c *Snapshot) {
	cluster := objects.Cluster()
	if cluster == nil {
		objects.Load(ctx, Secrets)
	}
	objects.Load(ctx, Targets, Routers)
	objects.Read(func(view store.View) { c = From(view) })
	if cluster == nil {
		return c
	}
	c.Secret = func(name string) (map[string][]byte, error) {
		var secret corev1.Secret
		switch err := objects.Reader().Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: name}, &secret); {
		case apierrors.IsNotFound(err):
			return nil, missingSecret(name, cluster.Namespace)
		case err != nil:
			return nil, fmt.Errorf("reading Secret %s/%s: %w", cluster.Namespace, name, err)
		}
		return secret.Data, nil
	}
	return c
}

func missingSecret(name, namespace string) error {
	return fmt.Errorf("there is no Secret %s in the operator's namespace, %s; create it there", name, namespace)
}
