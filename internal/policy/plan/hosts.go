package plan

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/source"
)

var (
	hostAnnotation      = regexp.MustCompile(HostAnnotation)
	embeddingAnnotation = regexp.MustCompile(EmbeddingAnnotation)
	embeddedHosts       = regexp.MustCompile(EmbeddedHosts)
	twinAnnotation      = regexp.MustCompile(TwinAnnotation)
	switchedOn          = regexp.MustCompile(SwitchedOn)
	delegating          = regexp.MustCompile(Delegating)
	ruleToken           = regexp.MustCompile(RuleToken)
	hostMatcher         = regexp.MustCompile(HostMatcher)
	matchedHost         = regexp.MustCompile(MatchedHost)
	boundedShape        = regexp.MustCompile(BoundedShape)
)

// malformed stands for a value of the wrong type, which a CRD without a schema lets in. Admission refuses it with CEL's error.
const malformed = "(a value of the wrong type)"

// ReduceCustom is Reduce for one of HostKinds that comes with a CRD. spec is decoded JSON.
func ReduceCustom(kind object.Kind, meta metav1.Object, spec any) *Subject {
	return newSubject(kind, meta).withHosts(meta.GetAnnotations(), spec)
}

func (s *Subject) withHosts(annotations map[string]string, spec any) *Subject {
	kind := HostKinds[slices.IndexFunc(HostKinds, func(kind HostKind) bool { return kind.Kind == s.Ref.Kind })]
	for _, field := range kind.Fields {
		name := strings.TrimSuffix("spec."+strings.ReplaceAll(field.Path, "[]", ""), ".")
		s.with(Hosts, name, folded(field.Form.hostsAt(spec, field.Steps()))...)
	}
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		switch name, value := "the annotation "+key, annotations[key]; {
		case hostAnnotation.MatchString(key):
			s.with(Hosts, name, folded(source.SplitValues(value))...)
		case embeddingAnnotation.MatchString(key) && embeddedHosts.MatchString(key+"="+value):
			s.with(Hosts, name, Embedded)
		case kind.Kind == object.Ingress && twinAnnotation.MatchString(key) && switchedOn.MatchString(value):
			s.with(Hosts, name, twinsOf(spec)...)
		}
	}
	return s
}

func twinsOf(ingressSpec any) (twins []string) {
	for _, host := range Name.hostsAt(ingressSpec, []string{"rules[]", "host"}) {
		twins = append(twins, nginx.WWWTwin(host))
	}
	return folded(twins)
}

// folded does what CEL does, which joins all hosts with commas and changes the case of ASCII alone.
func folded(hosts []string) []string {
	lower := strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r - 'A' + 'a'
		}
		return r
	}, strings.Join(hosts, ","))
	return strings.Split(strings.ReplaceAll(lower+",", ".,", ","), ",")
}

func (f Form) hostsAt(value any, steps []string) (hosts []string) {
	if value == nil {
		return nil
	}
	if len(steps) == 0 {
		return f.hostsIn(value)
	}
	name, repeated := strings.CutSuffix(steps[0], "[]")
	fields, isObject := value.(map[string]any)
	items, isList := fields[name].([]any)
	switch {
	case !isObject, repeated && !isList && fields[name] != nil:
		return []string{malformed}
	case !repeated:
		items = []any{fields[name]}
	}
	for _, item := range items {
		hosts = append(hosts, f.hostsAt(item, steps[1:])...)
	}
	return hosts
}

func (f Form) hostsIn(value any) []string {
	text, isText := value.(string)
	if !isText {
		text = malformed
	}
	switch f {
	case IngressRule:
		return []string{cmp.Or(textAt(value, "host"), NoHost)}
	case DefaultBackend:
		return []string{AnyByDefault}
	case RouteSpec:
		return hostlessRoute(value)
	case AddedListener:
		if protocol := textAt(value, "protocol"); protocol == "TCP" || protocol == "UDP" {
			return []string{textAt(value, "hostname")}
		}
		return []string{cmp.Or(textAt(value, "hostname"), NoListener)}
	case DNSRecord:
		name := textAt(value, "dnsName")
		if delegating.MatchString(textAt(value, "recordType")) {
			return []string{name, "*." + name}
		}
		return []string{name}
	case IstioHost:
		return []string{text[strings.LastIndex(text, "/")+1:]}
	case TraefikRule:
		return matchedHosts(text)
	case OpenShiftSpec:
		return openShiftHosts(value)
	default:
		return []string{text}
	}
}

func textAt(value any, name string) string { return cmp.Or(Name.hostsAt(value, []string{name})...) }

func hostlessRoute(spec any) []string {
	fields, _ := spec.(map[string]any)
	parents, _ := fields["parentRefs"].([]any)
	inMesh := len(parents) > 0 && !slices.ContainsFunc(parents, func(parent any) bool { return textAt(parent, "kind") != "Service" })
	if inMesh || textAt(spec, "hostnames[]") != "" {
		return nil
	}
	return []string{NoHostnames}
}

func openShiftHosts(spec any) []string {
	host := textAt(spec, "host")
	switch _, parent, found := strings.Cut(host, "."); {
	case host == "" && textAt(spec, "subdomain") != "":
		return []string{OnlyLabel}
	case textAt(spec, "wildcardPolicy") != "Subdomain":
		return []string{host}
	case found:
		return []string{host, "*." + parent}
	default:
		return []string{host, "*"}
	}
}

func matchedHosts(rule string) (hosts []string) {
	var shape strings.Builder
	for _, token := range ruleToken.FindAllString(rule, -1) {
		switch {
		case hostMatcher.MatchString(token):
			_, arguments, _ := strings.Cut(token, "(")
			hosts = append(hosts, matchedHost.FindAllString(arguments, -1)...)
			shape.WriteString("H")
		case strings.Contains(RuleOperators, token):
			shape.WriteString(token)
		case strings.HasSuffix(token, ")"):
			shape.WriteString("o")
		default:
			shape.WriteString("?")
		}
	}
	if !boundedShape.MatchString(shape.String() + "||") {
		hosts = append(hosts, NoMatcher)
	}
	return hosts
}
