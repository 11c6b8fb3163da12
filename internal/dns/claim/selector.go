package claim

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/nametemplate"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/keys"
	"github.com/portico-k8s/portico/internal/source/kinds"
)

// Selector is the part of a DNSTarget that says which objects count, and how to read them.
type Selector struct {
	target  string
	domains []string
	kinds   []object.Kind
	// unimplied are the default kinds that only the lack of select.kinds leaves out.
	unimplied   []object.Kind
	namespaces  labels.Selector
	labels      labels.Selector
	annotations labels.Selector
	selection   source.Selection

	hosts *regexp.Regexp
	// excluded is nil if no name is.
	excluded *regexp.Regexp
	// template is nil if there is none.
	template nametemplate.Template
	ttl      uint32
	// route53 is nil for other backends.
	route53 *v1alpha1.Route53Backend
	// mirror is nil without spec.mirrored.
	mirror *mirror
	// readers stands for all DNSTargets. It is nil until ReportAnnotations.
	readers *keys.Readers
	// authorities select for the other DNSTargets that have zones of their own.
	authorities []*Selector
}

// NewSelector compiles a DNSTarget that has its defaults.
func NewSelector(target *v1alpha1.DNSTarget) (*Selector, error) {
	var selection v1alpha1.Selection
	if target.Spec.Select != nil {
		selection = *target.Spec.Select
	}
	var problems []error
	compileLabels := func(field string, written *metav1.LabelSelector) labels.Selector {
		compiled, err := source.CompileSelector(written)
		problems = append(problems, inField("select."+field, err))
		return compiled
	}
	compileRegex := func(field, written string) *regexp.Regexp {
		compiled, err := regexp.Compile(written)
		problems = append(problems, inField("select."+field, err))
		return compiled
	}
	selector := &Selector{
		target:      target.Name,
		route53:     target.Spec.Route53,
		namespaces:  compileLabels("namespaceSelector", selection.NamespaceSelector),
		labels:      compileLabels("labelSelector", selection.LabelSelector),
		annotations: compileLabels("annotationSelector", selection.AnnotationSelector),
		selection: source.Selection{
			Selection: selection, GatewayLabels: compileLabels("gatewaySelector", selection.GatewaySelector),
			HasTemplate: target.Spec.NameTemplate != "", TemplateAlways: target.Spec.NameTemplateAlways,
			StatusOnly: target.Spec.TargetFrom == v1alpha1.TargetFromStatus,
			K8sGateway: target.Spec.Conventions == v1alpha1.ConventionsK8sGateway,
		},
		hosts: compileRegex("hostRegex", selection.HostRegex),
		ttl:   uint32(target.Spec.TTL.Duration / time.Second),
	}
	selector.kinds, selector.unimplied = selectedKinds(&selection)
	for _, domain := range target.Spec.Domains {
		selector.domains = append(selector.domains, dnsname.Canonical(domain))
	}
	selector.selection.Domains = selector.domains
	if selection.ExcludeHostRegex != "" {
		selector.excluded = compileRegex("excludeHostRegex", selection.ExcludeHostRegex)
	}
	if spec := target.Spec.Mirrored; spec != nil {
		hosts, err := regexp.Compile(spec.HostRegex)
		problems = append(problems, inField("mirrored.hostRegex", err))
		selector.mirror = &mirror{names: Selector{target: target.Name, hosts: hosts, ttl: selector.ttl}, targetDryRun: target.Spec.DryRun}
		if spec.Only {
			selector.kinds, selector.unimplied, selector.namespaces = nil, nil, labels.Everything()
		}
	}
	var err error
	if target.Spec.NameTemplate != "" {
		selector.template, err = nametemplate.Compile(target.Spec.NameTemplate)
	}
	if err = cmp.Or(append(problems, inField("nameTemplate", err))...); err != nil {
		return nil, err
	}
	return selector, nil
}

func inField(field string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("spec.%s: %w", field, err)
}

func (s *Selector) admitsHost(name string) bool {
	return s.hosts.MatchString(name) && (s.excluded == nil || !s.excluded.MatchString(name))
}

// selects applies the tests that all kinds share.
func (c *claimer) selects() bool {
	if !c.selector.labels.Matches(c.meta.Labels) || !c.selector.annotations.Matches(c.meta.Annotations) {
		return false
	}
	if c.namesOtherTargets() {
		return false
	}
	consent, err := c.annotations().Consent()
	if err != nil {
		c.withhold(InvalidAnnotation, err)
	} else if consent == source.OptedOut || (c.selector.selection.OptIn && consent != source.OptedIn) {
		return false
	}
	return c.inSelectedNamespace()
}

// annotations returns those of the object that count for the DNSTarget.
func (c *claimer) annotations() source.Pairs { return c.selector.selection.Counted(c.meta.Annotations) }

func (c *claimer) inSelectedNamespace() bool {
	return c.meta.Ref.Namespace == "" || source.NamespaceMatches(c.selector.namespaces, c.meta.Ref.Namespace, c.Get)
}

// admits applies the tests of the object's kind.
func (c *claimer) admits(one source.Object) bool {
	admitted := kinds.ByName[c.meta.Ref.Kind].Admitted
	return admitted == nil || admitted(one, c)
}

func (c *claimer) namesOtherTargets() bool {
	_, listed := c.meta.Annotations.Find("dns-targets")
	return listed && !slices.Contains(c.meta.Annotations.List("dns-targets"), c.selector.target)
}
