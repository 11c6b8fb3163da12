# What DNS takes for an opt-out, the topology does too.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: zero, namespace: shop, annotations: {
  dns.pfsense.org/enabled: "0"}}
spec:
  ingressClassName: any
  rules:
  - host: zero.example
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: controller, namespace: shop, annotations: {
  external-dns.alpha.kubernetes.io/controller: other}}
spec:
  ingressClassName: any
  rules:
  - host: controller.example
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: overruled, namespace: shop, annotations: {
  dns.pfsense.org/enabled: "0", portico.dev/dns: "true"}}
spec:
  ingressClassName: any
  rules:
  - host: overruled.example
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
