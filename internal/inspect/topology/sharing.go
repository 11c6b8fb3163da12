package topology

import (
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/podinfo"
	"github.com/portico-k8s/portico/internal/source"
)

// sharing finds the exposed Services that have the same pods as one whose workload was not found.
type sharing struct {
	slices map[object.Ref][]*discoveryv1.EndpointSlice
	// byLabel has a Service under each label of its selector, and byRarest under only one.
	byLabel, byRarest map[podLabel][]*corev1.Service
	byPod             map[object.Ref][]*corev1.Service
}

func newSharing(exposed []*source.Balancer, slices map[object.Ref][]*discoveryv1.EndpointSlice) sharing {
	s := sharing{slices, map[podLabel][]*corev1.Service{}, map[podLabel][]*corev1.Service{}, map[object.Ref][]*corev1.Service{}}
	for _, balancer := range exposed {
		for _, at := range selectorOf(balancer.Full) {
			s.byLabel[at] = append(s.byLabel[at], balancer.Full)
		}
		for _, pod := range s.podsOf(balancer) {
			s.byPod[pod] = append(s.byPod[pod], balancer.Full)
		}
	}
	for _, balancer := range exposed {
		if at, found := rarest(s.byLabel, balancer.Full); found {
			s.byRarest[at] = append(s.byRarest[at], balancer.Full)
		}
	}
	return s
}

// with returns the Service, those whose selector has more or fewer labels than its own, and those with one of its endpoints.
func (s sharing) with(balancer *source.Balancer) []*corev1.Service {
	own := balancer.Full
	all := []*corev1.Service{own}
	if at, found := rarest(s.byLabel, own); found {
		for _, other := range s.byLabel[at] {
			if podinfo.SelectedBy(own, other.Spec.Selector) {
				all = append(all, other)
			}
		}
	}
	for _, at := range selectorOf(own) {
		for _, other := range s.byRarest[at] {
			if podinfo.SelectedBy(other, own.Spec.Selector) {
				all = append(all, other)
			}
		}
	}
	for _, pod := range s.podsOf(balancer) {
		all = append(all, s.byPod[pod]...)
	}
	return all
}

func (s sharing) podsOf(balancer *source.Balancer) (pods []object.Ref) {
	for _, slice := range s.slices[balancer.Service] {
		for _, endpoint := range slice.Endpoints {
			if target := endpoint.TargetRef; target != nil && target.Kind == string(object.Pod) {
				pods = append(pods, object.Ref{Kind: object.Pod, Namespace: slice.Namespace, Name: target.Name})
			}
		}
	}
	return pods
}
