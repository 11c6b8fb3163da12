package doctor

import (
	"fmt"
	"slices"
	"strings"
)

// Code names a kind of finding. Users suppress by it, so it never changes.
type Code string

// The codes, which the Catalogue explains.
const (
	PolicyViolated Code = "PolicyViolated"

	ExternalIPsUsed         Code = "ExternalIPsUsed"
	InternalAddressIsPublic Code = "InternalAddressIsPublic"
	SourceRangesDiffer      Code = "SourceRangesDiffer"
	LoadBalancerPending     Code = "LoadBalancerPending"
	LoadBalancerMissing     Code = "LoadBalancerMissing"
	ControllerWithoutPods   Code = "ControllerWithoutPods"

	PermissionMissing   Code = "PermissionMissing"
	NotReady            Code = "NotReady"
	NotReconciled       Code = "NotReconciled"
	OperatorUnavailable Code = "OperatorUnavailable"

	BackendUnreachable  Code = "BackendUnreachable"
	BackendDisabled     Code = "BackendDisabled"
	BackendRefusesLogin Code = "BackendRefusesLogin"
	BackendFaulty       Code = "BackendFaulty"

	RouterNotReady    Code = "RouterNotReady"
	FrontendRefused   Code = "FrontendRefused"
	RouterItemRefused Code = "RouterItemRefused"

	NameConflict       Code = "NameConflict"
	NameRefused        Code = "NameRefused"
	NameStale          Code = "NameStale"
	NameWithoutAddress Code = "NameWithoutAddress"
	NameOutsideTargets Code = "NameOutsideTargets"
	NameDiffers        Code = "NameDiffers"
	RemovalsHeld       Code = "RemovalsHeld"

	IngressClassMissing Code = "IngressClassMissing"
	IngressNotWatched   Code = "IngressNotWatched"
	IngressWithoutClass Code = "IngressWithoutClass"

	ServiceMissing      Code = "ServiceMissing"
	ServicePortMissing  Code = "ServicePortMissing"
	NoReadyEndpoints    Code = "NoReadyEndpoints"
	GatewayMissing      Code = "GatewayMissing"
	GatewayNotReady     Code = "GatewayNotReady"
	RouteNotAccepted    Code = "RouteNotAccepted"
	NamePointsElsewhere Code = "NamePointsElsewhere"

	CertificateMissing   Code = "CertificateMissing"
	CertificateInvalid   Code = "CertificateInvalid"
	CertificateExpired   Code = "CertificateExpired"
	CertificateWrongHost Code = "CertificateWrongHost"
	CertificateExpiring  Code = "CertificateExpiring"

	AccessControlIgnored Code = "AccessControlIgnored"
	NginxAccessControl   Code = "NginxAccessControl"
	NginxInUse           Code = "NginxInUse"
	NginxAnnotation      Code = "NginxAnnotation"

	CorefileBroken   Code = "CorefileBroken"
	CorefileDoubtful Code = "CorefileDoubtful"

	NameUnclaimed        Code = "NameUnclaimed"
	NameNotSelected      Code = "NameNotSelected"
	PortClosed           Code = "PortClosed"
	NoRuleMatches        Code = "NoRuleMatches"
	CertificateNotListed Code = "CertificateNotListed"
	ProbeFailed          Code = "ProbeFailed"
)

// Severity has the values of a SARIF level.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// Severities begin with the worst.
var Severities = []Severity{Error, Warning, Note}

// Check names a group of codes that need the same input.
type Check string

const (
	// CheckPolicies is the audit.
	CheckPolicies Check = "policies"
	// CheckRequest has the codes that only a question about one name or URL can give.
	CheckRequest Check = "request"

	routers      Check = "routers"
	services     Check = "services"
	permissions  Check = "permissions"
	conditions   Check = "conditions"
	backends     Check = "backends"
	names        Check = "names"
	classes      Check = "classes"
	routes       Check = "routes"
	certificates Check = "certificates"
	nginx        Check = "ingress-nginx"
	corefiles    Check = "corefile"
)

// Entry explains a code.
type Entry struct {
	Code       Code
	Check      Check
	Severity   Severity
	Cause, Fix string
}

