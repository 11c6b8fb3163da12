# serveWithoutClass takes only the Ingresses that name no class at all.
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: nginx}
spec: {engine: IngressNGINX, serveWithoutClass: true}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: none
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: 198.51.100.0/24
spec: {rules: [{host: "app.example"}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: empty-annotation
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: 198.51.100.0/24
    kubernetes.io/ingress.class: ""
spec: {rules: [{host: "app.example"}]}
