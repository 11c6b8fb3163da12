package istio

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/source"
)

// fullService is a VirtualService as the inspecting commands read it.
type fullService = store.Foreign[serviceSpec, struct{}]

type serviceSpec struct {
	binding

	HTTP []ruleSpec `json:"http"`
	TLS  []ruleSpec `json:"tls"`
	TCP  []ruleSpec `json:"tcp"`
}

// ruleSpec is an item of any section. Those of tls and tcp have only Match and Route.
type ruleSpec struct {
	Match          []match       `json:"match"`
	Route          []destination `json:"route"`
	Redirect       *redirect     `json:"redirect"`
	DirectResponse *struct {
		Status int `json:"status"`
	} `json:"directResponse"`
	Delegate *struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"delegate"`
}

type redirect struct {
	URI           string `json:"uri"`
	PrefixRewrite string `json:"prefixRewrite"`
	Authority     string `json:"authority"`
	Scheme        string `json:"scheme"`
	Port          int32  `json:"port"`
}

type destination struct {
	Destination struct {
		Host   string `json:"host"`
		Subset string `json:"subset"`
		Port   struct {
			Number int32 `json:"number"`
		} `json:"port"`
	} `json:"destination"`
	Weight int32 `json:"weight"`
}

// rulesOn returns the rules of a Server in their order, which decides among equal ranks. A Server without a port stands for any.
func (b *routeBuilder) rulesOn(server *Server) (rules []source.Rule) {
	if server.RedirectsToTLS {
		return []source.Rule{source.Rule{Type: source.Prefix, Path: "/", Rank: []int{2}}.Redirecting(source.Redirection{Scheme: "https"})}
	}
	spec := b.full.Spec
	// Istio joins the VirtualServices of a host, the exported ones last, and moves the rules that take everything to the end.
	visibility := source.RankIf(len(b.service.ExportTo) > 0) + source.RankIf(len(b.service.ExportTo) > 0 && b.full.Namespace == b.home)
	narrow := true
	for _, written := range map[section][]ruleSpec{httpSection: spec.HTTP, tlsSection: spec.TLS, tcpSection: spec.TCP}[server.Section] {
		for _, step := range b.expand(written) {
			b.dependsOnPort = b.dependsOnPort || step.Port != 0
			if !step.counts(b.ref, server.Port) {
				continue
			}
			rule := step.rule(server.Section)
			narrow = narrow && !step.takesAll()
			rule.Rank = []int{source.RankIf(narrow), visibility}
			rules = append(rules, b.withAction(rule, step, server.Port))
		}
	}
	return rules
}

func (b *routeBuilder) withAction(rule source.Rule, step step, port int32) source.Rule {
	switch action := step.action; {
	case step.refused != nil:
		rule.Backends = []source.Backend{*step.refused}
	case action.Redirect != nil:
		to := source.Redirection{Scheme: action.Redirect.Scheme, Host: action.Redirect.Authority, Port: action.Redirect.Port, Path: action.Redirect.URI}
		if action.Redirect.PrefixRewrite != "" {
			to.Prefix, to.NewPrefix = cmp.Or(step.URI.Prefix, step.URI.Exact, "/"), action.Redirect.PrefixRewrite
		}
		return rule.Redirecting(to)
	case action.DirectResponse != nil:
		rule.Unchecked = []string{fmt.Sprintf("has the gateway answer with the status %d", action.DirectResponse.Status)}
	default:
		for _, to := range action.Route {
			if to.Weight > 0 || len(action.Route) == 1 {
				b.addBackend(&rule, to, step.namespace, port)
			}
		}
	}
	return rule
}

// addBackend reads a host as NAME or NAME.NAMESPACE.svc.DOMAIN. Any other must come from a ServiceEntry.
func (b *routeBuilder) addBackend(rule *source.Rule, to destination, namespace string, serverPort int32) {
	host := to.Destination.Host
	labels := strings.Split(dnsname.Fold(host), ".")
	ref := object.Ref{Kind: object.Service, Namespace: namespace, Name: labels[0]}
	switch {
	case len(labels) > 3 && labels[2] == "svc" && labels[3] != "clusterset":
		ref.Namespace = labels[1]
	case len(labels) > 1:
		rule.LeadElsewhere(host + ", and so needs a ServiceEntry")
		return
	}
	if subset := to.Destination.Subset; subset != "" {
		rule.Unchecked = append(rule.Unchecked, fmt.Sprintf("needs the subset %s of %s", subset, ref))
	}
	port := to.Destination.Port.Number
	if service, exists := b.topology.Get(ref).Full.(*corev1.Service); exists && port == 0 && len(service.Spec.Ports) == 1 {
		port = service.Spec.Ports[0].Port
	} else if exists && port == 0 && serverPort == 0 {
		rule.LeadElsewhere(fmt.Sprintf("the port of %s that its server has", ref))
		return
	}
	b.dependsOnPort = b.dependsOnPort || port == 0
	rule.Backends = append(rule.Backends, b.topology.Backend(source.BackendRef{Service: ref, PortNumber: cmp.Or(port, serverPort), Protocol: corev1.ProtocolTCP}))
}

// step is one match of a rule, with what the rule does.
type step struct {
	match

	action ruleSpec
	// namespace is that of the VirtualService that has the action.
	namespace string
	// refused is a delegate that cannot be used, and unseen says why it is not known what one holds.
	refused *source.Backend
	unseen  error
}

func (s step) counts(gateway object.Ref, port int32) bool {
	namesIt := func(written string) bool { return gatewayRef(written, s.namespace) == gateway }
	return (s.Port == 0 || port == 0 || s.Port == port) && (len(s.Gateways) == 0 || slices.ContainsFunc(s.Gateways, namesIt))
}

func (s step) rule(in section) source.Rule {
	rule := s.match.rule(in)
	switch {
	case s.refused != nil: // Istio drops the rule. It is kept for doctor.
		rule.Conditions = []source.Condition{{Words: "a delegate that is not used", Holds: func(source.Request) (bool, error) { return false, nil }}}
	case s.unseen != nil:
		rule.Conditions = append(rule.Conditions, source.Doubtful("its delegate's rules", s.unseen))
	}
	return rule
}

func (s step) takesAll() bool { return s.refused == nil && s.unseen == nil && s.match.takesAll() }

func stepsOf(written ruleSpec, matches []match, namespace string) (steps []step) {
	if len(matches) == 0 {
		matches = []match{{}}
	}
	for _, one := range matches {
		steps = append(steps, step{match: one, action: written, namespace: namespace})
	}
	return steps
}
