# A Router mirrors the Ingresses of the namespaces that it selects.
apiVersion: v1
kind: Namespace
metadata: {name: shop, labels: {team: shop}}
---
apiVersion: portico.dev/v1alpha1
kind: Router
metadata: {name: fw}
spec:
  owner: home
  pfsense: {url: "https://fw.example", secretRef: {name: fw}}
  haproxy:
    ingresses: {frontends: [wan], backend: traefik, select: {namespaceSelector: {matchLabels: {team: shop}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: app, namespace: shop}
spec:
  ingressClassName: public
  rules:
  - host: app.example
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: other, namespace: zoo}
spec:
  ingressClassName: public
  rules:
  - host: other.example
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
