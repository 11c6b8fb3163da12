# A small company, as `kubectl get -o yaml` would show it, with three faults for `portico map` to mark.
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: public}
spec: {engine: Traefik, namespace: ingress}
status: {addresses: [203.0.113.10]}
---
apiVersion: v1
kind: Service
metadata: {name: portico-public, namespace: ingress}
spec:
  type: LoadBalancer
  selector: {app: portico-public}
  ports: [{name: http, port: 80}, {name: https, port: 443}]
status: {loadBalancer: {ingress: [{ip: 203.0.113.10}]}}
---
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: office}
spec: {engine: Traefik, namespace: ingress}
status: {addresses: [10.0.8.10]}
---
apiVersion: v1
kind: Service
metadata: {name: portico-office, namespace: ingress}
spec:
  type: LoadBalancer
  selector: {app: portico-office}
  ports: [{name: http, port: 80}, {name: https, port: 443}]
status: {loadBalancer: {ingress: [{ip: 10.0.8.10}]}}
