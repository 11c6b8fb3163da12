package admission

import (
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/portico-k8s/portico/internal/policy/plan"
)

// check is the CEL form of a section, for one kind.
type check struct {
	resources []admissionv1.NamedRuleWithOperations
	// except are namespaces that it passes over.
	except []string
	// applies is the match condition. Most requests should fail it, because each later
	// step has the API server convert the whole object again. It is empty where most would pass it.
	applies   string
	variables []admissionv1.Variable
	// shortcut, if set, holds only where refused would be empty, and costs less.
	shortcut string
	sole     soleValue
	// refused gives a list of lists of the values that break the section.
	refused string
	// exempt is asked last, and may be empty.
	exempt string
	// A refusal reads: the policy "does not permit" what, the values, and advice.
	what, advice string
}

// soleValue, if set, says when an object has only one value to refuse. A refusal can then name it without judging it again.
type soleValue struct{ when, value string }

// maintainers write the endpoints of Services that have a selector. Stock RBAC exempts only the first, and naming
// them here needs no right to change RBAC. The last stands for all where controllers have no credentials of their own.
var maintainers = []string{
	"system:serviceaccount:kube-system:endpoint-controller",
	"system:serviceaccount:kube-system:endpointslice-controller",
	"system:serviceaccount:kube-system:endpointslicemirroring-controller",
	"system:kube-controller-manager",
}

// keeping admits an update that leaves a Service's old violation no more harmful than it was.
var keeping = []string{"object.spec.?ports", "object.spec.?selector", "object.spec.?type"}

func on(group string, resources []string, operations ...admissionv1.OperationType) []admissionv1.NamedRuleWithOperations {
	return []admissionv1.NamedRuleWithOperations{{RuleWithOperations: admissionv1.RuleWithOperations{
		Operations: operations,
		Rule:       admissionv1.Rule{APIGroups: []string{group}, APIVersions: []string{"v1"}, Resources: resources, Scope: new(admissionv1.AllScopes)},
	}}}
}

// serviceAddresses says where a Service holds the addresses of a section.
type serviceAddresses struct {
	// places gives a list, and values the addresses in the place p.
	places, values string
	// fields holds all that values reads.
	fields []string
}

func (s serviceAddresses) check(ranges plan.Ranges, what string, exemption permission) check {
	offends := fmt.Sprintf(`v != "" && !(isIP(v) && [ip(v)].all(a, %s && !%s))`, within(ranges.Allow), within(ranges.Deny))
	if len(ranges.Domains) > 0 {
		offends += fmt.Sprintf(` && !%s.exists(d, ("." + v).endsWith("." + d))`, literals(ranges.Domains))
	}
	advice := "Use an address, in standard form, that it allows, or get "
	if len(ranges.Allow)+len(ranges.Domains) == 0 {
		advice = "It allows none, except with "
	}
	return check{
		applies:   fmt.Sprintf("!(%s && %s) && %s.exists(p, %s.exists(v, %s))", unchanged(keeping...), unchanged(s.fields...), s.places, s.values, offends),
		variables: []admissionv1.Variable{{Name: "keeps", Expression: unchanged(keeping...)}},
		refused:   fmt.Sprintf("%s.map(p, %s.filter(v, %s && !(variables.keeps && v in %s)))", s.places, s.values, offends, old(s.values)),
		exempt:    exemption.held(),
		what:      what,
		advice:    advice + exemption.String() + ". A Service that already has the address keeps it only with the same ports, selector and type",
	}
}

func externalIPs(policy *plan.Policy) check {
	const values = "object.spec.?externalIPs.orValue([])"
	c := serviceAddresses{"[0]", values, []string{values}}.check(policy.Ranges[plan.ExternalIPs],
		"the external IP", permission{group: "network.openshift.io", resource: "service", subresource: "externalips"})
	c.resources = on("", []string{"services"}, admissionv1.Create, admissionv1.Update)
	return c
}

