// Package engine defines what Portico needs from an ingress engine, and holds what the engines share.
// Each engine is one folder below this one, and one line in routing.Engines.
package engine

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// Engine is an ingress controller that Portico can run and judge. Its methods are pure.
type Engine interface {
	Traits() Traits
	// Recognizes reports whether an IngressClass's spec.controller names an installation of this engine.
	Recognizes(classController string) bool
	// Installation reports whether a command runs this engine, and reads it. settings are the data of its ConfigMap, or nil.
	Installation(command Command, settings map[string]string) (found Installation, runs bool)
	// HonoursNginx reports whether it acts on an annotation of ingress-nginx while it reads those. The name has no prefix.
	HonoursNginx(name string) bool
	// ConfigKeyFor returns the key under which config takes one of ingress-nginx's settings or flags while it reads those annotations, or "".
	ConfigKeyFor(nginxName string) string
	// ConfigMaps names every ConfigMap that Pod may ask for, under any spec.
	ConfigMaps(controller *v1alpha1.IngressController) []string
	Pod(controller *v1alpha1.IngressController, options Options) Pod
	// LimitNamespaces changes the arguments of a running pod, which has no watchNamespace, so that it serves only these namespaces.
	LimitNamespaces(pod *Pod, namespaces []string)
	// Traffic reads back what guards every request, from the arguments and ConfigMaps of a pod that runs or is to run.
	Traffic(controller *v1alpha1.IngressController, pod Pod) Traffic
	// Model says what such a pod makes of requests for the Ingresses that it serves. It is nil for a pod that it cannot judge at all.
	Model(controller *v1alpha1.IngressController, pod Pod, objects traffic.Objects) traffic.Model
}

// Traits are the fixed facts about an engine. The zero value describes a controller of which nothing is known.
type Traits struct {
	// Name is the value of spec.engine.
	Name v1alpha1.IngressEngine
	// Title is its name in messages, and App the value of its pods' label app.kubernetes.io/name.
	Title, App string
	// Successor is set if the engine is retired, and names the one to move to.
	Successor v1alpha1.IngressEngine
	// VersionArgs have its image print the version and end.
	VersionArgs []string

	// NativeNginx says that it always reads ingress-nginx's annotations, and takes its flags, settings and image.
	// Any other engine reads those annotations only with nginxCompatibility, and then in place of its own.
	NativeNginx bool
	// ClassController is the spec.controller that its IngressClass must have while it reads its own annotations.
	ClassController string
	// AccessAnnotations are the keys of its own annotations that may decide who gets in.
	AccessAnnotations []string

	// ProxyProtocolArg, if set, is part of an argument of each pod that believes PROXY headers. A change then replaces the pods.
	ProxyProtocolArg string

	// GatewayController is the controllerName of its GatewayClass. It serves Gateways only if all GatewayKinds are installed.
	GatewayController string
	GatewayKinds      []schema.GroupVersionKind

	// HostFirst says that it picks the most specific host, and looks for the path only among that host's rules.
	HostFirst bool
	// PoolsCertificates says that any Ingress's certificate serves every host that it covers, even if that Ingress has no rule.
	PoolsCertificates bool
	// SpecificIsPrefix says that it takes the path type ImplementationSpecific for Prefix.
	SpecificIsPrefix bool
	// StrictPrefixOption, if set, names the option without which a Prefix path may end inside a path element. Portico sets it.
	StrictPrefixOption string
	// ExternalNameOption, if set, names the option without which it does not follow an ExternalName Service.
	ExternalNameOption string
}

// Options are the inputs of Engine.Pod that depend on the cluster and not on the spec alone.
type Options struct {
	// NginxAnnotations says to read ingress-nginx's annotations.
	NginxAnnotations bool
	// GatewayAddress is what Gateways announce where there is no load balancer. It may be empty.
	GatewayAddress string
	// Namespaces are those that spec.namespaceSelector matches. It is nil without a selector, and empty if none matches.
	Namespaces []string
	// SidecarImage is Portico's own image.
	SidecarImage string
	// NeedsSidecar asks for it while nginx's annotations are not read.
	NeedsSidecar bool
	// Holders has the namespace that was seen to have a HOST/PATH before another asked for it, and before the sidecar ran.
	Holders map[string]string
	// AnyUser says that the cluster chooses the user, who then owns none of the image's files.
	AnyUser bool
}

// Settings is implemented by an Engine whose ConfigMap can hold access controls for all of its Ingresses.
type Settings interface {
	// SettingsConfigMap names that ConfigMap.
	SettingsConfigMap(controller *v1alpha1.IngressController) string
	// AccessSettings returns the keys that decide who gets in, sorted.
	AccessSettings(data map[string]string) []string
	// Loosened describes each access control that a change of the data ends or widens.
	Loosened(before, after map[string]string) []string
}
