// Package admission compiles a policy into ValidatingAdmissionPolicies and their bindings. It does no I/O.
// The rules are inlined, because an API server can go on enforcing a parameter object that has since changed.
package admission

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/policy/plan"
)

// PolicyLabel is on each generated object, and holds the name of its ExposurePolicy.
const PolicyLabel = "portico.dev/exposure-policy"

const (
	nameSuffix         = ".exposure.portico.dev"
	probeBindingSuffix = "-probe"
	// shownCharacters keeps a refusal under the length at which the API server drops it.
	shownCharacters = 600
)

type checkKind struct {
	// name is part of the names of stored objects, so it never changes.
	name    string
	section plan.Section
	compile func(*plan.Policy) check
}

var checkKinds = []checkKind{
	{"hosts", plan.Hosts, hosts},
	{"service-types", plan.ServiceTypes, serviceTypes},
	{"external-ips", plan.ExternalIPs, externalIPs},
	{"load-balancer-ips", plan.LoadBalancerIPs, loadBalancerIPs},
	{"load-balancer-status", plan.LoadBalancerStatus, loadBalancerStatus},
	{"endpoints", plan.RestrictedEndpoints, endpoints},
	{"endpoint-slices", plan.RestrictedEndpoints, endpointSlices},
	{"namespaces", plan.ProtectedNamespaces, namespaces},
	{"secrets", plan.LimitSecretReferences, secrets},
}

// Compiled is what enforces one policy, with every default filled in as the API server would.
type Compiled struct {
	Objects

	// Probes has one entry for each ValidatingAdmissionPolicy that a policy can have, in use or not.
	Probes []Probe

	policy string
	warn   bool
}

// Probe is a dry-run write to the ExposurePolicy's own status, which one ValidatingAdmissionPolicy objects to.
// A forbidden Service or Pod would do as well, but Portico would need the right to create them.
type Probe struct {
	// Name is that of the ValidatingAdmissionPolicy, and the request's field manager.
	Name string
	// Answer is in the refusal or warning once the API server runs this very revision. It is empty for a section that is left out.
	Answer string
}

// Compile is a pure function: the same policy always gives the same objects.
func Compile(policy *plan.Policy) Compiled {
	objects := Compiled{policy: policy.Name, warn: policy.Warn}
	for _, kind := range checkKinds {
		if slices.Contains(policy.Sections, kind.section) {
			objects.add(policy, kind)
		} else {
			objects.Probes = append(objects.Probes, Probe{Name: objectName(kind.name, policy.Name)})
		}
	}
	return objects
}

func objectName(prefix, policy string) string { return prefix + "." + policy + nameSuffix }

// Owner returns the ExposurePolicy that an object of this name is generated for. Going by the name, not
// by a label, means that no edit makes Portico lose sight of an object.
func Owner(name string) (policy string, generated bool) {
	prefix, rest, _ := strings.Cut(name, ".")
	policy, generated = strings.CutSuffix(rest, nameSuffix)
	return policy, generated && slices.ContainsFunc(checkKinds, func(kind checkKind) bool {
		return kind.name == strings.TrimSuffix(prefix, probeBindingSuffix)
	})
}

func (c *Compiled) add(policy *plan.Policy, kind checkKind) {
	name, rule := objectName(kind.name, policy.Name), kind.compile(policy)
	probed := on(v1alpha1.GroupVersion.Group, []string{"exposurepolicies/status"}, admissionv1.Update)
	probed[0].APIVersions, probed[0].ResourceNames = []string{"*"}, []string{policy.Name}

	spec := rule.spec(policy, kind.section, name)
	spec.MatchConstraints = matching(slices.Concat(rule.resources, probed))
	if len(rule.except) > 0 {
		spec.MatchConstraints.NamespaceSelector.MatchExpressions = []metav1.LabelSelectorRequirement{
			{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: rule.except},
		}
	}
	if kind.section == plan.LimitSecretReferences {
		spec.ParamKind = &admissionv1.ParamKind{APIVersion: "v1", Kind: "ServiceAccount"}
		spec.MatchConstraints.NamespaceSelector = policy.SecretNamespaces
		// The ServiceAccount admission plugin refuses a Pod whose account is missing.
		accounts := &admissionv1.ParamRef{Selector: &metav1.LabelSelector{}, ParameterNotFoundAction: new(admissionv1.AllowAction)}
		c.bind(policy, name, admissionv1.ValidatingAdmissionPolicyBindingSpec{PolicyName: name, ParamRef: accounts, MatchResources: matching(rule.resources)})
		// The probe has no namespace to take ServiceAccounts from.
		c.bind(policy, objectName(kind.name+probeBindingSuffix, policy.Name),
			admissionv1.ValidatingAdmissionPolicyBindingSpec{PolicyName: name, MatchResources: matching(probed)})
	} else {
		c.bind(policy, name, admissionv1.ValidatingAdmissionPolicyBindingSpec{PolicyName: name})
	}

	answer := fmt.Sprintf("revision %.8x is in force", sha256.Sum256([]byte(spec.String())))
	validation := &spec.Validations[0]
	validation.MessageExpression = fmt.Sprintf("%s ? %s : %s", isProbe, literal(answer), validation.MessageExpression)
	c.Policies = append(c.Policies, &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: metadata(policy, name), Spec: spec})
	c.Probes = append(c.Probes, Probe{Name: name, Answer: answer})
}

