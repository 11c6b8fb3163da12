package topology

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
)

// Foreign is an object of the Gateway API, or a DNSEndpoint.
type Foreign struct {
	reduced source.Object
	details details
}

// details are the fields that DNS has no use for, so the inventory leaves them out.
type details struct {
	Spec struct {
		GatewayClassName string `json:"gatewayClassName"`
		Listeners        []struct {
			Name string `json:"name"`
			TLS  struct {
				CertificateRefs []reference `json:"certificateRefs"`
			} `json:"tls"`
		} `json:"listeners"`
		Rules []struct {
			Matches     []match     `json:"matches"`
			BackendRefs []reference `json:"backendRefs"`
		} `json:"rules"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
		Listeners  []struct {
			Name       string             `json:"name"`
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"listeners"`
		Parents []struct {
			ParentRef  reference          `json:"parentRef"`
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"parents"`
	} `json:"status"`
}

type reference struct {
	Group     string `json:"group"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Port      int32  `json:"port"`
	Weight    *int32 `json:"weight"`
}

// is reports whether the reference is to a core kind, which is also its default.
func (r reference) is(kind object.Kind) bool {
	return r.Group == "" && (r.Kind == "" || r.Kind == string(kind))
}

type match struct {
	Path struct {
		Type  string `json:"type"`
		Value string `json:"value"`
	} `json:"path"`
	// Method is a word in an HTTPRoute and an object in a GRPCRoute.
	Method      any        `json:"method"`
	Headers     []struct{} `json:"headers"`
	QueryParams []struct{} `json:"queryParams"`
}

// ParseForeign reads an object from its JSON, and returns its metadata too.
func ParseForeign(kind object.Kind, text []byte) (*Foreign, metav1.Object, error) {
	one, full := &Foreign{}, source.Kinds[kind].Kind.New()
	if err := errors.Join(json.Unmarshal(text, full), json.Unmarshal(text, &one.details)); err != nil {
		return nil, nil, err
	}
	meta := full.(metav1.Object)
	meta.SetNamespace(cmp.Or(meta.GetNamespace(), metav1.NamespaceDefault))
	one.reduced = source.Kinds[kind].Reduce(full)
	return one, meta, nil
}

// Ref names the object.
func (f *Foreign) Ref() object.Ref { return f.reduced.Metadata().Ref }

// Secrets returns those that a listener names, or that all do if its name is empty.
func (f *Foreign) Secrets(listener string) (secrets []object.Ref) {
	for _, one := range f.details.Spec.Listeners {
		for _, ref := range one.TLS.CertificateRefs {
			if ref.is(object.Secret) && (listener == "" || listener == one.Name) {
				secrets = append(secrets, object.Ref{Kind: object.Secret, Namespace: cmp.Or(ref.Namespace, f.Ref().Namespace), Name: ref.Name})
			}
		}
	}
	return secrets
}

func (b *builder) addRoute(one *Foreign) {
	route, isRoute := one.reduced.(*source.Route)
	if !isRoute {
		return
	}
	rules := b.routeRules(one)
	for _, parent := range route.Parents {
		owner, gateway := b.foreign[parent.Ref], parent.Ref
		if owner != nil {
			if set, isSet := owner.reduced.(*source.ListenerSet); isSet {
				gateway = set.Gateway
			}
		}
		entrance, claims := b.ofGateway(gateway), map[string]*Claim{}
		claimOn := func(host string) *Claim {
			if claims[host] == nil {
				claims[host] = &Claim{Object: route.Ref, Created: route.Created, Addresses: entrance.Addresses, Entrance: entrance, Rules: rules, Refusal: one.refusal(parent)}
				claims[host].OptedOut = optedOut(route)
			}
			return claims[host]
		}
		for _, listener := range owner.listeners() {
			for _, host := range hostsOn(route, parent.Attachment, listener) {
				b.attach(claimOn(host), owner, listener)
			}
		}
		takesNone := len(claims) == 0
		for _, host := range route.Hostnames {
			if host = canonical(host); takesNone || !b.mayBeTaken(route, host) {
				if left := claimOn(host); owner != nil {
					left.Refusal = cmp.Or(left.Refusal, fmt.Sprintf("no listener of %s takes %s", parent.Ref, host))
				}
			}
		}
		for _, host := range slices.Sorted(maps.Keys(claims)) {
			b.add(host, claims[host])
		}
	}
}

// listeners returns none for nil.
func (f *Foreign) listeners() []source.Listener {
	if f == nil {
		return nil
	}
	switch reduced := f.reduced.(type) {
	case *source.Gateway:
		return reduced.Listeners
	case *source.ListenerSet:
		return reduced.Listeners
	}
	return nil
}

// mayBeTaken asks all of a route's parents, since each may well take another of its hosts.
func (b *builder) mayBeTaken(route *source.Route, host string) bool {
	return slices.ContainsFunc(route.Parents, func(parent source.Parent) bool {
		owner := b.foreign[parent.Ref]
		return owner == nil || slices.ContainsFunc(owner.listeners(), func(listener source.Listener) bool {
			return slices.ContainsFunc(hostsOn(route, parent.Attachment, listener), func(name string) bool { return dnsname.CoversDeeply(host, name) })
		})
	})
}

// hostsOn returns what a route's hosts have in common with a listener.
func hostsOn(route *source.Route, wanted source.Attachment, listener source.Listener) (hosts []string) {
	if !claim.Fits(route.Ref.Kind, wanted, listener) {
		return nil
	}
	limit := canonical(listener.Hostname)
	if len(route.Hostnames) == 0 {
		return []string{limit}
	}
	for _, host := range route.Hostnames {
		if host = canonical(host); limit == AnyHost || dnsname.CoversDeeply(limit, host) {
			hosts = append(hosts, host)
		} else if dnsname.CoversDeeply(host, limit) {
			hosts = append(hosts, limit)
		}
	}
	return hosts
}

func (b *builder) attach(one *Claim, owner *Foreign, listener source.Listener) {
	one.Listeners = append(one.Listeners, Listener{
		Protocol: listener.Protocol, Port: listener.Port, Fault: owner.listenerFault(listener.Name),
		Closed: listener.Routes.From == "Same" && owner.Ref().Namespace != one.Object.Namespace,
	})
	for _, secret := range owner.Secrets(listener.Name) {
		one.Certificates = append(one.Certificates, b.certificate(owner.Ref(), secret.Namespace, secret.Name))
	}
}

func (f *Foreign) listenerFault(name string) string {
	for _, listener := range f.details.Status.Listeners {
		if listener.Name == name {
			return faultIn(listener.Conditions)
		}
	}
	return ""
}

// faultIn reads the conditions of a Gateway or a listener.
func faultIn(conditions []metav1.Condition) string {
	for _, c := range conditions {
		if c.Status == metav1.ConditionFalse && (c.Type == "Accepted" || c.Type == "Programmed" || c.Reason == "RefNotPermitted") {
			return c.Reason + ": " + c.Message
		}
	}
	return ""
}

// refusal quotes a Gateway's controller. A backend that is missing is left to the Backend.
func (f *Foreign) refusal(parent source.Parent) string {
	for _, answer := range f.details.Status.Parents {
		if answer.ParentRef.Name != parent.Ref.Name || cmp.Or(answer.ParentRef.Namespace, f.Ref().Namespace) != parent.Ref.Namespace {
			continue
		}
		for _, c := range answer.Conditions {
			rejected := c.Type == "Accepted" && parent.Verdict == source.Rejected
			if c.Status == metav1.ConditionFalse && (rejected || (c.Type == "ResolvedRefs" && c.Reason == "RefNotPermitted")) {
				return fmt.Sprintf("%s reports %s: %s", parent.Ref, c.Reason, c.Message)
			}
		}
	}
	if parent.Verdict == source.Undecided {
		return fmt.Sprintf("no controller has said whether %s accepts it", parent.Ref)
	}
	return ""
}

var pathTypes = map[string]PathType{"": Prefix, "PathPrefix": Prefix, "Exact": Exact, "RegularExpression": RegularExpression}

func (b *builder) routeRules(route *Foreign) (rules []Rule) {
	ref, protocol := route.Ref(), corev1.ProtocolTCP
	if ref.Kind == object.UDPRoute {
		protocol = corev1.ProtocolUDP
	}
	for _, written := range route.details.Spec.Rules {
		var backends []Backend
		for _, to := range written.BackendRefs {
			if to.is(object.Service) && (to.Weight == nil || *to.Weight > 0) {
				service := object.Ref{Kind: object.Service, Namespace: cmp.Or(to.Namespace, ref.Namespace), Name: to.Name}
				backends = append(backends, b.backend(backendKey{service: service, number: to.Port, protocol: protocol}))
			}
		}
		if ref.Kind != object.HTTPRoute {
			rules = append(rules, Rule{Type: Connection, Backends: backends})
			continue
		}
		if len(written.Matches) == 0 {
			written.Matches = []match{{}}
		}
		for _, m := range written.Matches {
			conditional := m.Method != nil || len(m.Headers)+len(m.QueryParams) > 0
			rules = append(rules, Rule{Type: pathTypes[m.Path.Type], Path: cmp.Or(m.Path.Value, "/"), Conditional: conditional, Backends: backends})
		}
	}
	return rules
}

func (b *builder) ofGateway(ref object.Ref) *Entrance {
	found := b.foreign[ref]
	if found == nil {
		return b.entrance(ref, nil, func(entrance *Entrance) {
			entrance.Unseen = b.absent(ref.Kind, ref.Namespace)
			entrance.BalancersUnseen = entrance.Unseen
		})
	}
	var addresses []string
	if gateway, is := found.reduced.(*source.Gateway); is {
		addresses = distinct(gateway.Addresses)
	}
	return b.entrance(ref, addresses, func(entrance *Entrance) {
		entrance.Software = found.details.Spec.GatewayClassName
		for _, listener := range found.listeners() {
			entrance.Ports = append(entrance.Ports, listener.Port)
		}
		entrance.Fault = faultIn(found.details.Status.Conditions)
		if i := slices.IndexFunc(b.Controllers, func(c *v1alpha1.IngressController) bool {
			return c.Spec.GatewayAPI && c.ClassName() == entrance.Software
		}); i >= 0 {
			own := b.managed(b.Controllers[i])
			entrance.Managed, entrance.Balancers, entrance.BalancersUnseen = own.Managed, own.Balancers, own.BalancersUnseen
			entrance.Streams = own.Streams
			return
		}
		b.locate(entrance, label{gatewayLabel, ref.Name, ref.Namespace})
	})
}
