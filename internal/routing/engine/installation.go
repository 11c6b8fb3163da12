package engine

import (
	networkingv1 "k8s.io/api/networking/v1"
)

// Command is a container as the kubelet starts it, as far as its manifest tells.
type Command struct {
	Image string
	// Words are its command and its arguments.
	Words     []string
	Variables map[string]string
	// Mounts are the paths of its volumes.
	Mounts []string
}

// Installation is what a command says of an engine, whoever installed that.
type Installation struct {
	// Flags have no dashes in front, and their names are in lower case. A switch without a value is "true".
	Flags map[string]string
	// ConfigMap holds its settings, as NAMESPACE/NAME. It is empty if there is none.
	ConfigMap string
	// Doubt, if set, says why Flags are not all that it runs with.
	Doubt string
	// Listeners are the container's ports on which it serves Ingresses. There are none if they are not known.
	Listeners []Listener
	// ListenersAnnotation, if set, is the key with which an Ingress chooses among Listeners by name.
	ListenersAnnotation string
	// Watches say which Ingresses it serves: those of any one.
	Watches []Watch
}

// Listener is a port on which an engine takes HTTP or HTTPS.
type Listener struct {
	Name string
	Port int32
	// Default says that it serves the Ingresses that choose none.
	Default bool
	// ProxyProtocol says that it takes the client's address from a PROXY header.
	ProxyProtocol bool
}

// Watch is one set of Ingresses that an engine serves.
type Watch struct {
	// Class reports whether it serves the Ingresses whose ingressClassName names this one.
	Class func(*networkingv1.IngressClass) bool
	// Annotation is the value of kubernetes.io/ingress.class that it serves.
	Annotation   string
	WithoutClass bool
	// Namespaces is empty for all. NamespaceSelector and Selector are label selectors, for Namespaces and for Ingresses.
	Namespaces                  []string
	NamespaceSelector, Selector string
	// NginxAnnotations says that it reads ingress-nginx's annotations on them.
	NginxAnnotations bool
}
