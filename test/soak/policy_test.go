//go:build soak

package soak

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"path"
	"reflect"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/soak/model"
)

// The owner keeps editing one ExposurePolicy, which must refuse every probe. A hand lifts the other, which must come back.
// They are two because nothing tells when the API server has loaded a restored object, so a probe after that proves nothing.
const (
	editedPolicy = "edited"
	liftedPolicy = "lifted"

	generatedSuffix = ".exposure.portico.dev"
	admissionPolicy = "ValidatingAdmissionPolicy"
)

// reservations are the edited policy's, so every claim depends on it.
var reservations = model.Reservations{zone: appsNamespace}

type policies struct {
	*soak

	// tenant has no exemption.
	tenant   client.Client
	networks int
	model    model.Policy // Needs the history's lock.
}

func (s *soak) newPolicies() *policies {
	p := &policies{soak: s, model: model.Policy{Name: editedPolicy}, tenant: s.newTenant()}
	// Admission does not stop what is older than the policy, so DNSTargets and the Router must.
	intruder, address := &model.Claim{Namespace: rivalNamespace, Object: "intruder", Host: "pay." + zone}, "10.63.0.1"
	s.history.claims[address] = intruder
	s.Put(mirrored(intruder, address))
	s.Put(p.nextEdit(), exposurePolicy(liftedPolicy, `serviceTypes: [{types: [ExternalName], namespaceSelector: {matchLabels: {edge: "true"}}}]`))
	return p
}

func (s *soak) newTenant() client.Client {
	named := metav1.ObjectMeta{Name: "tenant"}
	s.Put(&rbacv1.ClusterRole{ObjectMeta: named, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{"", "networking.k8s.io"}, Resources: []string{"services", "ingresses"}, Verbs: []string{"create"}},
	}}, &rbacv1.ClusterRoleBinding{
		ObjectMeta: named, Subjects: []rbacv1.Subject{{Kind: "User", Name: named.Name}}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: named.Name},
	})
	config, _ := s.User(s, named.Name)
	tenant, err := client.New(config, client.Options{Mapper: s.Client.RESTMapper()})
	harness.Must(s, err)
	return client.NewDryRunClient(tenant)
}

func exposurePolicy(name, spec string) *v1alpha1.ExposurePolicy {
	policy := &v1alpha1.ExposurePolicy{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &policy.Spec); err != nil {
		panic(err)
	}
	return policy
}

func (p *policies) names() []string { return []string{editedPolicy, liftedPolicy} }

// nextEdit allows another network for external IPs.
func (p *policies) nextEdit() *v1alpha1.ExposurePolicy {
	p.networks++
	network := fmt.Sprintf("172.%d.%d.0/24", 16+p.networks/256, p.networks%256)
	p.history.add(editedPolicy+" is to allow "+network, func() { p.model.Allow(network) })
	return exposurePolicy(editedPolicy, fmt.Sprintf(
		"externalIPs: {allow: [%s]}, hosts: [{domains: [%s], namespaceSelector: {matchLabels: {%s: %s}}}]", network, zone, corev1.LabelMetadataName, appsNamespace))
}

func (p *policies) edit(l lane) {
	for l.pause(time.Second, 8*time.Second) {
		next := p.nextEdit()
		p.admin(func(api client.Client) error { return api.Patch(p.ctx, next, client.Merge) })
	}
}

func offender(spec corev1.ServiceSpec) *corev1.Service {
	spec.Ports = []corev1.ServicePort{{Port: 443}}
	return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: rivalNamespace, Name: "offender"}, Spec: spec}
}

// forbidden returns what the edited policy never allows.
func (p *policies) forbidden() []client.Object {
	return []client.Object{offender(corev1.ServiceSpec{ExternalIPs: []string{"192.0.2.1"}}), harness.Ingress(rivalNamespace, "offender", "www."+zone)}
}

var errAdmitted = errors.New("admitted what it forbids")

// refuses returns nil if a policy refuses to let the tenant create an object.
func (p *policies) refuses(policy string, object client.Object) error {
	err := p.tenant.Create(p.ctx, object)
	switch {
	case err == nil:
		return fmt.Errorf("%w: a %T", errAdmitted, object)
	case strings.Contains(err.Error(), fmt.Sprintf("ExposurePolicy %q", policy)):
		return nil
	}
	return err
}

