# ingress-nginx's annotations count only under a controller that reads them.
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: nginx}
spec: {controller: k8s.io/ingress-nginx}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: f5}
spec: {controller: nginx.org/ingress-controller}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: cilium}
spec: {controller: cilium.io/ingress-controller}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: nginx, namespace: shop, annotations: {
  nginx.ingress.kubernetes.io/whitelist-source-range: 198.51.100.0/24, nginx.ingress.kubernetes.io/server-alias: nginx-alias.example}}
spec:
  ingressClassName: nginx
  rules:
  - host: nginx.example
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: f5, namespace: shop, annotations: {
  nginx.ingress.kubernetes.io/whitelist-source-range: 198.51.100.0/24, nginx.ingress.kubernetes.io/server-alias: f5-alias.example}}
spec:
  ingressClassName: f5
  rules:
  - host: f5.example
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: cilium, namespace: shop, annotations: {
  nginx.ingress.kubernetes.io/whitelist-source-range: 198.51.100.0/24, nginx.ingress.kubernetes.io/server-alias: cilium-alias.example}}
spec:
  ingressClassName: cilium
  rules:
  - host: cilium.example
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
