package doctor

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/router/haproxy"
	"github.com/portico-k8s/portico/internal/source"
)

// foreignKinds come with other projects' CRDs.
var foreignKinds = []object.Kind{
	object.Gateway, object.ListenerSet, object.HTTPRoute, object.GRPCRoute, object.TLSRoute, object.TCPRoute, object.UDPRoute, object.DNSEndpoint,
}

func (s *Snapshot) readForeign(ctx context.Context, from Source) {
	s.foreign = map[object.Kind]listing[*topology.Foreign]{}
	for _, kind := range foreignKinds {
		var texts listing[[]byte]
		if s.fromFiles {
			texts = foreignInFiles(from.Files, kind)
		} else {
			texts = foreignInCluster(ctx, from, kind)
		}
		all := listing[*topology.Foreign]{err: texts.err, within: texts.within}
		for _, text := range texts.items {
			if one, meta, err := topology.ParseForeign(kind, text); err != nil {
				all.err, all.within = errors.Join(all.err, err), ""
			} else {
				all.items = append(all.items, one)
				s.noteIgnores(kind, meta)
			}
		}
		s.foreign[kind] = all
	}
}

// foreignInFiles takes every version, where a cluster would convert them to one.
func foreignInFiles(set *manifest.Set, kind object.Kind) listing[[]byte] {
	texts := listing[[]byte]{err: errors.Join(set.Errors...)}
	for _, written := range set.Objects {
		if written.GVK.GroupKind() == (schema.GroupKind{Group: source.Kinds[kind].Kind.Resource.Group, Kind: string(kind)}) {
			texts.items = append(texts.items, written.JSON)
		}
	}
	return texts
}

func foreignInCluster(ctx context.Context, from Source, kind object.Kind) (texts listing[[]byte]) {
	info := source.Kinds[kind].Kind
	for _, version := range info.Versions {
		empty := &unstructured.UnstructuredList{}
		empty.SetGroupVersionKind(schema.GroupVersionKind{Group: info.Resource.Group, Version: version, Kind: string(kind) + "List"})
		all := listOrWithin[*unstructured.Unstructured](ctx, from.Reader, empty, from.Fallback)
		texts.err, texts.within = all.err, all.within
		for _, item := range all.items {
			text, err := item.MarshalJSON()
			texts.items, texts.err = append(texts.items, text), errors.Join(texts.err, err)
		}
		if len(texts.items) > 0 || texts.err != nil {
			break
		}
	}
	return texts
}

// readSecrets gets those that Ingresses, Gateways and IngressControllers name, one by one, so that no other Secret is ever read.
func (s *Snapshot) readSecrets(ctx context.Context, reader client.Reader, host string) {
	s.secrets = map[object.Ref]*tlsSecret{}
	want := func(secret object.Ref) {
		if secret.Name != "" {
			s.secrets[secret] = &tlsSecret{}
		}
	}
	for _, ingress := range s.ingresses.items {
		if host == "" || mayServe(ingress, host) {
			for _, entry := range ingress.Spec.TLS {
				want(secretRef(ingress.Namespace, entry.SecretName))
			}
		}
	}
	for _, gateway := range s.gateways() {
		for _, secret := range gateway.Secrets("") {
			want(secret)
		}
	}
	for _, controller := range s.controllers.items {
		want(topology.DefaultSecretOf(controller))
	}
	inParallel(slices.Collect(maps.Keys(s.secrets)), func(ref object.Ref) {
		var secret corev1.Secret
		kept := s.secrets[ref]
		if kept.err = reader.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, &secret); kept.err == nil {
			kept.parse(&secret)
		}
	})
}

func mayServe(ingress *networkingv1.Ingress, name string) bool {
	covers := func(host string) bool {
		return host == topology.AnyHost || dnsname.CoversDeeply(dnsname.Fold(host), name)
	}
	return len(ingress.Spec.Rules) == 0 || slices.ContainsFunc(topology.AliasesOf(ingress), covers) ||
		slices.ContainsFunc(ingress.Spec.Rules, func(rule networkingv1.IngressRule) bool { return covers(rule.Host) }) ||
		slices.ContainsFunc(ingress.Spec.TLS, func(entry networkingv1.IngressTLS) bool { return slices.ContainsFunc(entry.Hosts, covers) })
}

// gateways returns all that have listeners.
func (s *Snapshot) gateways() []*topology.Foreign {
	return slices.Concat(s.foreign[object.Gateway].items, s.foreign[object.ListenerSet].items)
}

func secretRef(namespace, name string) object.Ref {
	return object.Ref{Kind: object.Secret, Namespace: namespace, Name: name}
}

func (s *Snapshot) readNamespaces(ctx context.Context, reader client.Reader) {
	if slices.ContainsFunc(s.routers.items, func(router *v1alpha1.Router) bool {
		selector, _ := haproxy.NewSelector(router) // The Router's conditions tell of an invalid one.
		return selector.NeedsNamespaces()
	}) {
		s.namespaces = list[*corev1.Namespace](ctx, reader, &corev1.NamespaceList{})
	}
}

func (s *Snapshot) build() *topology.Model {
	input := topology.Input{
		FromFiles: s.fromFiles, Services: s.services.items, Slices: s.slices.items, Ingresses: s.ingresses.items,
		Classes: s.classes.items, Controllers: s.controllers.items, Unseen: s.Unseen, ControllerOf: s.controllerOf, Leaf: s.leaf,
		Routers: s.routers.items,
	}
	labels := map[string]map[string]string{}
	for _, namespace := range s.namespaces.items {
		labels[namespace.Name] = namespace.Labels
	}
	input.NamespaceLabels = func(name string) (map[string]string, error) {
		all := map[string]string{corev1.LabelMetadataName: name} // Files may lack the Namespace, or this label.
		maps.Copy(all, labels[name])
		return all, s.namespaces.err
	}
	for _, kind := range foreignKinds {
		input.Foreign = append(input.Foreign, s.foreign[kind].items...)
	}
	for _, preview := range s.previews.items {
		target := topology.Target{
			Ref: object.RefOf(object.DNSTarget, preview.Target), DryRun: preview.Target.Spec.DryRun, Builtin: preview.Target.Spec.Builtin != nil,
			Lines: preview.Lines, Others: preview.Others, Unserved: preview.Unserved, Unreadable: preview.Unreadable, Failure: preview.Failure,
		}
		for _, domain := range preview.Target.Spec.Domains {
			name, _ := dnsname.Parse(domain) // An invalid one is the preview's Failure.
			target.Domains = append(target.Domains, name)
		}
		input.Targets = append(input.Targets, target)
	}
	return topology.Build(input)
}

func (s *Snapshot) leaf(ref object.Ref) (*x509.Certificate, error) {
	switch secret := cmp.Or(s.secrets[ref], &tlsSecret{}); {
	case !apierrors.IsNotFound(secret.err):
		return secret.leaf, secret.err
	case s.fromFiles:
		return nil, topology.ErrNotInFiles
	}
	return nil, nil
}
