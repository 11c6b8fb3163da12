# A listener selects namespaces by their labels.
apiVersion: v1
kind: Namespace
metadata: {name: shop, labels: {team: shop}}
---
apiVersion: v1
kind: Namespace
metadata: {name: ops, labels: {team: ops}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge, namespace: net}
spec:
  gatewayClassName: envoy
  listeners:
  - {name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {team: ops}}}}}
status: {addresses: [{value: 192.0.2.10}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: excluded, namespace: shop}
spec:
  parentRefs: [{name: edge, namespace: net}]
  hostnames: [excluded.example]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: selected, namespace: ops}
spec:
  parentRefs: [{name: edge, namespace: net}]
  hostnames: [selected.example]
