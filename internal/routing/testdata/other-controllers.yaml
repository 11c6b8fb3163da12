# Controllers that Portico does not run. Only ingress-nginx is known to enforce the allow-list.
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: community}, spec: {controller: k8s.io/ingress-nginx-internal}}
---
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: f5}, spec: {controller: nginx.org/ingress-controller}}
---
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: traefik}, spec: {controller: traefik.io/ingress-controller}}
---
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: renamed}, spec: {controller: k8s.io/internal}}
---
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: similar}, spec: {controller: example.com/nginx}}
---
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: adopted, labels: {portico.dev/ingress-controller: unread}}, spec: {controller: k8s.io/ingress-nginx}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: community
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: 198.51.100.0/24
    nginx.ingress.kubernetes.io/server-alias: alias.example
spec: {ingressClassName: community, rules: [{host: "app.example"}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: f5
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: 198.51.100.0/24
    nginx.ingress.kubernetes.io/server-alias: alias.example
spec: {ingressClassName: f5, rules: [{host: "app.example"}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: traefik
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: 198.51.100.0/24
    nginx.ingress.kubernetes.io/server-alias: alias.example
spec: {ingressClassName: traefik, rules: [{host: "app.example"}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: renamed
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: 198.51.100.0/24
    nginx.ingress.kubernetes.io/server-alias: alias.example
spec: {ingressClassName: renamed, rules: [{host: "app.example"}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: similar
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: 198.51.100.0/24
    nginx.ingress.kubernetes.io/server-alias: alias.example
spec: {ingressClassName: similar, rules: [{host: "app.example"}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: adopted
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: 198.51.100.0/24
    nginx.ingress.kubernetes.io/server-alias: alias.example
spec: {ingressClassName: adopted, rules: [{host: "app.example"}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: missing-nginx
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: 198.51.100.0/24
    nginx.ingress.kubernetes.io/server-alias: alias.example
    nginx.ingress.kubernetes.io/auth-tls-match-cn: CN=office
spec: {ingressClassName: nginx, rules: [{host: "app.example"}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: missing-other
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: 198.51.100.0/24
    nginx.ingress.kubernetes.io/server-alias: alias.example
spec: {ingressClassName: other, rules: [{host: "app.example"}]}
