# How ingress-nginx reads the values.
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: nginx}, spec: {controller: k8s.io/ingress-nginx}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: both-allow-lists
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: 198.51.100.0/24
    nginx.ingress.kubernetes.io/allowlist-source-range: " 192.0.2.0/24 "
spec: {ingressClassName: nginx, rules: [{host: "app.example"}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: aliases
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/server-alias: "A.example, ,~^b[0-9]$"
    nginx.ingress.kubernetes.io/from-to-www-redirect: "true"
spec: {ingressClassName: nginx, rules: [{host: "app.example"}, {host: "www.shop.example"}, {host: "*.wild.example"}, {host: ""}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: switches
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/canary: "1"
    nginx.ingress.kubernetes.io/ssl-passthrough: "True"
    nginx.ingress.kubernetes.io/use-regex: "yes"
spec: {ingressClassName: nginx, rules: [{host: "app.example"}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: redirects
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/permanent-redirect: https://permanent.example
    nginx.ingress.kubernetes.io/temporal-redirect: https://temporal.example
spec: {ingressClassName: nginx, rules: [{host: "app.example"}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: rewrite
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/rewrite-target: /$1
spec: {ingressClassName: nginx, rules: [{host: "app.example"}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: rewrite-to-itself
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/rewrite-target: /app
spec: {ingressClassName: nginx, rules: [{host: "app.example"}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: regex
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/use-regex: "true"
spec: {ingressClassName: nginx, rules: [{host: "app.example"}]}
