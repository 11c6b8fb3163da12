package source

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
)

const gatewayGroup = "gateway.networking.k8s.io"

// Gateway is a Gateway API Gateway.
type Gateway struct {
	Meta
	Listeners []Listener
	// ListenerSets says from where ListenerSets may attach.
	ListenerSets Namespaces
	// Addresses are the IPs and host names in its status.
	Addresses []string
}

// ListenerSet adds listeners to a Gateway.
type ListenerSet struct {
	Meta
	Gateway object.Ref
	// Listeners are those that were accepted.
	Listeners []Listener
}

// Listener is one of a Gateway or ListenerSet.
type Listener struct {
	Name, Hostname, Protocol string
	Port                     int32
	// Routes says from where routes may attach.
	Routes Namespaces
	// Kinds are the kinds of route that may attach; any if it is empty.
	Kinds []object.Kind
}

// Namespaces is the Gateway API's way to admit other objects.
type Namespaces struct {
	// From is All, Same, Selector or None.
	From     string                `json:"from"`
	Selector *metav1.LabelSelector `json:"selector"`
}

// Route is a Gateway API route of any kind.
type Route struct {
	Meta
	Hostnames []string
	// Parents are the Gateways and ListenerSets in its spec.
	Parents []Parent
}

// Parent is a route's request to attach, and the answer.
type Parent struct {
	Attachment
	Verdict Verdict
}

// Verdict is a controller's answer to a route.
type Verdict uint8

// Of several answers, the last in this order counts.
const (
	// Undecided is also the absence of an answer, as while a controller restarts.
	Undecided Verdict = iota
	Rejected
	Accepted
)

// Attachment picks listeners. Section and Port narrow them where they are set.
type Attachment struct {
	Ref     object.Ref
	Section string
	Port    int32
}

// lostAcceptance reports whether a route was turned away by a parent that it still asks for.
// That is the doing of a Gateway or its controller, and may hit all routes at once.
func lostAcceptance(previous, current Object) bool {
	before, wasRoute := previous.(*Route)
	after, isRoute := current.(*Route)
	return wasRoute && isRoute && slices.ContainsFunc(before.Parents, func(parent Parent) bool {
		return parent.Verdict != Rejected && slices.Contains(after.Parents, Parent{parent.Attachment, Rejected})
	})
}

type reference struct {
	Group       *string `json:"group"`
	Kind        string  `json:"kind"`
	Namespace   string  `json:"namespace"`
	Name        string  `json:"name"`
	SectionName string  `json:"sectionName"`
	Port        int32   `json:"port"`
}

// kind returns one that Portico does not know if the reference is to another API group.
func (r reference) kind() object.Kind {
	if group := ptr.Deref(r.Group, gatewayGroup); group != gatewayGroup {
		return object.Kind(r.Kind + "." + group)
	}
	return object.Kind(shared(cmp.Or(r.Kind, string(object.Gateway))))
}

func (r reference) from(namespace string) Attachment {
	ref := object.Ref{Kind: r.kind(), Namespace: shared(cmp.Or(r.Namespace, namespace)), Name: shared(r.Name)}
	return Attachment{Ref: ref, Section: shared(r.SectionName), Port: r.Port}
}

type condition struct {
	Type   string `json:"type"`
	Status string `json:"status"`
}

func verdictIn(conditions []condition) Verdict {
	switch {
	case slices.Contains(conditions, condition{Type: "Accepted", Status: "True"}):
		return Accepted
	case slices.Contains(conditions, condition{Type: "Accepted", Status: "False"}):
		return Rejected
	}
	return Undecided
}

func accepted(conditions []condition) bool { return verdictIn(conditions) == Accepted }

// unjudged reports whether an object comes from a manifest that no controller has seen. It then counts as accepted.
func unjudged(meta *metav1.ObjectMeta, verdicts int) bool {
	return meta.UID == "" && verdicts == 0
}

type listenerSpec struct {
	Name          string `json:"name"`
	Hostname      string `json:"hostname"`
	Protocol      string `json:"protocol"`
	Port          int32  `json:"port"`
	AllowedRoutes struct {
		Namespaces Namespaces  `json:"namespaces"`
		Kinds      []reference `json:"kinds"`
	} `json:"allowedRoutes"`
}

