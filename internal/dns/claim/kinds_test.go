package claim_test

import "testing"

func TestGatewaysAndClassesImplyTheirKinds(t *testing.T) {
	objects := of(
		gateway(web), route("", "{name: main}"),
		ingressWith("web", "", "ingressClassName: public, rules: [{host: ingress.example}]"),
		`{apiVersion: portico.dev/v1alpha1, kind: IngressController, metadata: {name: public}, spec: {domain: apps.example},
  status: {addresses: [192.0.2.1]}}`,
		balanced(namelessService("type: LoadBalancer", "portico.dev/hostname: service.example")),
		`{apiVersion: externaldns.k8s.io/v1alpha1, kind: DNSEndpoint, metadata: {name: mail},
  spec: {endpoints: [{dnsName: endpoint.example, recordType: A, targets: [192.0.2.1]}]}}`,
	)
	const (
		ofIngress, ofController = "ingress.example A 192.0.2.1", "*.apps.example A 192.0.2.1"
		ofService, ofEndpoint   = "service.example A 192.0.2.1", "endpoint.example A 192.0.2.1"
	)
	check(t, map[string]example{
		"neither":         {"select: {serviceTypes: [LoadBalancer]}", objects, of(app, ofIngress, ofController, ofService, ofEndpoint)},
		"gateways":        {"select: {gateways: [{name: main}]}", objects, of(app)},
		"gatewaySelector": {"select: {gatewaySelector: {}}", objects, of(app)},
		"ingressClasses":  {"select: {ingressClasses: [public]}", objects, of(ofIngress, ofController)},
		"both":            {"select: {gateways: [{name: main}], ingressClasses: [public]}", objects, of(app, ofIngress, ofController)},
		"kinds decides":   {"select: {kinds: [Service, HTTPRoute], gateways: [{name: main}]}", objects, of(app, ofService)},
		"mirrored hosts stay": {
			"select: {gateways: [{name: main}]}, mirrored: {router: firewall, frontends: [{name: lan, targets: [192.0.2.9]}]}",
			append(of(`{apiVersion: portico.dev/v1alpha1, kind: Router, metadata: {name: firewall},
  spec: {owner: home, pfsense: {url: "https://firewall.example", secretRef: {name: firewall}},
    haproxy: {ingresses: {frontends: [lan], backend: web}}}}`), objects...),
			of(app, "ingress.example A 192.0.2.9"),
		},
	})
}
