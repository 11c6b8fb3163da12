# Traefik reads nginx's annotations only with nginxCompatibility, and then not all of them.
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: plain}
spec: {engine: Traefik, nginxCompatibility: false}
---
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: compatible}
spec: {nginxCompatibility: true}
---
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: accepting}
spec: {nginxCompatibility: true, acceptIgnoredAnnotations: [nginx.ingress.kubernetes.io/auth-tls-match-cn]}
---
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: nginx}
spec: {engine: IngressNGINX, nginxCompatibility: false}
---
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: adopting}
spec: {adoptClass: true}
---
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: adopting}, spec: {controller: k8s.io/ingress-nginx}}
---
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: adopting-unseen}
spec: {adoptClass: true}
---
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: switching}
spec: {engine: IngressNGINX}
status: {serving: {engine: Traefik, className: switching}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: plain
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: 198.51.100.0/24
    nginx.ingress.kubernetes.io/server-alias: alias.example
    nginx.ingress.kubernetes.io/auth-tls-match-cn: CN=office
spec: {ingressClassName: plain, rules: [{host: "app.example"}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: compatible
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: 198.51.100.0/24
    nginx.ingress.kubernetes.io/server-alias: alias.example
    nginx.ingress.kubernetes.io/auth-tls-match-cn: CN=office
spec: {ingressClassName: compatible, rules: [{host: "app.example"}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: accepting
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: 198.51.100.0/24
    nginx.ingress.kubernetes.io/server-alias: alias.example
    nginx.ingress.kubernetes.io/auth-tls-match-cn: CN=office
spec: {ingressClassName: accepting, rules: [{host: "app.example"}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: nginx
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
  name: adopting
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: 198.51.100.0/24
    nginx.ingress.kubernetes.io/server-alias: alias.example
    nginx.ingress.kubernetes.io/auth-tls-match-cn: CN=office
spec: {ingressClassName: adopting, rules: [{host: "app.example"}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: adopting-unseen
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: 198.51.100.0/24
    nginx.ingress.kubernetes.io/server-alias: alias.example
    nginx.ingress.kubernetes.io/auth-tls-match-cn: CN=office
spec: {ingressClassName: adopting-unseen, rules: [{host: "app.example"}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: switching
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: 198.51.100.0/24
    nginx.ingress.kubernetes.io/server-alias: alias.example
    nginx.ingress.kubernetes.io/auth-tls-match-cn: CN=office
spec: {ingressClassName: switching, rules: [{host: "app.example"}]}
