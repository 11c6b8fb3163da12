package plan

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/keys"
)

// HostKind says where the objects of a source kind name hosts. The audit reads by it, and admission is compiled from it.
type HostKind struct {
	Kind object.Kind
	// Fields come on top of the annotations, which count on every kind.
	Fields []HostField
	// Former, if set, is an older name of the resource that some controllers still serve. Only admission covers it.
	Former schema.GroupResource
}

// HostField is one place in a spec.
type HostField struct {
	// Path has dots between its steps, and [] after a list. It is empty for the spec itself.
	Path string
	Form Form
}

// Steps splits Path.
func (f HostField) Steps() []string {
	return strings.FieldsFunc(f.Path, func(r rune) bool { return r == '.' })
}

// Form says how the value at a path gives hosts.
type Form int

// The values of Form.
const (
	// Name is a host.
	Name Form = iota
	// IngressRule has a host, or else takes all.
	IngressRule
	// DefaultBackend takes all hosts by being there.
	DefaultBackend
	// RouteSpec takes all hosts of its listeners, which admission cannot see, unless it has hostnames or only Services as parents.
	RouteSpec
	// AddedListener joins another's Gateway, and without a hostname takes all hosts on its port.
	// A Gateway's own listener without one does not count: it serves only what its routes name.
	AddedListener
	// DNSRecord has a name, and takes those below it too if its type is one of Delegating.
	DNSRecord
	// IstioHost may have a namespace and a slash before the host.
	IstioHost
	// TraefikRule is an expression of matchers.
	TraefikRule
	// OpenShiftSpec has a host that may stand for a wildcard, or a subdomain of whichever router takes it.
	OpenShiftSpec
)

// Delegating matches the types of record that hand over all names below their own. external-dns can write them.
const Delegating = `(?i)^(NS|DNAME)$`

// These stand for hosts that are not spelled out. None is a plain host, so each counts as every name.
const (
	NoHost       = "(a rule without a host)"
	NoHostnames  = "(a route without hostnames)"
	NoListener   = "(a listener without a hostname)"
	AnyByDefault = "(a default backend)"
	NoMatcher    = "(a rule with an alternative that lacks a plain host matcher)"
	OnlyLabel    = "(a subdomain without a host)"
	Embedded     = "(hosts in a pattern or a snippet)"
)

var (
	routeFields = []HostField{{"hostnames[]", Name}, {"", RouteSpec}}
	matchFields = []HostField{{"routes[].match", TraefikRule}, {"tls.domains[].main", Name}, {"tls.domains[].sans[]", Name}}
)

// HostKinds has each source kind that lives in a namespace and claims or routes names. A test ties it to the table of source kinds.
var HostKinds = []HostKind{
	{Kind: object.Ingress, Fields: []HostField{{"rules[]", IngressRule}, {"tls[].hosts[]", Name}, {"defaultBackend", DefaultBackend}}},
	{Kind: object.Service},
	{Kind: object.Gateway, Fields: []HostField{{"listeners[].hostname", Name}}},
	{
		Kind: object.ListenerSet, Fields: []HostField{{"listeners[]", AddedListener}},
		Former: schema.GroupResource{Group: "gateway.networking.x-k8s.io", Resource: "xlistenersets"},
	},
	{Kind: object.HTTPRoute, Fields: routeFields},
	{Kind: object.GRPCRoute, Fields: routeFields},
	{Kind: object.TLSRoute, Fields: routeFields},
	{Kind: object.TCPRoute},
	{Kind: object.UDPRoute},
	{Kind: object.DNSEndpoint, Fields: []HostField{{"endpoints[]", DNSRecord}}},
	{Kind: "IngressRoute", Fields: matchFields, Former: schema.GroupResource{Group: "traefik.containo.us", Resource: "ingressroutes"}},
	{Kind: "IngressRouteTCP", Fields: matchFields, Former: schema.GroupResource{Group: "traefik.containo.us", Resource: "ingressroutetcps"}},
	{Kind: object.IstioGateway, Fields: []HostField{{"servers[].hosts[]", IstioHost}}},
	{Kind: "VirtualService", Fields: []HostField{{"hosts[]", Name}, {"tls[].match[].sniHosts[]", Name}}},
	{Kind: "Route", Fields: []HostField{{"", OpenShiftSpec}}},
}

// KindsWithHosts returns the names in HostKinds.
func KindsWithHosts() (names []object.Kind) {
	for _, kind := range HostKinds {
		names = append(names, kind.Kind)
	}
	return names
}

// HostAnnotation matches the keys whose values list hosts: those that DNS programs publish, and those by which ingress
// controllers serve or certify further names. A controller's prefix can often be chosen, so any counts.
var HostAnnotation = `^(` + alternatives(source.AnnotationPrefixes) + `|coredns[.]io/)(` + alternatives(nameKeys()) + `)$` +
	`|/(server-alias|redirect-from|host-aliases|hostname-extension|router[.]tls[.]domains[.][0-9]+[.](main|sans))$`

// An annotation whose key matches EmbeddingAnnotation, and whose key=value matches EmbeddedHosts, names hosts in a language of its own.
const (
	EmbeddingAnnotation = `/(server-alias-regex|redirect-from-regex|server-snippet|conditions[.].+)$`
	EmbeddedHosts       = `(?is)/(server-alias|redirect-from)-regex=.|server_name|host-?header|\\u`
)

// An Ingress with an annotation whose key matches TwinAnnotation, and whose value matches SwitchedOn, also answers for the www twin of each host.
const (
	TwinAnnotation = `/from-to-www-redirect$`
	SwitchedOn     = `(?i)^\s*(1|t|true)\s*$`
)

func nameKeys() (names []string) {
	for _, key := range keys.All {
		if key.Use == keys.Names {
			names = append(names, key.Name)
		}
	}
	return names
}

func alternatives(texts []string) string {
	texts = slices.Clone(texts)
	for i, text := range texts {
		texts[i] = regexp.QuoteMeta(text)
	}
	return strings.Join(texts, "|")
}

// CEL has no parser, so a rule of Traefik's is judged by its shape: its tokens, with H for a matcher of plain hosts, o for
// any other matcher and ? for what is neither that nor an operator. In a bounded shape each alternative requires an H.
const (
	RuleToken     = `[A-Za-z]+\s*\((\s*(` + "`[^`]*`" + `|"([^"\\]|\\.)*")\s*,?)*\s*\)|\S`
	RuleOperators = "()!&|"
	HostMatcher   = `^(?i:Host|HostHeader|HostSNI)\s*\((\s*` + quote + MatchedHost + quote + `\s*,?)+\s*\)$`
	MatchedHost   = `[\w.*-]+`
	// BoundedShape matches a shape with || at its end.
	BoundedShape = `^((` + conjunction + `|\(` + conjunction + `\))\|\|)+$`

	quote       = "[`\"]"
	anyTerm     = `!*([Ho]|\(([Ho!&|]|\([Ho!&|]*\))*\))`
	conjunction = `(` + anyTerm + `&&)*(H|\(H(\|\|H)*\))(&&` + anyTerm + `)*`
)