const (
	isProbe = `request.resource.resource == "exposurepolicies"`
	// tooLarge is a comment in the expression, since that is all the API server quotes beside an error. CEL cannot catch one.
	tooLarge = "If the cost limit is exceeded, the object is too large to judge: split it into smaller ones."
)

func (c check) spec(policy *plan.Policy, section plan.Section, name string) admissionv1.ValidatingAdmissionPolicySpec {
	clean := "size(variables.refused) == 0"
	if c.shortcut != "" {
		clean = c.shortcut + " || " + clean
	}
	admitted := clean
	if c.exempt != "" {
		admitted += " || " + c.exempt
	}
	// Under Fail, an error in evaluation refuses the request whatever the binding says.
	onFailure := admissionv1.Fail
	if policy.Warn {
		onFailure = admissionv1.Ignore
	}
	probes := `request.dryRun && request.options.?fieldManager.orValue("") == ` + literal(name)
	var conditions []admissionv1.MatchCondition
	if c.applies != "" {
		conditions = []admissionv1.MatchCondition{{Name: "applies", Expression: fmt.Sprintf("%s ? %s : %s", isProbe, probes, c.applies)}}
	}
	opening := fmt.Sprintf("ExposurePolicy %q (%s) does not permit %s ", policy.Name, section, c.what)
	closing := literal(". " + c.advice)
	// The API server evaluates the message for a request that it admits, too, and with the variables anew.
	message := fmt.Sprintf(`%s ? "" : %s + (size(variables.shown) > %[3]d ? variables.shown.substring(0, %[3]d) + " and more" : variables.shown) + %s`,
		clean, literal(opening), shownCharacters, closing)
	if c.sole.when != "" {
		message = fmt.Sprintf("%s ? %s + strings.quote(%s) + %s : %s", c.sole.when, literal(opening), c.sole.value, closing, message)
	}
	return admissionv1.ValidatingAdmissionPolicySpec{
		FailurePolicy:   &onFailure,
		MatchConditions: conditions,
		Variables: append(c.variables,
			admissionv1.Variable{Name: "refused", Expression: "(" + c.refused + ").filter(values, size(values) > 0)"},
			// Quoting also takes out line breaks, for which the API server would drop the message.
			admissionv1.Variable{Name: "shown", Expression: `variables.refused.map(values, values.map(v, strings.quote(v)).join(", ")).join(", ")`},
		),
		Validations: []admissionv1.Validation{{
			Expression:        fmt.Sprintf("%s ? !(%s) : %s // %s", isProbe, probes, admitted, tooLarge),
			Reason:            new(metav1.StatusReasonForbidden),
			Message:           opening + "given. " + c.advice,
			MessageExpression: message,
		}},
	}
}

func (c *Compiled) bind(policy *plan.Policy, name string, spec admissionv1.ValidatingAdmissionPolicyBindingSpec) {
	spec.ValidationActions = []admissionv1.ValidationAction{admissionv1.Deny}
	if policy.Warn {
		spec.ValidationActions = []admissionv1.ValidationAction{admissionv1.Warn, admissionv1.Audit}
	}
	c.Bindings = append(c.Bindings, &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: metadata(policy, name), Spec: spec})
}

func matching(resources []admissionv1.NamedRuleWithOperations) *admissionv1.MatchResources {
	return &admissionv1.MatchResources{
		ResourceRules: resources, MatchPolicy: new(admissionv1.Equivalent),
		NamespaceSelector: &metav1.LabelSelector{}, ObjectSelector: &metav1.LabelSelector{},
	}
}

func metadata(policy *plan.Policy, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name: name, Labels: map[string]string{PolicyLabel: policy.Name, object.ManagedByLabel: object.Manager},
		OwnerReferences: []metav1.OwnerReference{{
			APIVersion: v1alpha1.GroupVersion.String(), Kind: "ExposurePolicy", Name: policy.Name, UID: policy.UID, Controller: new(true),
		}},
	}
}