// probe goes on while the API server restarts. It also reads which network is in force.
func (p *policies) probe(l lane) {
	for l.pause(200*time.Millisecond, 600*time.Millisecond) {
		err := p.refuses(editedPolicy, pick(l.Rand, p.forbidden()))
		if errors.Is(err, errAdmitted) {
			p.violate(&model.Violation{Rule: model.PolicyStays, Subject: editedPolicy, Detail: err.Error()})
		}
		stored, unread := p.generated(admissionPolicy, "external-ips."+editedPolicy)
		p.history.Lock()
		if err == nil {
			p.history.refusals++
		}
		var violation *model.Violation
		if unread == nil {
			violation = p.model.Judge(stored.GetName(), fmt.Sprint(stored.Object["spec"]))
		}
		p.history.Unlock()
		p.violate(violation)
	}
}

// judgeRequest takes one of Portico's. An object that is deleted and made again may be gone for too short a time for a probe.
func (p *policies) judgeRequest(r *http.Request) {
	if r.Method == http.MethodDelete && strings.HasSuffix(r.URL.Path, editedPolicy+generatedSuffix) {
		p.history.Lock()
		violation := p.model.Judge(path.Base(r.URL.Path), "")
		p.history.Unlock()
		p.violate(violation)
	}
}

func (p *policies) generated(kind, name string) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(admissionv1.SchemeGroupVersion.WithKind(kind))
	return object, p.Client.Get(p.ctx, client.ObjectKey{Name: name + generatedSuffix}, object)
}

// editByHand takes one of the lifted policy's admission objects each time that it is restored.
func (p *policies) editByHand(l lane) {
	for l.pause(time.Second, 6*time.Second) {
		kind, deletes := admissionPolicy+pick(l.Rand, []string{"", "Binding"}), l.IntN(2) == 0
		if l.pursue(func() bool { return p.lift(kind, deletes) == nil }) {
			p.history.recordFault(admissionEdited, fmt.Sprint(kind, ", deleted: ", deletes))
		}
	}
}

// lift deletes an admission object or makes it harmless. It fails if that is so already.
func (p *policies) lift(kind string, deletes bool) error {
	p.apiUp.RLock()
	defer p.apiUp.RUnlock()
	object, err := p.generated(kind, "service-types."+liftedPolicy)
	if err != nil {
		return err
	}
	spec := object.Object["spec"].(map[string]any)
	field, harmless := "validationActions", []any{"Audit"}
	if kind == admissionPolicy {
		field, harmless = "validations", []any{map[string]any{"expression": "true"}}
	}
	switch {
	case reflect.DeepEqual(spec[field], harmless):
		return errors.New("is not restored")
	case deletes:
		return p.Client.Delete(p.ctx, object)
	}
	spec[field] = harmless
	return p.Client.Update(p.ctx, object)
}

// converged demands that the API server enforces both policies as they now are, and that their statuses say so.
func (p *policies) converged() error {
	for _, name := range p.names() {
		var policy v1alpha1.ExposurePolicy
		if err := p.Client.Get(p.ctx, client.ObjectKey{Name: name}, &policy); err != nil {
			return err
		}
		violations := map[string]int32{editedPolicy: 1}[name] // The intruder.
		if status := policy.Status; status.ObservedGeneration != policy.Generation || !harness.HasCondition(status.Conditions, "Ready=True/Enforced") ||
			ptr.Deref(status.ViolationCount, -1) != violations {
			return fmt.Errorf("%s has the status %+v, want Enforced with %d violations", name, status, violations)
		}
	}
	err := p.refuses(liftedPolicy, offender(corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "elsewhere.example"}))
	for _, object := range p.forbidden() {
		err = errors.Join(err, p.refuses(editedPolicy, object))
	}
	allowed := netip.MustParsePrefix(p.model.Wanted()).Addr().Next().String()
	return errors.Join(err, p.tenant.Create(p.ctx, offender(corev1.ServiceSpec{ExternalIPs: []string{allowed}})))
}
