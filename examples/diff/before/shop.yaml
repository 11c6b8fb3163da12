apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop, namespace: shop}
spec:
  ingressClassName: public
  rules:
    - host: shop.example
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: shop, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: admin
  namespace: shop
  annotations: {nginx.ingress.kubernetes.io/auth-url: "https://login.shop.example/verify"}
spec:
  ingressClassName: public
  rules:
    - host: shop.example
      http:
        paths:
          - {path: /admin, pathType: Prefix, backend: {service: {name: shop, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: reports, namespace: shop}
spec:
  ingressClassName: office
  rules:
    - host: reports.shop.example
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: reports, port: {number: 80}}}}
