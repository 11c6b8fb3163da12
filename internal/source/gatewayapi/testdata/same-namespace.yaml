# A listener takes routes only from its own namespace unless it says otherwise.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge, namespace: net}
spec:
  gatewayClassName: envoy
  listeners:
  - {name: http, port: 80, protocol: HTTP}
status: {addresses: [{value: 192.0.2.10}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: foreign, namespace: shop}
spec:
  parentRefs: [{name: edge, namespace: net}]
  hostnames: [foreign.example]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: own, namespace: net}
spec:
  parentRefs: [{name: edge, namespace: net}]
  hostnames: [own.example]
