package gatewayapi

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
)

// This file repeats a controller's tests for each listener, since a route's status speaks only of a parent as a whole.

// lookup returns an object, or nil.
type lookup func(object.Ref) source.Object

// resolvedParent is what a route's parent reference leads to.
type resolvedParent struct {
	// gateway is nil if it was not found. set is nil unless the reference is to a ListenerSet that was found.
	gateway *Gateway
	set     *ListenerSet
	// gatewayRef names the Gateway, or the ListenerSet if that was not found.
	gatewayRef object.Ref
	listeners  []Listener
}

func resolve(ref object.Ref, get lookup) resolvedParent {
	found := get(ref)
	if set, ok := found.(*ListenerSet); ok {
		parent := resolvedParent{set: set, gatewayRef: set.Gateway, listeners: set.Listeners}
		if set.Gateway.Kind == object.Gateway {
			parent.gateway, _ = get(set.Gateway).(*Gateway)
		}
		return parent
	}
	if gateway, ok := found.(*Gateway); ok {
		return resolvedParent{gateway: gateway, gatewayRef: ref, listeners: gateway.Listeners}
	}
	return resolvedParent{gatewayRef: ref}
}

// fits reports whether a listener is one that the route asks for, and takes its kind.
func (r *Route) fits(wanted Attachment, listener Listener) bool {
	return (wanted.Section == "" || wanted.Section == listener.Name) &&
		(wanted.Port == 0 || wanted.Port == listener.Port) &&
		slices.Contains(protocols[r.Ref.Kind], listener.Protocol) &&
		(len(listener.Kinds) == 0 || slices.Contains(listener.Kinds, r.Ref.Kind))
}

// refusal says why a listener of this parent takes no routes from a namespace. It is empty if it takes them.
func (p resolvedParent) refusal(listener Listener, namespace string, get lookup) string {
	home := p.gatewayRef.Namespace
	if p.set != nil {
		home = p.set.Ref.Namespace
		if p.gateway != nil && !p.gateway.ListenerSets.allow(p.gatewayRef.Namespace, home, get) {
			return fmt.Sprintf("the allowedListeners of %s do not admit %s", p.gatewayRef, p.set.Ref)
		}
	}
	switch {
	case listener.Routes.allow(home, namespace, get):
		return ""
	case listener.Routes.From == "Same":
		return fmt.Sprintf("the listener on the port %d takes routes only from its own namespace", listener.Port)
	}
	return fmt.Sprintf("the listener on the port %d does not select the namespace %s in its allowedRoutes", listener.Port, namespace)
}

// allow reports whether an object in the namespace home admits one in the namespace guest.
func (n Namespaces) allow(home, guest string, get lookup) bool {
	switch n.From {
	case "All":
		return true
	case "Same":
		return home == guest
	case "Selector":
		selector, err := metav1.LabelSelectorAsSelector(n.Selector)
		return err == nil && n.Selector != nil && source.NamespaceMatches(selector, guest, get)
	}
	return false
}

// common returns what a route's canonical hosts have in common with the listener's.
func (l Listener) common(hosts []string) (names []string) {
	for _, host := range hosts {
		if name, overlap := dnsname.Intersect(host, l.Hostname); overlap {
			names = append(names, name)
		}
	}
	return names
}