func (l listenerSpec) reduce() Listener {
	listener := Listener{Name: l.Name, Hostname: l.Hostname, Protocol: l.Protocol, Port: l.Port, Routes: l.AllowedRoutes.Namespaces}
	listener.Routes.From = cmp.Or(listener.Routes.From, "Same")
	for _, allowed := range l.AllowedRoutes.Kinds {
		listener.Kinds = append(listener.Kinds, allowed.kind())
	}
	return listener
}

type gatewaySpec struct {
	Listeners        []listenerSpec `json:"listeners"`
	AllowedListeners struct {
		Namespaces Namespaces `json:"namespaces"`
	} `json:"allowedListeners"`
}

type gatewayStatus struct {
	Addresses []struct {
		Type  string `json:"type"`
		Value string `json:"value"`
	} `json:"addresses"`
}

func reduceGateway(full *store.Foreign[gatewaySpec, gatewayStatus]) Object {
	gateway := &Gateway{Meta: metaOf(object.Gateway, &full.ObjectMeta), ListenerSets: full.Spec.AllowedListeners.Namespaces}
	for _, listener := range full.Spec.Listeners {
		gateway.Listeners = append(gateway.Listeners, listener.reduce())
	}
	for _, address := range full.Status.Addresses {
		if address.Type == "" || address.Type == "IPAddress" || address.Type == "Hostname" {
			gateway.Addresses = appendNonEmpty(gateway.Addresses, address.Value)
		}
	}
	return gateway
}

type listenerSetSpec struct {
	ParentRef reference      `json:"parentRef"`
	Listeners []listenerSpec `json:"listeners"`
}

type listenerSetStatus struct {
	Conditions []condition      `json:"conditions"`
	Listeners  []listenerStatus `json:"listeners"`
}

type listenerStatus struct {
	Name       string      `json:"name"`
	Conditions []condition `json:"conditions"`
}

func reduceListenerSet(full *store.Foreign[listenerSetSpec, listenerSetStatus]) Object {
	set := &ListenerSet{Meta: metaOf(object.ListenerSet, &full.ObjectMeta), Gateway: full.Spec.ParentRef.from(full.Namespace).Ref}
	if set.Gateway.Kind != object.Gateway {
		return set
	}
	for _, listener := range full.Spec.Listeners {
		acceptsIt := func(status listenerStatus) bool { return status.Name == listener.Name && accepted(status.Conditions) }
		if unjudged(&full.ObjectMeta, len(full.Status.Conditions)) ||
			(accepted(full.Status.Conditions) && slices.ContainsFunc(full.Status.Listeners, acceptsIt)) {
			set.Listeners = append(set.Listeners, listener.reduce())
		}
	}
	return set
}

type routeSpec struct {
	ParentRefs []reference `json:"parentRefs"`
	Hostnames  []string    `json:"hostnames"`
}

type routeStatus struct {
	Parents []struct {
		ParentRef  reference   `json:"parentRef"`
		Conditions []condition `json:"conditions"`
	} `json:"parents"`
}

// verdictOn goes by the verdicts on exactly this attachment. Where there are none, as when a controller
// leaves the section or port out of its answer, it goes by those on the same parent.
func (s routeStatus) verdictOn(wanted Attachment, namespace string) Verdict {
	var exactly, loosely Verdict
	for _, verdict := range s.Parents {
		switch answered := verdict.ParentRef.from(namespace); {
		case answered == wanted:
			exactly = max(exactly, verdictIn(verdict.Conditions))
		case answered.Ref == wanted.Ref:
			loosely = max(loosely, verdictIn(verdict.Conditions))
		}
	}
	return cmp.Or(exactly, loosely)
}

func routeReducer(kind object.Kind) func(*store.Foreign[routeSpec, routeStatus]) Object {
	return func(full *store.Foreign[routeSpec, routeStatus]) Object {
		route := &Route{Meta: metaOf(kind, &full.ObjectMeta), Hostnames: full.Spec.Hostnames}
		for _, parent := range full.Spec.ParentRefs {
			if wanted := parent.from(full.Namespace); wanted.Ref.Kind == object.Gateway || wanted.Ref.Kind == object.ListenerSet {
				verdict := full.Status.verdictOn(wanted, full.Namespace)
				if unjudged(&full.ObjectMeta, len(full.Status.Parents)) {
					verdict = Accepted
				}
				route.Parents = append(route.Parents, Parent{wanted, verdict})
			}
		}
		return route
	}
}
