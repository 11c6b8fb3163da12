# A Gateway admits ListenerSets from some namespaces only.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge, namespace: net}
spec:
  gatewayClassName: envoy
  allowedListeners: {namespaces: {from: Same}}
  listeners:
  - {name: http, port: 80, protocol: HTTP}
status: {addresses: [{value: 192.0.2.10}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: more, namespace: net}
spec:
  parentRef: {name: edge, namespace: net}
  listeners: [{name: tls, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: tls}]}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: more, namespace: shop}
spec:
  parentRef: {name: edge, namespace: net}
  listeners: [{name: tls, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: tls}]}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: own, namespace: net}
spec:
  parentRefs: [{kind: ListenerSet, name: more}]
  hostnames: [own.example]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: foreign, namespace: shop}
spec:
  parentRefs: [{kind: ListenerSet, name: more}]
  hostnames: [foreign.example]
