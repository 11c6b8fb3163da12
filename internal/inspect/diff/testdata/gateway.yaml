apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge, namespace: shop}
spec:
  gatewayClassName: envoy
  listeners:
    - {name: web, port: 80, protocol: HTTP}
    - {name: secure, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: app}]}, allowedRoutes: {namespaces: {from: Same}}}
    - {name: other, port: 8443, protocol: HTTPS, tls: {certificateRefs: [{name: app}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: app, namespace: shop}
spec:
  parentRefs: [{name: edge, sectionName: secure}]
  hostnames: [app.example]
  rules:
    - {filters: [{type: ExtensionRef, extensionRef: {group: a.example, kind: Login, name: sso}}], backendRefs: [{name: app, port: 80}]}
    - matches: [{path: {value: /debug}, headers: [{name: X-A, value: token}, {name: X-B, value: b}]}]
      backendRefs: [{name: debug, port: 80}]
    - matches: [{path: {value: /db}}]
      backendRefs: [{name: db, namespace: data, port: 80}]
---
{apiVersion: a.example/v1, kind: Login, metadata: {name: sso, namespace: shop}, spec: {groups: [staff]}}
---
{apiVersion: gateway.networking.k8s.io/v1beta1, kind: ReferenceGrant, metadata: {name: shop, namespace: data},
  spec: {from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: shop}], to: [{group: '', kind: Service, name: granted}]}}
---
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: SecurityPolicy
metadata: {name: policy, namespace: shop}
spec:
  authorization:
    rules:
      - {action: Deny, principal: {clientCIDRs: [10.9.0.0/16]}}
      - {action: Allow, principal: {clientCIDRs: [10.0.0.0/8, 192.0.2.0/24]}}
---
{apiVersion: gateway.networking.k8s.io/v1alpha2, kind: TLSRoute, metadata: {name: refused, namespace: shop},
  spec: {parentRefs: [{name: edge}], hostnames: [db.example], rules: [{backendRefs: [{name: db, port: 443}]}]}}
