# Rules by path, a backend with no weight, a UDP backend, and an opt-out.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge, namespace: net}
spec:
  gatewayClassName: envoy
  listeners:
  - {name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}
  - {name: dns, port: 53, protocol: UDP, hostname: dns.example, allowedRoutes: {namespaces: {from: All}}}
status: {addresses: [{value: 192.0.2.10}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: app, namespace: shop, annotations: {external-dns.alpha.kubernetes.io/controller: other}}
spec:
  parentRefs: [{name: edge, namespace: net}]
  hostnames: [app.example]
  rules:
  - matches: [{path: {type: Exact, value: /login}}, {path: {value: /api}}]
    backendRefs: [{name: api, port: 80}, {name: next, port: 80, weight: 0}]
  - backendRefs: [{name: web, namespace: other, port: 8080}, {group: example.com, kind: Bucket, name: static}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: UDPRoute
metadata: {name: dns, namespace: shop}
spec:
  parentRefs: [{name: edge, namespace: net}]
  rules: [{backendRefs: [{name: dns, port: 53}]}]
