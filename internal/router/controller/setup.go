package controller

import (
	"context"
	"reflect"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/config"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/ownership/kpc"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
	"github.com/portico-k8s/portico/internal/router/bgp"
	"github.com/portico-k8s/portico/internal/router/item"
	"github.com/portico-k8s/portico/internal/source/ingress/mirroring"
)

// setup is a Router with its Secrets, compiled.
type setup struct {
	router   *v1alpha1.Router
	endpoint remote.Endpoint
	selector *mirroring.Selector
	peering  *bgp.Peering
	password string
	// local are the installations of all Routers in the cluster.
	local []string
	// unusable is why the firewall cannot be called.
	unusable error
	// packages are those that the spec asks for, each with what is wrong with its section, if anything.
	packages map[item.Package]error
}

func newSetup(firewall *v1alpha1.Router, objects *config.Snapshot) *setup {
	s := &setup{router: firewall, packages: map[item.Package]error{}}
	s.endpoint, s.unusable = objects.Endpoint(firewall)
	for _, router := range objects.Routers {
		s.local = append(s.local, ownership.Installation(router.UID))
	}
	slices.Sort(s.local)
	var err error
	if firewall.Spec.HAProxy != nil {
		s.selector, err = mirroring.NewSelector(firewall)
		s.packages[item.HAProxy] = invalidSpec(err)
	}
	if spec := firewall.Spec.BGP; spec != nil {
		err = nil
		if spec.PasswordSecretRef != nil && !s.teardown() {
			s.password, err = objects.Credential(*spec.PasswordSecretRef, "password")
		}
		if err == nil {
			s.peering, err = bgp.Compile(spec, s.password)
			err = invalidSpec(err)
		}
		s.packages[item.FRR] = err
	}
	return s
}

func invalidSpec(err error) error {
	if err == nil {
		return nil
	}
	return &fault.Error{Reason: fault.InvalidSpec, Err: err}
}

// teardown reports whether the Router is being deleted. One that leaves its items is not synced at all.
func (s *setup) teardown() bool { return s.router.DeletionTimestamp != nil }

// sameSpec reports whether both ask the same of the same firewall.
func (s *setup) sameSpec(other *setup) bool {
	return reflect.DeepEqual(s.router.Spec, other.router.Spec) && s.router.Generation == other.router.Generation &&
		reflect.DeepEqual(s.endpoint, other.endpoint) && s.password == other.password &&
		reflect.DeepEqual(s.unusable, other.unusable) && reflect.DeepEqual(s.packages, other.packages) && s.teardown() == other.teardown()
}

func (s *setup) equal(other *setup) bool {
	return s.sameSpec(other) && slices.Equal(s.router.Finalizers, other.router.Finalizers) && slices.Equal(s.local, other.local) &&
		s.router.Annotations[v1alpha1.ApproveAnnotation] == other.router.Annotations[v1alpha1.ApproveAnnotation]
}

// readKPC returns what kpc's store lists, if that can be read, and why the adoption waits, if it does.
func (s *setup) readKPC(ctx context.Context, reader client.Reader) (listed map[item.Key]object.Ref, waiting error) {
	adopt := s.router.Spec.Adopt
	if adopt == nil || adopt.KPC == nil || s.teardown() {
		return nil, nil
	}
	found, err := kpc.Read(ctx, reader, *adopt.KPC)
	if err != nil {
		return nil, err
	}
	listed = map[item.Key]object.Ref{}
	add := func(resources map[string]kpc.Resource, kind item.Kind, holder object.Kind) {
		for name, resource := range resources {
			listed[item.Key{Kind: kind, Name: name}] = object.Ref{Kind: holder, Namespace: resource.Namespace, Name: resource.Name}
		}
	}
	add(found.Store.DeclaredBackends, item.Backend, object.ConfigMap)
	add(found.Store.DeclaredFrontends, item.Frontend, object.ConfigMap)
	add(found.Store.IngressFrontends, item.Frontend, object.Ingress)
	add(found.Store.FRRNeighbors, item.Neighbor, object.Node)
	return listed, found.Running
}
