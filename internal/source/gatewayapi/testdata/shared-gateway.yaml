# A route that names no listener is not at fault for one that is meant for others, unless it asks for that host.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge, namespace: net}
spec:
  gatewayClassName: envoy
  listeners:
  - {name: shop, port: 80, protocol: HTTP, hostname: shop.example, allowedRoutes: {namespaces: {from: All}}}
  - {name: admin, port: 80, protocol: HTTP, hostname: admin.example}
status: {addresses: [{value: 192.0.2.10}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: any-host, namespace: shop}
spec:
  parentRefs: [{name: edge, namespace: net}]
  rules: []
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: wildcard, namespace: shop}
spec:
  parentRefs: [{name: edge, namespace: net}]
  hostnames: ["*.example"]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: both, namespace: shop}
spec:
  parentRefs: [{name: edge, namespace: net}]
  hostnames: [shop.example, admin.example, other.example]
