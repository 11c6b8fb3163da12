apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge, namespace: shop}
spec:
  gatewayClassName: other
  listeners: [{name: http, protocol: HTTP, port: 80}]
status:
  addresses: [{value: 203.0.113.9}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop, namespace: shop}
spec:
  parentRefs: [{name: edge}]
  hostnames: [shop.home.example]
  rules: [{backendRefs: [{name: shop, port: 80}]}]
status:
  parents:
    - parentRef: {name: edge}
      controllerName: example.test/gateway
      conditions: [{type: Accepted, status: "True", reason: Accepted, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}]
---
apiVersion: v1
kind: Service
metadata: {name: shop, namespace: shop}
spec: {type: ExternalName, externalName: shop.elsewhere.example}
