apiVersion: portico.dev/v1alpha1
kind: ExposurePolicy
metadata: {name: default}
spec:
  hosts: [{domains: [shop.example], namespaceSelector: {matchLabels: {team: shop}}}]
  anyHostNamespaces: [edge]
  serviceTypes: [{types: [LoadBalancer, ExternalName], namespaceSelector: {matchLabels: {team: shop}}}]
  loadBalancerStatus: {allowDomains: [elb.amazonaws.com]}
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {team: shop}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: guest}}
---
apiVersion: v1
kind: Service
metadata: {name: fine, namespace: shop, annotations: {portico.dev/hostname: shop.example}}
spec: {type: LoadBalancer}
status: {loadBalancer: {ingress: [{hostname: a.eu-west-1.elb.amazonaws.com}]}}
---
apiVersion: v1
kind: Service
metadata: {name: open, namespace: guest, annotations: {external-dns.alpha.kubernetes.io/internal-hostname: "myshop.example, DB.Shop.Example."}}
spec: {type: LoadBalancer}
status: {loadBalancer: {ingress: [{hostname: myelb.amazonaws.com}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: everywhere
  namespace: guest
  annotations:
    nginx.ingress.kubernetes.io/server-alias: www.shop.example
    nginx.ingress.kubernetes.io/server-snippet: server_name shop.example;
spec: {rules: [{host: myshop.example}, {}], tls: [{hosts: ["*.example"]}], defaultBackend: {service: {name: web}}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: fine, namespace: edge}, spec: {defaultBackend: {service: {name: web}}}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web, namespace: undefined}, spec: {rules: [{host: shop.example}]}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: fine, namespace: guest}, spec: {listeners: [{protocol: HTTP}]}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: ListenerSet, metadata: {name: hostless, namespace: guest}, spec: {listeners: [{protocol: TLS}]}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: hostless, namespace: guest}, spec: {parentRefs: [{name: shared}]}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: fine, namespace: guest}, spec: {parentRefs: [{kind: Service, name: web}]}}
---
{apiVersion: externaldns.k8s.io/v1alpha1, kind: DNSEndpoint, metadata: {name: odd, namespace: guest}, spec: {endpoints: [{dnsName: ｓhop.example}, 7]}}
---
{apiVersion: networking.istio.io/v1, kind: Gateway, metadata: {name: istio, namespace: guest}, spec: {servers: [{hosts: [./shop.example]}]}}
---
{apiVersion: route.openshift.io/v1, kind: Route, metadata: {name: wild, namespace: guest}, spec: {host: any.example, wildcardPolicy: Subdomain}}
---
{apiVersion: route.openshift.io/v1, kind: Route, metadata: {name: label, namespace: guest}, spec: {subdomain: shop}}
