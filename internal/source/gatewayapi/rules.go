package gatewayapi

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/source"
)

// fullRoute is a route as the inspecting commands read it.
type fullRoute = store.Foreign[routeSpecWithRules, routeStatus]

type routeSpecWithRules struct {
	routeSpec

	Rules []ruleSpec `json:"rules"`
}

type ruleSpec struct {
	Matches     []match     `json:"matches"`
	Filters     []filter    `json:"filters"`
	BackendRefs []reference `json:"backendRefs"`
}

type filter struct {
	RequestRedirect *redirect  `json:"requestRedirect"`
	ExtensionRef    *reference `json:"extensionRef"`
}

type redirect struct {
	Scheme   string `json:"scheme"`
	Hostname string `json:"hostname"`
	Port     int32  `json:"port"`
	Path     struct {
		ReplaceFullPath    string  `json:"replaceFullPath"`
		ReplacePrefixMatch *string `json:"replacePrefixMatch"`
	} `json:"path"`
}

func (r *redirect) from(prefix string) source.Redirection {
	to := source.Redirection{Scheme: r.Scheme, Host: r.Hostname, Port: r.Port, Path: r.Path.ReplaceFullPath}
	if r.Path.ReplacePrefixMatch != nil {
		to.Prefix, to.NewPrefix = prefix, *r.Path.ReplacePrefixMatch
	}
	return to
}

// buildRules fills in the defaults of the API server, which files lack.
func (b *routeBuilder) buildRules() (rules []source.Rule) {
	all := b.full.Spec.Rules
	if all == nil && b.route.Ref.Kind == object.HTTPRoute {
		all = []ruleSpec{{}}
	}
	for _, written := range all {
		action, moved := b.action(written)
		if len(written.Matches) == 0 {
			written.Matches = []match{{}}
		}
		for _, m := range written.Matches {
			rule := m.ruleOf(b.route.Ref.Kind)
			rule.Backends, rule.Unchecked, rule.Elsewhere, rule.Fault = action.Backends, action.Unchecked, action.Elsewhere, action.Fault
			if moved != nil {
				rule = rule.Redirecting(moved.from(rule.Path))
			}
			rules = append(rules, rule)
		}
	}
	return rules
}

func (m match) ruleOf(kind object.Kind) source.Rule {
	switch kind {
	case object.HTTPRoute:
		return m.httpRule()
	case object.GRPCRoute:
		return m.grpcRule()
	}
	return source.Rule{Type: source.Connection, Rank: []int{0}} // The oldest route wins.
}

// action returns what a rule does with the requests that it takes.
func (b *routeBuilder) action(written ruleSpec) (action source.Rule, moved *redirect) {
	if i := slices.IndexFunc(written.Filters, func(f filter) bool { return f.RequestRedirect != nil }); i >= 0 {
		return action, written.Filters[i].RequestRedirect
	}
	for _, to := range written.BackendRefs {
		if ptr.Deref(to.Weight, 1) > 0 {
			b.addBackend(&action, to)
		}
	}
	if len(action.Backends)+len(action.Unchecked) > 0 {
		return action, nil
	}
	if i := slices.IndexFunc(written.Filters, func(f filter) bool { return f.ExtensionRef != nil }); i >= 0 {
		extension := written.Filters[i].ExtensionRef
		action.Unchecked = []string{fmt.Sprintf("leaves the answer to the %s %s", extension.Kind, extension.Name)}
	} else {
		action.Fault = "has no backend with a weight above 0, and no redirect"
	}
	return action, nil
}

func (b *routeBuilder) addBackend(action *source.Rule, to reference) {
	ref, isService := to.core(object.Service, b.full.Namespace)
	if isService {
		backend := b.service(ref, to.Port)
		if policy, refusal := backendTLS(b.topology, ref, to.Port); refusal != "" {
			backend = source.Backend{Service: ref, Port: backend.Port, Protocol: backend.Protocol, Refusal: refusal}
		} else if policy.Name != "" {
			action.Unchecked = append(action.Unchecked, fmt.Sprintf("needs the certificate that %s asks for", policy))
		}
		action.Backends = append(action.Backends, backend)
		return
	}
	// Which other kinds it can use is known only to the controller.
	ref.Kind = object.Kind(to.Kind)
	if answer := b.full.Status.resolved(); answer.Status == metav1.ConditionFalse && answer.Reason == "InvalidKind" {
		refusal := fmt.Sprintf("its controller cannot use %s: %s", ref, answer.Message)
		action.Backends = append(action.Backends, source.Backend{Service: ref, Refusal: refusal})
	} else {
		action.LeadElsewhere(ref.String())
	}
}

func (b *routeBuilder) service(ref object.Ref, port int32) source.Backend {
	protocol := corev1.ProtocolTCP
	if b.route.Ref.Kind == object.UDPRoute {
		protocol = corev1.ProtocolUDP
	}
	backend := b.topology.Backend(source.BackendRef{Service: ref, PortNumber: port, Protocol: protocol})
	refusal, unseen := permission(b.topology, b.route.Ref, ref, backend.Presence != source.ServiceUnseen, b.full.Status.resolved())
	if refusal == "" && unseen == nil {
		return backend
	}
	b.refusesBackend = b.refusesBackend || refusal != ""
	return source.Backend{Service: ref, Port: backend.Port, Protocol: protocol, Refusal: refusal, Unseen: unseen}
}
