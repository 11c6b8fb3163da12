// Package mirroring decides which Ingresses a Router mirrors, and where. The router part, DNS and the inspecting commands all call it.
package mirroring

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
)

// The annotations of an Ingress, which are kubernetes-pfsense-controller's.
const (
	AnnotationPrefix   = "haproxy-ingress-proxy.pfsense.org/"
	EnabledAnnotation  = AnnotationPrefix + "enabled"
	FrontendAnnotation = AnnotationPrefix + "frontend"
	BackendAnnotation  = AnnotationPrefix + "backend"
	TemplateAnnotation = AnnotationPrefix + "frontendDefinitionTemplate"
)

// Selector is the part of a Router that says which Ingresses are mirrored where. A nil one mirrors none.
type Selector struct {
	spec       *v1alpha1.HAProxyIngresses
	selection  *v1alpha1.IngressSelection
	trusted    []string
	namespaces labels.Selector
	labels     labels.Selector
	fields     fields.Selector
	hosts      *regexp.Regexp
}

// NewSelector compiles a Router. It returns nil for one that mirrors no Ingresses.
func NewSelector(firewall *v1alpha1.Router) (*Selector, error) {
	spec := firewall.Spec.HAProxy
	if spec == nil || spec.Ingresses == nil {
		return nil, nil
	}
	s := &Selector{spec: spec.Ingresses, selection: cmp.Or(spec.Ingresses.Select, &v1alpha1.IngressSelection{}), trusted: spec.TrustedNamespaces}
	const field = "spec.haproxy.ingresses.select"
	var err error
	if s.namespaces, err = source.CompileSelector(s.selection.NamespaceSelector); err != nil {
		return nil, fmt.Errorf("%s.namespaceSelector: %w", field, err)
	}
	if s.labels, err = source.CompileSelector(s.selection.LabelSelector); err != nil {
		return nil, fmt.Errorf("%s.labelSelector: %w", field, err)
	}
	if s.fields, err = fields.ParseSelector(s.selection.FieldSelector); err != nil {
		return nil, fmt.Errorf("%s.fieldSelector: %w", field, err)
	}
	if s.hosts, err = regexp.Compile(s.selection.HostRegex); err != nil {
		return nil, fmt.Errorf("%s.hostRegex: %w", field, err)
	}
	return s, nil
}

// NeedsNamespaces reports whether Mirror looks at the labels of namespaces.
func (s *Selector) NeedsNamespaces() bool { return s != nil && !s.namespaces.Empty() }

// Mirror is what an Ingress asks of a Router: each of Hosts, on each of Frontends, goes to Backend.
type Mirror struct {
	// Hosts are those of its rules that the Router admits, wildcards included.
	Hosts []string
	// Frontends are primary frontends. There are none if the Ingress is not selected, or is refused.
	Frontends []string
	Backend   string
	// Refusal says why a selected Ingress is not mirrored, and how to mend that.
	Refusal string
}

// Asks reports whether the Ingress is mirrored, or would be but for a refusal.
func (m Mirror) Asks() bool { return len(m.Frontends) > 0 || m.Refusal != "" }

// Mirror says where an Ingress is mirrored. The labels of its namespace are nil if that is not known to exist.
// Whether the frontends and the backend exist, and whether another namespace holds a host, only the firewall can tell.
func (s *Selector) Mirror(ingress *source.Meta, class string, hosts []string, namespace labels.Labels) Mirror {
	if s == nil || !s.selects(ingress, class, namespace) {
		return Mirror{}
	}
	mirror := Mirror{Backend: string(s.spec.Backend)}
	seen := map[string]bool{}
	for _, host := range hosts {
		if host = strings.ToLower(host); !seen[host] && s.AdmitsHost(host) {
			seen[host], mirror.Hosts = true, append(mirror.Hosts, host)
		}
	}
	for _, name := range s.spec.Frontends {
		mirror.Frontends = append(mirror.Frontends, string(name))
	}
	if listed, ok := ingress.Annotations.Lookup(FrontendAnnotation); ok {
		mirror.Frontends = object.SplitList(listed)
	}
	slices.Sort(mirror.Frontends)
	mirror.Frontends = slices.Compact(mirror.Frontends)
	if named, ok := ingress.Annotations.Lookup(BackendAnnotation); ok {
		mirror.Backend = strings.TrimSpace(named)
	}
	if mirror.Refusal = s.refusal(ingress, mirror); mirror.Refusal != "" {
		mirror.Frontends = nil
	}
	return mirror
}

func (s *Selector) selects(ingress *source.Meta, class string, namespace labels.Labels) bool {
	enabled := !s.selection.OptIn
	if consent, ok := ingress.Annotations.Lookup(EnabledAnnotation); ok {
		enabled = source.IsEnabled(consent)
	}
	return enabled && s.labels.Matches(ingress.Labels) &&
		s.fields.Matches(fields.Set{"metadata.name": ingress.Ref.Name, "metadata.namespace": ingress.Ref.Namespace}) &&
		source.Admits(s.selection.IngressClasses, class) &&
		(s.namespaces.Empty() || (namespace != nil && s.namespaces.Matches(namespace)))
}

// AdmitsHost reports whether a host matches select.hostRegex.
func (s *Selector) AdmitsHost(host string) bool { return s.hosts.MatchString(strings.ToLower(host)) }

// Trusts reports whether a namespace is among spec.haproxy.trustedNamespaces.
func (s *Selector) Trusts(namespace string) bool { return slices.Contains(s.trusted, namespace) }

func (s *Selector) refusal(ingress *source.Meta, mirror Mirror) string {
	switch {
	case len(mirror.Frontends) == 0:
		return "" // With no default, only annotated Ingresses are meant.
	case mirror.Backend == "":
		return "it has no backend; annotate it with " + BackendAnnotation + ", or set the Router's spec.haproxy.ingresses.backend"
	case s.Trusts(ingress.Ref.Namespace):
		return ""
	case strings.TrimSpace(ingress.Annotations.Get(TemplateAnnotation)) != "":
		// Leaving out only the template could drop an access control.
		return "its namespace may not use " + TemplateAnnotation + "; remove that, or add the namespace to the Router's spec.haproxy.trustedNamespaces"
	}
	for _, frontend := range mirror.Frontends {
		if name := v1alpha1.HAProxyName(frontend); !slices.Contains(s.spec.Frontends, name) && !slices.Contains(s.spec.AllowedFrontends, name) {
			return fmt.Sprintf("its namespace may not use the frontend %.80q; "+
				"name another, or add it to the Router's spec.haproxy.ingresses.allowedFrontends", name)
		}
	}
	if name := v1alpha1.HAProxyName(mirror.Backend); name != s.spec.Backend && !slices.Contains(s.spec.AllowedBackends, name) {
		return fmt.Sprintf("its namespace may not use the backend %.80q; "+
			"name another, or add it to the Router's spec.haproxy.ingresses.allowedBackends", name)
	}
	return ""
}
