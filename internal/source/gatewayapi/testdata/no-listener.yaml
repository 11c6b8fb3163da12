# No listener fits: the section, the port, the protocol or the kind is another. One Gateway does not exist.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge, namespace: net}
spec:
  gatewayClassName: envoy
  listeners:
  - {name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}, kinds: [{kind: HTTPRoute}]}}
status: {addresses: [{value: 192.0.2.10}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: section, namespace: shop}
spec:
  parentRefs: [{name: edge, namespace: net, sectionName: https}]
  hostnames: [section.example]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: port, namespace: shop}
spec:
  parentRefs: [{name: edge, namespace: net, port: 443}]
  hostnames: [port.example]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: protocol, namespace: shop}
spec:
  parentRefs: [{name: edge, namespace: net}]
  rules: [{backendRefs: [{name: db, port: 5432}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: kind, namespace: shop}
spec:
  parentRefs: [{name: edge, namespace: net}]
  hostnames: [kind.example]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: lost, namespace: shop}
spec:
  parentRefs: [{name: gone}]
  hostnames: [lost.example]
