package ingressnginx

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/podinfo"
)

// readService fills in publish, tcp and udp. It returns the Service to take over, if there is one.
func (t *translation) readService(ctx context.Context, config map[string]string) *corev1.Service {
	publish, on := &t.spec.Publish, t.readListeners(ctx)
	service, err := t.chooseService(ctx, on)
	if err != nil {
		t.fail("Could not list the Services of %s: %v.", t.namespace, err)
		return nil
	}
	ports := t.nodeSidePorts(on)
	switch {
	case service != nil && (service.Spec.Type == corev1.ServiceTypeLoadBalancer || service.Spec.Type == corev1.ServiceTypeNodePort):
		if len(ports) > 0 {
			t.lose("hostNetwork or hostPort: the new pods hold no port of their nodes, and are reached only through Service %s.", service.Name)
		}
		publish.Type, ports = v1alpha1.PublishType(service.Spec.Type), service.Spec.Ports
		publish.ExternalTrafficPolicy = cmp.Or(service.Spec.ExternalTrafficPolicy, corev1.ServiceExternalTrafficPolicyCluster)
	case len(ports) > 0:
		publish.Type = v1alpha1.PublishHostNetwork
		if !t.pod.Spec.HostNetwork {
			t.guard("host-port", "hostPort becomes HostNetwork, which opens all of the engine's ports on all of a node's addresses, that for metrics too.")
		}
		t.toDo("Stop the old pods node by node: a new one cannot start where an old one holds the ports.")
	case service != nil:
		publish.Type, ports = v1alpha1.PublishPrivate, service.Spec.Ports
	default:
		t.fail("Found no Service that leads to its pods, so its address and its allow-list are unknown. With -f, add the Service's manifest.")
		return nil
	}
	t.readPorts(ctx, on, ports, config)
	if announced := object.SplitList(t.take("publish-status-address", "")); len(announced) > 0 {
		if publish.Type == v1alpha1.PublishNodePort || publish.Type == v1alpha1.PublishHostNetwork {
			publish.Addresses = announced
		} else {
			t.lose("--publish-status-address: Ingresses get the address of the Service.")
		}
	}
	if service != nil {
		t.adopt(ctx, service)
	}
	return service
}

// chooseService passes over those for metrics and the webhook, and prefers the one whose address Ingresses have.
func (t *translation) chooseService(ctx context.Context, on listeners) (*corev1.Service, error) {
	published := t.take("publish-service", "")
	var list corev1.ServiceList
	if err := t.reader.List(ctx, &list, client.InNamespace(t.namespace)); err != nil {
		return nil, err
	}
	services := slices.DeleteFunc(list.Items, func(service corev1.Service) bool {
		return !podinfo.SelectedBy(&service, t.pod.Labels) ||
			!slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return on.has(t.target(port)) })
	})
	if len(services) == 0 {
		return nil, nil
	}
	slices.SortFunc(services, func(a, b corev1.Service) int { return cmp.Compare(a.Name, b.Name) })
	at := slices.IndexFunc(services, func(service corev1.Service) bool { return service.Namespace+"/"+service.Name == published })
	if at < 0 && published != "" {
		t.lose("--publish-service: Ingresses get the address of Service %s, not that of %s.", services[0].Name, published)
	}
	at = max(at, 0)
	for i, other := range services {
		if i != at {
			t.lose("Service %s leads to the old pods too, and only one is taken over. To go on using it, keep it and make its selector %s=%s.",
				other.Name, v1alpha1.IngressControllerLabel, t.name)
		}
	}
	return &services[at], nil
}

func (t *translation) adopt(ctx context.Context, service *corev1.Service) {
	publish := &t.spec.Publish
	publish.ServiceName, publish.AdoptService = service.Name, true
	publish.Labels, publish.Annotations = userSet(service.Labels), userSet(service.Annotations)
	if policy := service.Spec.IPFamilyPolicy; policy != nil && *policy != corev1.IPFamilyPolicySingleStack {
		publish.IPFamilyPolicy = *policy
	}
	if publish.Type == v1alpha1.PublishLoadBalancer {
		t.readLoadBalancer(ctx, service)
	}
	delete(publish.Annotations, corev1.AnnotationLoadBalancerSourceRangesKey)
	t.keep = append(t.keep, "Service "+service.Namespace+"/"+service.Name)
	for _, owner := range service.OwnerReferences {
		t.toDo("Remove the Service's owner reference, or it is deleted with %s %s.", owner.Kind, owner.Name)
	}
	if service.UID == "" {
		t.toDo("Compare the allow-list with the Service in the cluster, where it may have been narrowed by hand. Or import from the cluster.")
	}
}
