package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership/reserved"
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

func (s Snapshot) namespace(name string) reserved.Namespace {
	return reserved.Namespace{Name: name, Labels: func() map[string]string {
		if found := s.get(object.Namespace, "", name); found != nil {
			return found.labels
		}
		return nil
	}}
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
		absent := map[string]bool{}
		for _, kind := range judged {
			if report.knows(snapshot, section, kind) {
				p.auditKind(&report, snapshot, section, kind, absent)
				checked[kind] = true
			}
		}
		for _, name := range slices.Sorted(maps.Keys(absent)) {
			report.Gaps = append(report.Gaps, Gap{section, fmt.Errorf("the Namespace %s is not among the objects, so its labels are unknown", name)})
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

func (p *Policy) auditKind(report *Report, snapshot Snapshot, section Section, kind object.Kind, absent map[string]bool) {
	for _, subject := range snapshot[kind].Subjects {
		if section == RestrictedEndpoints && maintained(snapshot, subject) {
			continue
		}
		causes, unknown := p.objections(snapshot, section, subject)
		if unknown {
			absent[subject.Ref.Namespace] = true
		}
		if more := len(causes) - namedValues; more > 0 {
			causes = append(causes[:namedValues], fmt.Sprintf("and %d more", more))
		}
		if len(causes) > 0 {
			report.Violations = append(report.Violations, Violation{subject.Ref, section, strings.Join(causes, ", "), p.fix(section)})
		}
	}
}

// objections also says whether a value could not be judged for want of the namespace's labels.
func (p *Policy) objections(snapshot Snapshot, section Section, subject *Subject) (causes []string, unknown bool) {
	for _, field := range subject.fields {
		if field.section != section {
			continue
		}
		for _, value := range field.values {
			switch verdict, cause := p.judge(snapshot, subject, field, value); verdict {
			case reserved.Refused:
				causes = append(causes, cause)
			case reserved.Unknown:
				unknown = true
			}
		}
	}
	return causes, unknown
}

// judge returns the cause too if the value is refused.
func (p *Policy) judge(snapshot Snapshot, subject *Subject, field field, value string) (verdict reserved.Verdict, cause string) {
	namespace, objection := snapshot.namespace(subject.Ref.Namespace), ""
	switch field.section {
	case LimitSecretReferences:
		return p.judgeSecret(snapshot, subject, field, value)
	case Hosts:
		var by reserved.Reservation
		if verdict, by = p.Domains.Judge(value, namespace); verdict == reserved.Refused {
			objection = by.Objection(value)
		}
	case ServiceTypes:
		if owners, listed := p.Types[value]; listed {
			if verdict = owners.Judge(namespace); verdict == reserved.Refused {
				objection = fmt.Sprintf("is reserved for namespaces with %.200s", owners)
			}
		}
	case RestrictedEndpoints:
		objection = p.endpointObjection(value)
	default:
		objection = p.Ranges[field.section].objection(value)
	}
	if objection == "" {
		return verdict, ""
	}
	return reserved.Refused, fmt.Sprintf("%.100q in %s %s", value, field.name, objection)
}

func (p *Policy) judgeSecret(snapshot Snapshot, pod *Subject, field field, name string) (reserved.Verdict, string) {
	if snapshot.get(object.ServiceAccount, pod.Ref.Namespace, pod.parent).has(field.name, name) {
		return reserved.Permitted, ""
	}
	switch p.secretNamespaces.Judge(snapshot.namespace(pod.Ref.Namespace)) {
	case reserved.Unknown:
		return reserved.Unknown, ""
	case reserved.Refused: // The selector picks the namespaces that are limited, and this is none of them.
		return reserved.Permitted, ""
	default:
		return reserved.Refused, fmt.Sprintf("the Secret %.253q is not among the %s of the ServiceAccount %s", name, field.name, pod.parent)
	}
}

func (p *Policy) fix(section Section) string {
	switch section {
	case Hosts:
		return "name each host in full and outside that domain, or add the namespace to spec.hosts or spec.anyHostNamespaces of the ExposurePolicy " + p.Name
	case ServiceTypes:
		return "use the type ClusterIP, or add the namespace to spec.serviceTypes of the ExposurePolicy " + p.Name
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
