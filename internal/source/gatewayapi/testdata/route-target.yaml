# DNS and the topology agree on a route's own target, which only Portico's prefix sets.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: main, namespace: shop}
spec: {gatewayClassName: demo, listeners: [{name: web, port: 80, protocol: HTTP}]}
status: {addresses: [{value: 192.0.2.1}, {value: "2001:db8::1"}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: own, namespace: shop, annotations: {portico.dev/target-ipv4: 203.0.113.7}}
spec: {parentRefs: [{name: main}], hostnames: [own.example]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: other, namespace: shop, annotations: {external-dns.kubernetes.io/target: 203.0.113.7}}
spec: {parentRefs: [{name: main}], hostnames: [other.example]}
