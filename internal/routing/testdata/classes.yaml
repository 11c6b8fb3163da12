# The field wins over the annotation. Only an Ingress that is yet to be created gets the default class.
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: public}
spec: {defaultClass: true}
---
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: blog}
spec: {watchNamespace: blog}
---
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: nginx}, spec: {controller: k8s.io/ingress-nginx}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: field-wins
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: 198.51.100.0/24
    kubernetes.io/ingress.class: nginx
spec: {ingressClassName: public, rules: [{host: "app.example"}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: by-annotation
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: 198.51.100.0/24
    kubernetes.io/ingress.class: nginx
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
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: new
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: 198.51.100.0/24
spec: {rules: [{host: "app.example"}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: stored
  namespace: shop
  uid: a1
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: 198.51.100.0/24
    nginx.ingress.kubernetes.io/auth-tls-match-cn: CN=office
spec: {rules: [{host: "app.example"}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: not-watched
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: 198.51.100.0/24
spec: {ingressClassName: blog, rules: [{host: "app.example"}]}
