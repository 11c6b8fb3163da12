package service

import (
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/platform"
)

// Memory is what an IngressController's status keeps of its Service, so that a new one can take its place.
type Memory struct {
	// Ranges are the last that were in force. A Service without ranges does not clear them.
	Ranges []string
	// Last is nil until there has been a Service.
	Last *corev1.Service
	// Ignored says that the provider has said that it ignores Last's ranges. Its Event expires, so a condition keeps this.
	Ignored bool

	// unenforced says that Ranges are not in force. The status then has them only in Last.
	unenforced bool
}

// ReasonIgnored is that of the condition SourceRangesEnforced while Memory.Ignored holds.
const ReasonIgnored = "IgnoredByProvider"

func saysIgnored(status *v1alpha1.IngressControllerStatus) bool {
	found := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionSourceRangesEnforced)
	return found != nil && found.Reason == ReasonIgnored
}

// Recall reads a status. A stored Service that cannot be read is ignored: the ranges are stored separately.
func Recall(status *v1alpha1.IngressControllerStatus) Memory {
	memory := Memory{Ranges: status.AllowedSourceRanges, Ignored: saysIgnored(status)}
	var last corev1.Service
	if status.LastService != nil && json.Unmarshal(status.LastService.Raw, &last) == nil {
		memory.Last = &last
		if len(memory.Ranges) == 0 {
			memory.Ranges, memory.unenforced = platform.SourceRanges(&last), true
		}
	}
	return memory
}

// UID returns that of the last Service, or "".
func (m Memory) UID() types.UID {
	if m.Last == nil {
		return ""
	}
	return m.Last.UID
}

// Store writes the memory into a status, and leaves alone what is already the same.
func (m Memory) Store(status *v1alpha1.IngressControllerStatus) {
	status.AllowedSourceRanges = m.Ranges
	if m.unenforced {
		status.AllowedSourceRanges = nil
	}
	if saysIgnored(status) && !m.Ignored {
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionSourceRangesEnforced)
	}
	if m.Last != nil && !same(Recall(status).Last, m.Last) {
		raw, _ := json.Marshal(m.Last) // It was decoded from JSON.
		status.LastService = &runtime.RawExtension{Raw: raw}
	}
}

// recall goes by the Record only until the IngressController has had a Service of its own.
func (r *request) recall(in Input) Memory {
	memory := Recall(&r.controller.Status)
	if memory.Last == nil && len(memory.Ranges) == 0 && r.serviceType == corev1.ServiceTypeLoadBalancer {
		memory.Ranges, memory.unenforced = in.Record.Ranges, true
	}
	return r.remember(memory, in.Deleted, nil)
}

// events stands in for the Event that Ignored remembers.
func (m Memory) events(r *request) []corev1.Event {
	if !m.Ignored || m.Last == nil {
		return nil
	}
	return []corev1.Event{{Reason: platform.For(r.row.Name, m.Last).RangesIgnoredEvent, InvolvedObject: corev1.ObjectReference{UID: m.Last.UID}}}
}

func (r *request) remember(m Memory, seen *corev1.Service, events []corev1.Event) Memory {
	if seen == nil {
		return m
	}
	// The provider looks again, and warns again, when the Service or its ranges are new.
	ranges := platform.SourceRanges(seen, r.row)
	m.Ignored = (m.Ignored && m.UID() == seen.UID && slices.Equal(ranges, m.Ranges)) || platform.For(r.row.Name, seen).SaysRangesIgnored(seen, events)
	m.unenforced = false
	if len(ranges) > 0 {
		m.Ranges, m.unenforced = ranges, m.Ignored || platform.Judge(r.row.Name, seen, nil).RangesVerdict.Enforcement == platform.NotEnforced
	}
	m.Last = &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{UID: seen.UID, Labels: maps.Clone(seen.Labels), Annotations: maps.Clone(seen.Annotations)},
		Spec:       *seen.Spec.DeepCopy(),
	}
	delete(m.Last.Annotations, corev1.LastAppliedConfigAnnotation)
	return m
}

// successor returns a Service to create in place of an earlier one.
func successor(earlier *corev1.Service, controller *v1alpha1.IngressController) *corev1.Service {
	next := editable(&corev1.Service{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: controller.Spec.Namespace, Name: controller.ServiceName(), Labels: earlier.Labels,
			Annotations: earlier.Annotations,
		},
		Spec: earlier.Spec,
	})
	maps.DeleteFunc(next.Annotations, func(key, _ string) bool { return platform.WrittenByProvider(key) })
	return next
}

// WithoutAllocations returns a Service that leaves to Kubernetes the cluster IPs and node ports which the spec does not fix.
func WithoutAllocations(service *corev1.Service, fixed v1alpha1.IngressNodePorts) *corev1.Service {
	free := service.DeepCopy()
	free.Spec.ClusterIP, free.Spec.ClusterIPs, free.Spec.HealthCheckNodePort = "", nil, 0
	freeNodePorts(free, fixed)
	return free
}

func freeNodePorts(service *corev1.Service, fixed v1alpha1.IngressNodePorts) {
	for i, port := range service.Spec.Ports {
		if port.NodePort != fixed.HTTP && port.NodePort != fixed.HTTPS {
			service.Spec.Ports[i].NodePort = 0
		}
	}
}

// WithoutExternalIPs returns a Service that has none.
func WithoutExternalIPs(service *corev1.Service) *corev1.Service {
	bare := service.DeepCopy()
	bare.Spec.ExternalIPs = nil
	dropWhatCannotApply(bare)
	return bare
}

// HandedOver reports whether a Service has ever led to an IngressController's pods.
func HandedOver(service *corev1.Service, controller *v1alpha1.IngressController) bool {
	_, marked := service.Annotations[marksAnnotation]
	return marked || service.Spec.Selector[v1alpha1.IngressControllerLabel] == controller.Name
}

// marksAnnotation holds marks as JSON. A Service without it has never been handed over to Portico's pods.
const marksAnnotation = "portico.dev/managed"

// marks say what Portico has set on a Service, and so may remove.
type marks struct {
	Labels         []string `json:"labels,omitempty"`
	Annotations    []string `json:"annotations,omitempty"`
	Ports          []string `json:"ports,omitempty"`
	LoadBalancerIP bool     `json:"loadBalancerIP,omitempty"`
	ProxyProtocol  bool     `json:"proxyProtocol,omitempty"`
	// ExternalAddresses are those that the load balancer had when it was told to become internal.
	ExternalAddresses []string `json:"externalAddresses,omitempty"`
}

// remainingExternal returns the external addresses that a load balancer has yet to give up.
func remainingExternal(service *corev1.Service) []string {
	present := LoadBalancerAddresses(service)
	return slices.DeleteFunc(marksOf(service).ExternalAddresses, func(address string) bool { return !slices.Contains(present, address) })
}

func marksOf(service *corev1.Service) (found marks) {
	_ = json.Unmarshal([]byte(service.Annotations[marksAnnotation]), &found) // Without marks, nothing is removed.
	return found
}

func (m marks) put(service *corev1.Service) {
	text, _ := json.Marshal(m) // Strings and booleans always encode.
	service.Annotations[marksAnnotation] = string(text)
}
