//go:build simulate

package simulate

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/program"
	"github.com/portico-k8s/portico/test/soak/model"
)

const (
	reservedDomain   = "pay." + zone
	admissionVersion = "admissionregistration.k8s.io/v1"
	admissionPolicy  = "ValidatingAdmissionPolicy"
	generatedSuffix  = ".exposure.portico.dev"
)

// policies are an ExposurePolicy that reserves a domain, and one for external IPs that keeps changing and being replaced.
type policies struct {
	*installation

	all     map[string]*model.Policy
	current *model.Policy
	// generated has the spec of each admission object, by its kind and name.
	generated map[string]string
	offenders int
}

func (in *installation) addPolicies() {
	p := &policies{installation: in, all: map[string]*model.Policy{"hosts": {Name: "hosts"}}, generated: map[string]string{}}
	in.reserves = true
	for _, t := range in.targets {
		t.model.Reserved[reservedDomain] = shop
	}
	in.apply(`{apiVersion: portico.dev/v1alpha1, kind: ExposurePolicy, metadata: {name: hosts},
  spec: {hosts: [{domains: [%s], namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}}]}}`, reservedDomain, shop)
	in.apply(`{apiVersion: %s, kind: %s, metadata: {name: someone-elses, labels: {%s: "yes"}}}`, admissionVersion, admissionPolicy, usersLabel)
	p.replace()
	in.observers, in.checks = append(in.observers, p.judge), append(in.checks, p.converged)
	in.racers = append(in.racers, func(r *http.Request) bool {
		return strings.Contains(r.URL.Path, "/validatingadmissionpolic") && p.deleteByHand(in.random("race", in.moment()))
	})
	in.inStorm("ExposurePolicy", 10*time.Second, p.step)
}

func (p *policies) step(draw *rand.Rand) {
	switch draw.IntN(5) {
	case 0:
		p.replace()
	case 1:
		p.offenders++
		p.apply(`{apiVersion: v1, kind: Service, metadata: {name: offender-%d, namespace: %s, labels: {%s: "yes"}}, spec: {externalIPs: [192.0.2.1]}}`,
			p.offenders, intruder, usersLabel)
	case 2:
		if p.deleteByHand(draw) {
			p.recordFault(objectEdited, "an admission object")
		}
	default:
		p.allowNext()
	}
}

func (p *policies) replace() {
	if old := p.current; old != nil {
		p.record("%s is deleted", old.Name)
		old.Withdrawn = true
		p.remove("portico.dev/v1alpha1", "ExposurePolicy", "", old.Name)
	}
	p.current = &model.Policy{Name: fmt.Sprint("addresses-", p.next())}
	p.all[p.current.Name] = p.current
	p.allowNext()
}

func (p *policies) allowNext() {
	n := p.next()
	p.current.Allow(fmt.Sprintf("172.%d.%d.0/24", 16+n/256, n%256))
	p.record("%s is to allow %s", p.current.Name, p.current.Wanted())
	p.apply(`{apiVersion: portico.dev/v1alpha1, kind: ExposurePolicy, metadata: {name: %s}, spec: {externalIPs: {allow: [%s]}}}`,
		p.current.Name, p.current.Wanted())
}

func (p *policies) deleteByHand(draw *rand.Rand) bool {
	if len(p.generated) == 0 {
		return false
	}
	kind, name, _ := strings.Cut(pick(draw, slices.Sorted(maps.Keys(p.generated))), "/")
	return p.remove(admissionVersion, kind, "", name)
}

// owner returns the policy that an admission object's name says it is for, or nil.
func (p *policies) owner(name string) *model.Policy {
	name = strings.TrimSuffix(name, generatedSuffix)
	return p.all[name[strings.LastIndex(name, ".")+1:]]
}

func (p *policies) judge(c change) {
	name := c.object().GetKind() + "/" + c.object().GetName()
	if !strings.HasSuffix(name, generatedSuffix) {
		return
	}
	if delete(p.generated, name); c.after != nil {
		p.generated[name] = fmt.Sprint(c.after.Object["spec"])
	}
	p.record("%s is there: %t, by hand: %t", name, c.after != nil, c.by == nil)
	if c.by != nil {
		p.violate(p.owner(name).Judge(name, p.generated[name]))
	}
}

// admit is the one thing that the part needs of admission. It refuses a probe with the message of the policy that the probe names.
func (in *installation) admit(probe *http.Request) (refusal []byte) {
	var policy admissionv1.ValidatingAdmissionPolicy
	if name := probe.URL.Query().Get("fieldManager"); !strings.HasSuffix(name, generatedSuffix) || !in.get("", name, &policy) {
		return nil
	}
	cause := errors.New(policy.Name + " denied the request: " + policy.Spec.Validations[0].MessageExpression)
	status := apierrors.NewForbidden(schema.GroupResource{Resource: "exposurepolicies"}, "", cause).Status()
	status.APIVersion, status.Kind = "v1", "Status"
	refusal, err := json.Marshal(status)
	program.Must(in, err)
	return refusal
}

func (p *policies) converged() *model.Violation {
	for _, name := range slices.Sorted(maps.Keys(p.generated)) {
		if p.owner(name).Withdrawn {
			return diverges(p.owner(name).Name, "has left %s behind", name)
		}
	}
	name := "external-ips." + p.current.Name + generatedSuffix
	if !strings.Contains(p.generated[admissionPolicy+"/"+name], p.current.Wanted()) || !strings.Contains(p.generated[admissionPolicy+"Binding/"+name], "Deny") {
		return diverges(p.current.Name, "is not enforced with %s", p.current.Wanted())
	}
	var policy v1alpha1.ExposurePolicy
	for _, name := range []string{"hosts", p.current.Name} {
		policy = v1alpha1.ExposurePolicy{}
		if p.get("", name, &policy); !meta.IsStatusConditionTrue(policy.Status.Conditions, "Ready") {
			return diverges(name, "has the conditions %v", policy.Status.Conditions)
		}
	}
	if count := ptr.Deref(policy.Status.ViolationCount, -1); int(count) != p.offenders {
		return diverges(policy.Name, "counts %d violations, want %d", count, p.offenders)
	}
	return nil
}
