# A controller's Service is found by its Helm release where no address leads to it.
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: public, labels: {app.kubernetes.io/name: traefik, app.kubernetes.io/instance: public}}
spec: {controller: traefik.io/ingress-controller}
---
apiVersion: v1
kind: Service
metadata: {name: public, namespace: edge, labels: {app.kubernetes.io/name: traefik, app.kubernetes.io/instance: public}}
spec: {type: LoadBalancer}
---
apiVersion: v1
kind: Service
metadata: {name: private, namespace: edge, labels: {app.kubernetes.io/name: traefik, app.kubernetes.io/instance: private}}
spec: {type: LoadBalancer}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: app, namespace: shop, annotations: {
  portico.dev/target: 203.0.113.1}}
spec:
  ingressClassName: public
  defaultBackend: {service: {name: errors, port: {name: http}}}
  tls: [{hosts: ["*.example"], secretName: wildcard}]
  rules:
  - host: app.example
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
