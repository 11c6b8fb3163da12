//go:build soak

package soak

import "github.com/portico-k8s/portico/test/soak/model"

// impliedKinds picks a Gateway and an ingress class, beside a Service and a DNSEndpoint.
func impliedKinds(e *onFiles) {
	e.zone.PicksGateways, e.zone.PicksClasses = true, true
	e.useBIND(e.runBIND(), "select: {gateways: [{namespace: apps, name: gateway}], ingressClasses: [lan]}")
	e.createService("balanced", "LoadBalancer", "portico.dev/hostname")
	e.createRecord(e.newClaim(appsNamespace, "endpoint"), "A", e.newAddress())
	route, site := e.newClaim(appsNamespace, "route"), e.newClaim(appsNamespace, "site")
	wanted := map[string]*model.Claim{e.createRoute(route): route, e.create(site): site}
	e.operate()
	e.untilAllPublished(wanted)
	e.catchUp()
}

// annotations has objects whose own addresses are not the ones to publish.
func annotations(e *onFiles) {
	e.useBIND(e.runBIND(), "")
	unasked, _ := e.createService("database", "ClusterIP", pick(e.draw, []string{"external-dns.alpha.kubernetes.io", "external-dns.kubernetes.io"})+"/hostname")
	asked, clusterIP := e.createService("cache", "ClusterIP", "portico.dev/hostname")
	wanted := map[string]*model.Claim{clusterIP: asked}
	annotated := func(label, key string) *model.Claim {
		claim, target := e.newClaim(appsNamespace, label), e.newAddress()
		claim.Annotations = map[string]string{key: target}
		wanted[e.ask(claim, target)] = claim
		return claim
	}
	e.createRoute(annotated("route", "portico.dev/target"))
	behindNAT, ipv6 := annotated("site", "portico.dev/target-ipv4"), "2001:db8::1"
	e.write(behindNAT.Object, ingress(behindNAT, e.ask(behindNAT, e.newAddress()), e.ask(behindNAT, ipv6)))
	wanted[ipv6] = behindNAT
	e.operate()
	e.untilAllPublished(wanted)
	e.untilRefused(e.status, unasked, "ClusterIPNotSelected")
}

// createRoute also makes the one Gateway, whose address it returns.
func (e *onFiles) createRoute(claim *model.Claim) (address string) {
	const version = "gateway.networking.k8s.io/v1"
	claim.Kind = "HTTPRoute"
	address = e.ask(claim, e.newAddress())
	e.write(claim.Object,
		manifest(version, claim, "spec: {parentRefs: [{name: gateway}], hostnames: [%s]}", claim.Host),
		manifest(version, &model.Claim{Kind: "Gateway", Namespace: claim.Namespace, Object: "gateway"},
			"spec: {gatewayClassName: any, listeners: [{name: web, port: 80, protocol: HTTP}]}, status: {addresses: [{value: %s}]}", address))
	return address
}

// createService names it in the annotation with this key.
func (e *onFiles) createService(label, serviceType, key string) (claim *model.Claim, address string) {
	claim = e.newClaim(appsNamespace, label)
	claim.Kind, claim.ClusterIP, claim.Annotations = "Service", serviceType == "ClusterIP", map[string]string{key: claim.Host}
	address = e.ask(claim, e.newAddress())
	fields := "spec: {type: %s}, status: {loadBalancer: {ingress: [{ip: %s}]}}"
	if claim.ClusterIP {
		fields = "spec: {type: %s, clusterIP: %s, clusterIPs: [%[2]s]}"
	}
	e.write(claim.Object, manifest("v1", claim, fields, serviceType, address))
	return claim, address
}
