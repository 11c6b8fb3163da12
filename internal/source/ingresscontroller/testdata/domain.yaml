# A controller's domain leads to it, behind its own Service.
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: public}
spec:
  namespace: shop
  domain: apps.example
  tcp: [{port: 22, service: {namespace: shop, name: git, port: 22}}]
status: {addresses: [192.0.2.10]}
---
apiVersion: v1
kind: Service
metadata: {name: portico-public, namespace: shop}
spec: {type: LoadBalancer}
status: {loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