func loadBalancerIPs(policy *plan.Policy) check {
	const field = `object.spec.?loadBalancerIP.orValue("")`
	annotation := annotationsOf + `[?p].orValue("")`
	for _, separator := range strings.ReplaceAll(plan.AddressSeparators, ",", "") {
		annotation += fmt.Sprintf(`.replace(%s, ",")`, literal(string(separator)))
	}
	c := serviceAddresses{
		places: fmt.Sprintf(`([""] + %s.filter(key, key in %s))`, annotationsOf, literals(plan.AddressAnnotations)),
		values: fmt.Sprintf(`(p == "" ? [%s] : %s.split(",").map(part, part.trim()))`, field, annotation),
		fields: []string{field, annotationsOf},
	}.check(policy.Ranges[plan.LoadBalancerIPs],
		"a request for the load-balancer address", permission{group: "portico.dev", resource: "services", subresource: "loadbalancerips"})
	// A write to the status can change annotations too.
	c.resources = on("", []string{"services", "services/status"}, admissionv1.Create, admissionv1.Update)
	return c
}

func loadBalancerStatus(policy *plan.Policy) check {
	const values = `object.?status.?loadBalancer.?ingress.orValue([]).map(point, p == "ip" ? point.?ip.orValue("") : point.?hostname.orValue(""))`
	c := serviceAddresses{`["ip", "hostname"]`, values, []string{"object.?status.?loadBalancer"}}.check(policy.Ranges[plan.LoadBalancerStatus],
		"the load-balancer status", permission{group: "portico.dev", resource: "services", subresource: "loadbalancerstatus"})
	c.advice += ". A host name must be in loadBalancerStatus.allowDomains of the policy"
	c.resources = on("", []string{"services", "services/status"}, admissionv1.Update)
	return c
}

// restricted is what the checks of Endpoints and EndpointSlices share. It also returns the test of the address v.
func restricted(policy *plan.Policy, group, resource string, fields ...string) (c check, offends string) {
	exemption := permission{group: group, resource: resource, subresource: "restricted", namespaced: true}
	return check{
		resources: on(group, []string{resource}, admissionv1.Create, admissionv1.Update),
		// Exempt callers write the large ones, so they are let through before any address is looked at.
		applies: fmt.Sprintf("!(request.userInfo.username in %s) && !%s && !%s", literals(maintainers), unchanged(fields...), exemption.held()),
		what:    "the endpoint address",
		advice: "Use an IP address, in standard form, outside its restricted networks, give the Service a selector, or get " +
			exemption.String() + ". Endpoints that already have the address keep it only with the same ports and Service",
	}, fmt.Sprintf("(!isIP(v) || [ip(v)].all(a, %s))", within(policy.Restricted))
}

func endpoints(policy *plan.Policy) check {
	const (
		subsets   = "object.?subsets.orValue([])"
		addresses = "(p.?addresses.orValue([]) + p.?notReadyAddresses.orValue([])).map(address, address.ip)"
		ports     = "p.?ports.orValue([])"
	)
	c, offends := restricted(policy, "", "endpoints", subsets)
	c.variables = []admissionv1.Variable{{
		Name:       "before",
		Expression: fmt.Sprintf(`oldObject == null ? [] : %s.map(p, {"ports": dyn(%s), "addresses": dyn(%s)})`, old(subsets), ports, addresses),
	}}
	c.refused = fmt.Sprintf("%s.map(p, %s.filter(v, %s && !variables.before.exists(b, b.ports == %s && v in b.addresses)))", subsets, addresses, offends, ports)
	return c
}

