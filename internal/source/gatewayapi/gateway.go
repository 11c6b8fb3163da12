package gatewayapi

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/source"
)

// Gateway is a Gateway API Gateway.
type Gateway struct {
	source.Meta
	Class     string
	Listeners []Listener
	// ListenerSets says from where ListenerSets may attach.
	ListenerSets Namespaces
	// Addresses are the IPs and host names in its status.
	Addresses []string
}

// GatewayClass is what select.gatewayClasses tests.
func (g *Gateway) GatewayClass() string { return g.Class }

// ListenerSet adds listeners to a Gateway.
type ListenerSet struct {
	source.Meta
	Gateway object.Ref
	// Listeners are those that were accepted.
	Listeners []Listener
}

// Listener is one of a Gateway or ListenerSet. Its Hostname is canonical.
type Listener struct {
	Name, Hostname, Protocol string
	Port                     int32
	// Routes says from where routes may attach.
	Routes Namespaces
	// Kinds are the kinds of route that may attach; any if it is empty.
	Kinds []object.Kind
}

// Namespaces says from which namespaces other objects may attach.
type Namespaces struct {
	// From is All, Same, Selector or None.
	From     string                `json:"from"`
	Selector *metav1.LabelSelector `json:"selector"`
}

// fullParent is a Gateway or a ListenerSet. Each sets only some of the fields.
type fullParent = store.Foreign[parentSpec, parentStatus]

type parentSpec struct {
	GatewayClassName string         `json:"gatewayClassName"`
	ParentRef        reference      `json:"parentRef"`
	Listeners        []listenerSpec `json:"listeners"`
	AllowedListeners struct {
		Namespaces Namespaces `json:"namespaces"`
	} `json:"allowedListeners"`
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
	TLS struct {
		CertificateRefs []reference `json:"certificateRefs"`
	} `json:"tls"`
}

type parentStatus struct {
	Addresses []struct {
		Type  string `json:"type"`
		Value string `json:"value"`
	} `json:"addresses"`
	Conditions []condition `json:"conditions"`
	Listeners  []struct {
		Name       string      `json:"name"`
		Conditions []condition `json:"conditions"`
	} `json:"listeners"`
}

func (s parentStatus) conditionsOf(listener string) []condition {
	for _, status := range s.Listeners {
		if status.Name == listener {
			return status.Conditions
		}
	}
	return nil
}

func (l listenerSpec) reduce() Listener {
	listener := Listener{
		Name: l.Name, Hostname: dnsname.Canonical(l.Hostname), Protocol: l.Protocol, Port: l.Port, Routes: l.AllowedRoutes.Namespaces,
	}
	listener.Routes.From = cmp.Or(listener.Routes.From, "Same")
	for _, allowed := range l.AllowedRoutes.Kinds {
		listener.Kinds = append(listener.Kinds, allowed.kind())
	}
	return listener
}

func reduceGateway(full *fullParent) *Gateway {
	gateway := &Gateway{Meta: source.MetaOf(object.Gateway, &full.ObjectMeta), ListenerSets: full.Spec.AllowedListeners.Namespaces}
	gateway.Class = source.Intern(full.Spec.GatewayClassName)
	for _, listener := range full.Spec.Listeners {
		gateway.Listeners = append(gateway.Listeners, listener.reduce())
	}
	for _, address := range full.Status.Addresses {
		if address.Type == "" || address.Type == "IPAddress" || address.Type == "Hostname" {
			gateway.Addresses = source.AppendNonEmpty(gateway.Addresses, address.Value)
		}
	}
	return gateway
}

func reduceListenerSet(full *fullParent) *ListenerSet {
	set := &ListenerSet{Meta: source.MetaOf(object.ListenerSet, &full.ObjectMeta), Gateway: full.Spec.ParentRef.from(full.Namespace).Ref}
	if set.Gateway.Kind != object.Gateway {
		return set
	}
	for _, listener := range full.Spec.Listeners {
		accepted := verdictIn(full.Status.Conditions) == Accepted && verdictIn(full.Status.conditionsOf(listener.Name)) == Accepted
		if accepted || unjudged(&full.ObjectMeta, len(full.Status.Conditions)) {
			set.Listeners = append(set.Listeners, listener.reduce())
		}
	}
	return set
}

func certificates(one source.Inspected, _ string) (refs []source.CertificateRef) {
	for _, secret := range secretsOf(one.Full.(*fullParent), "") {
		refs = append(refs, source.CertificateRef{Secret: secret})
	}
	return refs
}

// secretsOf returns those that a listener names, or that all do if its name is empty.
func secretsOf(full *fullParent, listener string) (secrets []object.Ref) {
	for _, one := range full.Spec.Listeners {
		for _, ref := range one.TLS.CertificateRefs {
			if secret, ok := ref.core(object.Secret, full.Namespace); ok && (listener == "" || listener == one.Name) {
				secrets = append(secrets, secret)
			}
		}
	}
	return secrets
}
