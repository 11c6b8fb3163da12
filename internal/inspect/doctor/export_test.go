package doctor

import (
	"errors"
	"iter"
	"maps"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/source"
)

var errForbidden = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no role"))

// WithFewerRights returns what is read by a user who lacks any one kind, and by the user of each namespace.
func (s *Snapshot) WithFewerRights() iter.Seq2[string, *Snapshot] {
	users, namespaces := map[string]*Snapshot{}, map[string]bool{}
	for kind, list := range s.lists {
		if len(list.items) > 0 {
			users["without "+string(kind)] = s.edited(func(less *Snapshot) { less.hide(kind, "") })
		}
		for _, one := range list.items {
			namespaces[one.Full.GetNamespace()] = true
		}
	}
	delete(namespaces, "")
	for namespace := range namespaces {
		users["within "+namespace] = s.edited(func(less *Snapshot) {
			for kind := range s.lists {
				less.hide(kind, namespace)
			}
			less.network = network{
				nodesUnseen: errForbidden, configsUnseen: errForbidden, overruled: s.network.overruled,
				policies: only(s.network.policies, namespace, (*networkingv1.NetworkPolicy).GetNamespace),
				pods:     only(s.network.pods, namespace, ofWorkload), sets: only(s.network.sets, namespace, ofWorkload),
			}
			hideOthers(less.secrets, namespace, &tlsSecret{err: errForbidden})
			hideOthers(less.settings, namespace, &settings{err: errForbidden})
		})
	}
	return maps.All(users)
}

func (s *Snapshot) edited(edit func(*Snapshot)) *Snapshot {
	less := *s
	less.lists, less.secrets, less.settings = maps.Clone(s.lists), maps.Clone(s.secrets), maps.Clone(s.settings)
	edit(&less)
	less.model = less.build()
	return &less
}

// hide leaves the objects of one namespace, if it is given and the kind has namespaces.
func (s *Snapshot) hide(kind object.Kind, except string) {
	all := s.lists[kind].items
	left := listing[source.Inspected]{err: errForbidden}
	if except != "" && len(all) > 0 && all[0].Full.GetNamespace() != "" {
		left = only(s.lists[kind], except, func(one source.Inspected) string { return one.Full.GetNamespace() })
	}
	if s.lists[kind] = left; kind == object.DNSTarget {
		s.previews = nil
	}
}

func hideOthers[T any](read map[object.Ref]T, namespace string, forbidden T) {
	for ref := range read {
		if ref.Namespace != namespace {
			read[ref] = forbidden
		}
	}
}

func only[T any](all listing[T], namespace string, namespaceOf func(T) string) listing[T] {
	items := slices.DeleteFunc(slices.Clone(all.items), func(one T) bool { return namespaceOf(one) != namespace })
	return listing[T]{items: items, err: errForbidden, within: namespace}
}

func ofWorkload(one *routing.Workload) string { return one.Ref.Namespace }
