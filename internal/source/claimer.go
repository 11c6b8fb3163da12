package source

import (
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// Objects is where the objects that a claim depends on are looked up.
type Objects interface {
	// Get returns nil for an object that does not exist.
	Get(ref object.Ref) Object
	All(kind object.Kind) iter.Seq[Object]
	// Members returns the objects whose GroupRefs has this one.
	Members(group object.Ref) []Object
	Slices(service object.Ref) []*EndpointSlice
}

// Claimer collects the names that one object asks of one DNSTarget. It has applied the selectors and annotations that all kinds share.
type Claimer interface {
	// Objects notes each lookup, so that the object is read again when the answer changes. Members are in order.
	Objects

	Selection() *Selection
	// Choice reads an annotation of the object that takes one of two words. Any other word withholds the object's records.
	Choice(name, first, second string) string
	// WithTemplate adds the name template's names to an object's own, where they are due.
	WithTemplate(own []string) []string
	// Targets applies the target annotations to the addresses, where the DNSTarget lets them count.
	Targets(annotations Pairs, addresses []string) []string
	// Parse makes a host canonical, or reports to the object's owner why it is no name.
	Parse(host string) (name string, ok bool)
	// ExactNames returns the selected hosts below which further names can stand, each once. It stops when the object is over a limit.
	ExactNames(hosts []string) iter.Seq[string]

	// Point claims the hosts, each with the same IP addresses or host names. With no targets, it only holds them.
	Point(hosts, targets []string)
	// LacksTarget reports why it is not known where the object's names should point. They stay as they are.
	LacksTarget(why error)
	// SkipPart reports a part of the object that could hold names, and cannot be read. None of the object's names is removed.
	SkipPart(why error)
	// SkipClusterIP reports the hosts that would point at these cluster IPs if the DNSTarget asked for that. It does not claim them.
	SkipClusterIP(hosts, clusterIPs []string, askedBy Annotation)
	// AddSRV claims a name with more SRV values.
	AddSRV(name string, values []string)
	// AddRecords claims the names of records that are written out in full.
	AddRecords(records []Record)
}

// Selection is the part of a DNSTarget that only some kinds read.
type Selection struct {
	v1alpha1.Selection

	// GatewayLabels is GatewaySelector, compiled.
	GatewayLabels               labels.Selector
	HasTemplate, TemplateAlways bool
	// StatusOnly says that target annotations do not count.
	StatusOnly bool
	// K8sGateway says that objects are read as k8s_gateway reads them. Domains are the DNSTarget's, to which it makes short names relative.
	K8sGateway bool
	Domains    []string
}

// ByIngressClass is the Kind.ImpliedBy of the kinds that have an ingress class.
func ByIngressClass(selection *v1alpha1.Selection) bool { return len(selection.IngressClasses) > 0 }

// Admits applies a list that, when left out, admits everything.
func Admits(listed []string, value string) bool {
	return len(listed) == 0 || slices.Contains(listed, value)
}

// ChooseHosts joins an object's own hosts and its hostname annotation, unless the annotation with this name restricts it to one of them.
func ChooseHosts(c Claimer, meta *Meta, name string, defined []string) (hosts []string, restricted bool) {
	defined = c.Selection().Qualify(defined)
	annotated := c.Selection().Counted(meta.Annotations).List("hostname")
	switch c.Choice(name, "annotation-only", "defined-hosts-only") {
	case "annotation-only":
		return annotated, true
	case "defined-hosts-only":
		return defined, true
	}
	return append(annotated, defined...), false
}

// Record is a record set as a user wrote it, unchecked. Its JSON form is that of external-dns.
type Record struct {
	Name          string     `json:"dnsName"`
	Type          string     `json:"recordType"`
	Targets       []string   `json:"targets"`
	TTL           int64      `json:"recordTTL"`
	SetIdentifier string     `json:"setIdentifier"`
	Properties    []Property `json:"providerSpecific"`
	// Flaw says which field has a value of the wrong type, if one has. The other fields are filled all the same.
	Flaw string `json:"-"`
}

// Property is a setting for a DNS provider.
type Property struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}
