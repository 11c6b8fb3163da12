//go:build simulate

package simulate

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// objectKind is a kind that claims names, or for a Router items.
type objectKind struct {
	apiVersion, name string
	forRouter        bool
}

var (
	ingress         = objectKind{"networking.k8s.io/v1", "Ingress", false}
	route           = objectKind{"gateway.networking.k8s.io/v1", "HTTPRoute", false}
	service         = objectKind{"v1", "Service", false}
	dnsEndpoint     = objectKind{"externaldns.k8s.io/v1alpha1", "DNSEndpoint", false}
	mirroredIngress = objectKind{ingress.apiVersion, ingress.name, true}
	configMap       = objectKind{"v1", "ConfigMap", true}
	node            = objectKind{"v1", "Node", true}
)

var typesOf = map[objectKind][][]string{
	ingress:         {{"A"}, {"A"}, {"A"}, {"A", "AAAA"}, {"CNAME"}},
	route:           {{"A"}, {"A", "AAAA"}},
	service:         {{"A"}, {"A"}, {"AAAA"}},
	dnsEndpoint:     {{"A", "TXT"}, {"A", "MX"}, {"TXT"}, {"MX"}, {"SRV"}, {"CNAME"}},
	mirroredIngress: {{"A"}},
	configMap:       {{"A"}},
	node:            {{"A"}},
}

// put stores a claimant's object. A route has a Gateway of its own, which stays.
func (c *claimant) put() {
	c.record("%s claims %s %.60s, without its address: %t", c, c.claim.Host, c.values, c.addressless)
	host, labels, annotations := c.claim.Host, "", map[string]string{}
	if maps.Copy(annotations, c.claim.Annotations); c.only != nil {
		annotations["portico.dev/dns-targets"] = strings.Join(c.only, ",")
	}
	status := ", status: {loadBalancer: {ingress: [" + c.addresses("ip") + "]}}"
	var body string
	switch c.kind {
	case ingress:
		body = fmt.Sprintf("spec: {ingressClassName: lan, rules: [{host: %q}]}", host) + status
	case route:
		c.store("Gateway", "", nil, "spec: {listeners: [{name: web, port: 80, protocol: HTTP}]}, status: {addresses: ["+c.addresses("value")+"]}")
		body = fmt.Sprintf(`spec: {parentRefs: [{name: %s}], hostnames: [%s]}, `+
			`status: {parents: [{parentRef: {name: %[1]s}, conditions: [{type: Accepted, status: "True"}]}]}`, c.claim.Object, host)
	case service:
		key := "portico.dev/hostname"
		if body = "spec: {type: LoadBalancer, ports: [{port: 443}]}" + status; c.claim.ClusterIP {
			key, body = "external-dns.alpha.kubernetes.io/hostname", "spec: {type: ClusterIP, clusterIP: "+c.values[0]+"}"
		}
		annotations[key] = host
	case dnsEndpoint:
		body = "spec: {endpoints: [" + c.endpoints() + "]}"
	case mirroredIngress:
		annotations["portico.dev/dns"], annotations[mirrorAnnotation+"enabled"] = "false", "true"
		if c.claim.Namespace == intruder { // With the holder's backend, it could add paths.
			annotations[mirrorAnnotation+"backend"] = "green"
		}
		body = fmt.Sprintf("spec: {rules: [{host: %s, http: {paths: [{path: /%s, pathType: Exact}]}}]}", host, c.values[0])
	case configMap:
		labels, body = ", pfsense.org/type: declarative", fmt.Sprintf(`data: {data: "resources: [{type: backend, definition: {name: %s}, `+
			`ha_servers: [{type: node-static, definition: {name: one, address: %s, port: 80}}]}]"}`, host, c.values[0])
	case node:
		body = "status: {addresses: [{type: InternalIP, address: " + host + "}]}"
	}
	c.store(c.kind.name, labels, annotations, body)
}

func (c *claimant) store(kind, labels string, annotations map[string]string, body string) {
	encoded, _ := json.Marshal(annotations) //nolint:errchkjson // Strings cannot fail.
	c.apply(`{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: %q, labels: {%s: "yes"%s}, annotations: %s}, %s}`,
		c.kind.apiVersion, kind, c.claim.Object, c.claim.Namespace, usersLabel, labels, encoded, body)
}

// addresses returns the items of a status, given the field for an IP address.
func (c *claimant) addresses(field string) string {
	if c.addressless {
		return ""
	}
	values := slices.Clone(c.values)
	if c.replaced != "" {
		values[0] = c.replaced
	}
	if c.types[0] == "CNAME" {
		field = "hostname"
	}
	for i, value := range values {
		values[i] = fmt.Sprintf("{%s: %q}", field, value)
	}
	return strings.Join(values, ", ")
}

func (c *claimant) endpoints() string {
	var endpoints []string
	for i, value := range c.values {
		data := map[string]string{"MX": "10 ", "SRV": "0 1 5060 "}[c.types[i]] + value
		endpoints = append(endpoints, fmt.Sprintf("{dnsName: %q, recordType: %s, targets: [%q]}", c.claim.Host, c.types[i], data))
	}
	return strings.Join(endpoints, ", ")
}