// Catalogue is in the order in which findings of one severity are shown.
var Catalogue = []Entry{
	{PolicyViolated, CheckPolicies, Error, "A stored object breaks an ExposurePolicy", "Change the object, or permit the value in the policy"},

	{ExternalIPsUsed, services, Warning, "A Service has the deprecated `spec.externalIPs`, which can take over any address's traffic", "Use a Service of type LoadBalancer, and refuse the field with an ExposurePolicy"},
	{InternalAddressIsPublic, services, Error, "A load balancer that should be internal has a public IPv4 address", "Recreate the Service, since most platforms read the scope only once"},
	{SourceRangesDiffer, services, Error, "The source ranges in force are not those that were asked for", "Make the lists agree. For an IngressController, `portico plan` shows what holds the change up"},
	{LoadBalancerPending, services, Warning, "A Service of type LoadBalancer has no address", "Read the Service's Events, and check that a provider of load balancers runs and has a free address"},
	{LoadBalancerMissing, services, Error, "An IngressController's Service does not exist", "Check that the operator runs, and read the IngressController's conditions"},
	{ControllerWithoutPods, services, Error, "The Service of an ingress controller or a Gateway has no ready endpoint", "Check the controller's replicas, and its pods' Events and logs"},

	{PermissionMissing, permissions, Error, "The operator's ServiceAccount lacks a permission that one of its parts needs", "Upgrade the chart's release to restore its roles, or grant the permission"},
	{NotReady, conditions, Error, "An IngressController, an ExposurePolicy or a ClusterDNS has the condition `Ready=False`", "Follow the condition's message"},
	{NotReconciled, conditions, Error, "One of Portico's objects has no verdict on its present spec, so that may not be in force", "Check that the operator runs with the part for that kind, and read its log"},
	{OperatorUnavailable, conditions, Error, "The operator's Deployment has no available replica", "Check its `replicas`, and its pods' Events and logs"},

	{BackendUnreachable, backends, Error, "A DNS backend or a router does not answer", "Check its address, that it runs, and the firewall rules on the way"},
	{BackendDisabled, backends, Error, "The router's DNS service is switched off", "Switch it on, or name the other one in `spec.router.service`"},
	{BackendRefusesLogin, backends, Error, "A backend refuses its credentials", "Correct the Secret, or the account's rights on the backend"},
	{BackendFaulty, backends, Error, "A backend cannot be used in full for another reason, such as a missing Secret or zone", "Correct the object or the backend as the cause says"},

	{RouterNotReady, routers, Error, "A Router cannot keep HAProxy or BGP as its spec asks", "Follow the condition's message"},
	{FrontendRefused, routers, Error, "A Router does not mirror an Ingress that it selects, or one of its rules", "Correct the Ingress, the Router or the firewall as the cause says"},
	{RouterItemRefused, routers, Error, "A declared frontend or backend, or a BGP neighbour, is not written as its object asks", "Correct the object or the Router as the cause says"},

	{NameConflict, names, Error, "Another object, owner or hand-made record has the name", "Choose another name, or remove or adopt what holds it"},
	{NameRefused, names, Error, "A name cannot be published as its object asks", "Correct the object or the DNSTarget as the cause says"},
	{NameStale, names, Warning, "A name keeps its last record, because its object lost its address", "Mend the object's controller or load balancer, or delete the object"},
	{NameWithoutAddress, names, Warning, "A name is not published, because its object has no address", "Mend the object's controller or load balancer, or set the annotation `portico.dev/target`"},
	{NameOutsideTargets, names, Warning, "A name is in no domain of a DNSTarget that selects its object", "Add the domain to a DNSTarget, or annotate the object `portico.dev/dns: \"false\"`"},
	{NameDiffers, names, Warning, "A backend holds or serves something other than the plan", "If this lasts, check that the operator runs, and read the DNSTarget's conditions"},
	{RemovalsHeld, names, Warning, "Names, or a Router's items, that nothing claims wait for approval", "Restore their objects, or run `portico approve`"},

	{IngressClassMissing, classes, Error, "An Ingress names a class that does not exist", "Correct `spec.ingressClassName`, or install the class's controller"},
	{IngressNotWatched, classes, Error, "An Ingress is outside the namespace that its class's IngressController serves", "Change the Ingress's class, or the controller's `watchNamespace`"},
	{IngressWithoutClass, classes, Warning, "An Ingress names no class, so any controller may serve it, or none", "Set `spec.ingressClassName`"},

	{ServiceMissing, routes, Error, "An Ingress, a route or a controller's port leads to a Service that does not exist", "Create the Service in that namespace, or correct the name"},
	{ServicePortMissing, routes, Error, "An Ingress, a route or a controller's port leads to a port that the Service lacks", "Use the name or number of one of the Service's ports, not its `targetPort`"},
	{NoReadyEndpoints, routes, Error, "A name leads to a port with no ready endpoint", "Check the Service's selector and `targetPort`, and its pods' readiness"},
	{GatewayMissing, routes, Error, "A route names a Gateway that does not exist", "Correct the name or the namespace in `spec.parentRefs`"},
	{GatewayNotReady, routes, Error, "A Gateway's controller has not accepted it, or cannot put it in force", "Follow the message of the Gateway's condition"},
	{RouteNotAccepted, routes, Error, "A Gateway does not take a route, or one of its hosts", "Compare the route with the listeners' `hostname` and `allowedRoutes`, and check that the Gateway's controller runs"},
	{NamePointsElsewhere, routes, Error, "A name points at another controller than the one that has its rules", "Correct or remove the object's target annotation, or change its class"},

	{CertificateMissing, certificates, Error, "An Ingress, a Gateway or an IngressController names a TLS Secret that does not exist", "Create the Secret in that namespace, or check its issuer"},
	{CertificateInvalid, certificates, Error, "A TLS Secret does not hold a certificate with its key", "Put a PEM chain in `tls.crt`, the host's certificate first, and its key in `tls.key`"},
	{CertificateExpired, certificates, Error, "A certificate has expired, or is not valid yet", "Issue it again"},
	{CertificateWrongHost, certificates, Error, "A certificate does not cover a host that it is listed for", "Issue it again with that host among its alternative names"},
	{CertificateExpiring, certificates, Warning, "A certificate is in its last 14 days and in the last fifth of its life", "Renew it, or check why its issuer has not"},

	{AccessControlIgnored, nginx, Error, "Traefik serves an Ingress and ignores an access control on it", "Set `nginxCompatibility` or replace the annotation, or list it in `acceptIgnoredAnnotations`"},
	{NginxAccessControl, nginx, Warning, "An Ingress of ingress-nginx has an access control that Traefik would ignore", "Replace it before the Ingress moves to Traefik"},
	{NginxInUse, nginx, Warning, "ingress-nginx is retired and gets no security fixes", "Move to an IngressController with `engine: Traefik`"},
	{NginxAnnotation, nginx, Note, "An Ingress of ingress-nginx has other annotations that Traefik would ignore", "Check that the application works without them"},

	{CorefileBroken, corefiles, Error, "CoreDNS's configuration has a fault, which may not show until its pods restart", "Correct the line that the cause names"},
	{CorefileDoubtful, corefiles, Warning, "CoreDNS's configuration has a plugin or an import that is not known, or lacks `kubernetes` or `reload`", "Correct the line that the cause names, or list the warning in the ClusterDNS's `acceptWarnings`"},

	{NameUnclaimed, CheckRequest, Error, "No object claims the name", "Check the spelling against `portico names`, or add the host to an Ingress or a route"},
	{NameNotSelected, CheckRequest, Error, "A DNSTarget has the name's domain, and none selects its object", "Compare the object with the DNSTarget's `spec.select`, or annotate it `portico.dev/dns: \"false\"` if its record is kept elsewhere"},
	{PortClosed, CheckRequest, Error, "The load balancer does not have the request's port", "Use one of its ports, or add this one"},
	{NoRuleMatches, CheckRequest, Error, "The request reaches a controller that has no rule for it", "Add a rule for this host and path, or correct the URL"},
	{CertificateNotListed, CheckRequest, Error, "An HTTPS request would get the controller's self-signed certificate", "List the host in the Ingress's `spec.tls`, or set the IngressController's `defaultCertificate`"},
	{ProbeFailed, CheckRequest, Error, "A real request fails although no link is known to be broken", "Check this machine's resolver and trusted issuers, the source ranges and firewalls on the way, and the application's log"},
}

func (c Code) position() int {
	return slices.IndexFunc(Catalogue, func(entry Entry) bool { return entry.Code == c })
}

// ParseCode takes a code in any case.
func ParseCode(text string) (Code, error) {
	var known []Code
	for _, entry := range Catalogue {
		if strings.EqualFold(string(entry.Code), strings.TrimSpace(text)) {
			return entry.Code, nil
		}
		known = append(known, entry.Code)
	}
	return "", fmt.Errorf("%q is not a code; choose from %s", text, known)
}
