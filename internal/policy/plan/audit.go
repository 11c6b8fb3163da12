package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// namedValues bounds how many values of one object a violation spells out.
const namedValues = 5

// Snapshot is what was read. A kind that it lacks is unknown, not empty.
type Snapshot map[object.Kind]Listing

// Listing is every object of one kind, or why they are unknown.
type Listing struct {
	Subjects map[object.Ref]*Subject
	Err      error
}

// NewListing returns a complete listing.
func NewListing(subjects ...*Subject) Listing {
	listing := Listing{Subjects: make(map[object.Ref]*Subject, len(subjects))}
	for _, subject := range subjects {
		listing.Subjects[subject.Ref] = subject
	}
	return listing
}

func (s Snapshot) get(kind object.Kind, namespace, name string) *Subject {
	return s[kind].Subjects[object.Ref{Kind: kind, Namespace: namespace, Name: name}]
}

// Report is the outcome of an audit. Only one with neither violations nor gaps means compliance.
type Report struct {
	// Violations are ordered by object and section.
	Violations []Violation
	Gaps       []Gap
	// Checked is how many objects were judged.
	Checked int
}

// Violation is one object that breaks one section.
type Violation struct {
	Object     object.Ref
	Section    Section
	Cause, Fix string
}

// Status returns the form that status and plans show.
func (v Violation) Status() v1alpha1.Violation {
	return v1alpha1.Violation{Object: v.Object.String(), Section: string(v.Section), Message: v.Cause + "; " + v.Fix}
}

// Gap says why a section was not checked, or not wholly.
type Gap struct {
	Section Section
	Err     error
}

func (g Gap) String() string { return fmt.Sprintf("%s is not checked: %v", g.Section, g.Err) }

// Audit returns the objects that admission would refuse from a caller who has no exemption.
// It passes over the endpoints that Kubernetes itself maintains.
func (p *Policy) Audit(snapshot Snapshot) Report {
	var report Report
	checked := map[object.Kind]bool{}
	for _, section := range p.Sections {
		judged, consulted := p.reads(section)
		if !report.knows(snapshot, section, consulted...) {
			continue
		}
		for _, kind := range judged {
			if report.knows(snapshot, section, kind) {
				p.auditKind(&report, snapshot, section, kind)
				checked[kind] = true
			}
		}
	}
	for kind := range checked {
		report.Checked += len(snapshot[kind].Subjects)
	}
	slices.SortFunc(report.Violations, func(a, b Violation) int {
		return cmp.Or(a.Object.Compare(b.Object), cmp.Compare(a.Section, b.Section))
	})
	return report
}

// knows records a gap for each kind that is unknown.
func (r *Report) knows(snapshot Snapshot, section Section, kinds ...object.Kind) bool {
	before := len(r.Gaps)
	for _, kind := range kinds {
		if listing, read := snapshot[kind]; !read {
			r.Gaps = append(r.Gaps, Gap{section, fmt.Errorf("the kind %s is not read yet", kind)})
		} else if listing.Err != nil {
			r.Gaps = append(r.Gaps, Gap{section, listing.Err})
		}
	}
	return len(r.Gaps) == before
}

func (p *Policy) auditKind(report *Report, snapshot Snapshot, section Section, kind object.Kind) {
	absent := map[string]bool{}
	for _, subject := range snapshot[kind].Subjects {
		if section == RestrictedEndpoints && maintained(snapshot, subject) {
			continue
		}
		causes := p.objections(snapshot, section, subject)
		if len(causes) == 0 {
			continue
		}
		if section == LimitSecretReferences {
			limited, known := p.limitsSecrets(snapshot, subject.Ref.Namespace)
			if !known {
				absent[subject.Ref.Namespace] = true
			}
			if !limited {
				continue
			}
		}
		if more := len(causes) - namedValues; more > 0 {
			causes = append(causes[:namedValues], fmt.Sprintf("and %d more", more))
		}
		report.Violations = append(report.Violations, Violation{subject.Ref, section, strings.Join(causes, ", "), p.fix(section)})
	}
	for _, name := range slices.Sorted(maps.Keys(absent)) {
		report.Gaps = append(report.Gaps, Gap{section, fmt.Errorf("the Namespace %s is not among the objects, so its labels are unknown", name)})
	}
}

func (p *Policy) objections(snapshot Snapshot, section Section, subject *Subject) (causes []string) {
	for _, field := range subject.fields {
		if field.section != section {
			continue
		}
		for _, value := range field.values {
			objection := ""
			switch section {
			case LimitSecretReferences:
				if !snapshot.get(object.ServiceAccount, subject.Ref.Namespace, subject.parent).has(field.name, value) {
					causes = append(causes, fmt.Sprintf("the Secret %.253q is not among the %s of the ServiceAccount %s", value, field.name, subject.parent))
				}
			case RestrictedEndpoints:
				objection = p.endpointObjection(value)
			default:
				objection = p.Ranges[section].objection(value)
			}
			if objection != "" {
				causes = append(causes, fmt.Sprintf("%.64q in %s %s", value, field.name, objection))
			}
		}
	}
	return causes
}

func (p *Policy) fix(section Section) string {
	switch section {
	case LimitSecretReferences:
		return "list it on the ServiceAccount, or take it out of the Pod"
	case RestrictedEndpoints:
		return "remove it, or give the Service a selector"
	case LoadBalancerStatus:
		return "have the load balancer assign another, or permit it in spec.loadBalancerStatus of the ExposurePolicy " + p.Name
	default:
		return fmt.Sprintf("remove it, or permit it in spec.%s of the ExposurePolicy %s", section, p.Name)
	}
}

func (p *Policy) limitsSecrets(snapshot Snapshot, name string) (limited, known bool) {
	var own labels.Set
	if p.needsNamespaceLabels() {
		namespace := snapshot.get(object.Namespace, "", name)
		if namespace == nil {
			return false, false
		}
		own = namespace.labels
	}
	return p.secretNamespaces.Matches(labels.Merge(own, labels.Set{corev1.LabelMetadataName: name})), true
}

// maintained reports endpoints that Kubernetes writes, and would overwrite if anyone else had.
// A label alone is not believed where the Service shows that no controller looks after them.
func maintained(snapshot Snapshot, endpoints *Subject) bool {
	ref := endpoints.Ref
	if ref.Namespace == metav1.NamespaceDefault && ref.Name == "kubernetes" {
		return true // The API server's own.
	}
	service := snapshot.get(object.Service, ref.Namespace, endpoints.parent)
	switch {
	case ref.Kind == object.Endpoints && service != nil:
		return service.selects
	case ref.Kind == object.Endpoints:
		return endpoints.manager == "endpoint-controller"
	case endpoints.manager == "endpointslice-controller.k8s.io":
		return service == nil || service.selects
	default:
		return endpoints.manager == "endpointslicemirroring-controller.k8s.io" // The Endpoints that it copies are judged.
	}
}
