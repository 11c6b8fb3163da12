# Files do not tell which of two default classes is the newer.
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: a, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}, spec: {controller: k8s.io/ingress-nginx}}
---
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: b, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}, spec: {controller: traefik.io/ingress-controller}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: new
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: 198.51.100.0/24
spec: {rules: [{host: "app.example"}]}