func endpointSlices(policy *plan.Policy) check {
	const service = `object.metadata.?labels[?"kubernetes.io/service-name"]`
	points, ports := list("object.endpoints"), list("object.ports")
	c, offends := restricted(policy, "discovery.k8s.io", "endpointslices", points, ports, service)
	c.variables = []admissionv1.Variable{{
		Name: "kept",
		// CEL cannot flatten a list before Kubernetes 1.34. The API server allows no comma in an address.
		Expression: fmt.Sprintf(`%s ? %s.map(p, p.addresses.join(",")).join(",").split(",") : []`, unchanged(ports, service), old(points)),
	}}
	c.refused = fmt.Sprintf("%s.map(p, p.addresses.filter(v, %s && !(v in variables.kept)))", points, offends)
	return c
}

// namespaces has no exemption: an administrator holds every permission, and is the one who deletes namespaces.
func namespaces(policy *plan.Policy) check {
	return check{
		resources: on("", []string{"namespaces"}, admissionv1.Delete),
		applies:   "!has(oldObject.metadata.deletionTimestamp) && oldObject.metadata.name in " + literals(policy.Protected),
		refused:   "[[oldObject.metadata.name]]",
		what:      "deleting the namespace",
		advice:    `First take it out of protectedNamespaces, which needs the permission to update exposurepolicies in the API group "portico.dev"`,
	}
}

// volumeSecrets are the fields by which a volume names one Secret.
var volumeSecrets = []string{
	"secret.?secretName", "azureFile.?secretName", "csi.?nodePublishSecretRef.?name", "cephfs.?secretRef.?name", "cinder.?secretRef.?name",
	"flexVolume.?secretRef.?name", "iscsi.?secretRef.?name", "rbd.?secretRef.?name", "scaleIO.?secretRef.?name", "storageos.?secretRef.?name",
}

// secrets is evaluated with each ServiceAccount of the namespace as params.
func secrets(*plan.Policy) check {
	exemption := permission{group: "portico.dev", resource: "pods", subresource: "unlistedsecrets", namespaced: true}
	names := func(path string) string { return path + `.orValue([]).map(secret, secret.?name.orValue(""))` }
	return check{
		// Once a Pod exists, only an ephemeral container can bring it another Secret.
		resources: append(on("", []string{"pods"}, admissionv1.Create), on("", []string{"pods/ephemeralcontainers"}, admissionv1.Update)...),
		applies:   `params.metadata.name == object.spec.?serviceAccountName.orValue("default")`,
		variables: []admissionv1.Variable{
			{Name: "volumes", Expression: "oldObject == null ? object.spec.?volumes.orValue([]) : []"},
			{Name: "pulled", Expression: "oldObject == null ? " + names("object.spec.?imagePullSecrets") + " : []"},
			{Name: "containers", Expression: "oldObject == null ? object.spec.containers + object.spec.?initContainers.orValue([]) : " +
				"object.spec.?ephemeralContainers.orValue([]).filter(c, !oldObject.spec.?ephemeralContainers.orValue([]).exists(o, o.name == c.name))"},
			{Name: "used", Expression: strings.Join([]string{
				`variables.volumes.map(v, [v.?` + strings.Join(volumeSecrets, `.orValue(""), v.?`) + `.orValue("")])`,
				"variables.volumes.map(v, has(v.projected), " + list("v.projected.sources") + `.map(source, source.?secret.?name.orValue("")))`,
				`variables.containers.map(c, c.?env.orValue([]).map(e, e.?valueFrom.?secretKeyRef.?name.orValue("")))`,
				`variables.containers.map(c, c.?envFrom.orValue([]).map(e, e.?secretRef.?name.orValue("")))`,
			}, " + ")},
			{Name: "usable", Expression: names("params.?secrets")},
			{Name: "pullable", Expression: names("params.?imagePullSecrets")},
		},
		refused: `variables.used.map(p, p.filter(v, v != "" && !(v in variables.usable))) + ` +
			`[variables.pulled.filter(v, v != "" && !(v in variables.pullable))]`,
		exempt: exemption.held(),
		what:   "this Pod to use the Secret",
		advice: "List it in secrets of the Pod's ServiceAccount, or a pull secret in its imagePullSecrets, or get " + exemption.String(),
	}
}
