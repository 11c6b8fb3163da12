{apiVersion: networking.k8s.io/v1, kind: IngressClass, spec: {controller: traefik.io/ingress-controller},
 metadata: {name: public, labels: {app.kubernetes.io/name: traefik, app.kubernetes.io/instance: public}}}
---
apiVersion: v1
kind: Service
metadata:
  {name: public, namespace: edge, labels: {app.kubernetes.io/name: traefik, app.kubernetes.io/instance: public},
   annotations: {portico.dev/target-ipv4: 203.0.113.7}}
spec: {type: LoadBalancer, ports: [{name: web, port: 80}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.1}, {ip: "2001:db8::1"}]}}
---
{apiVersion: v1, kind: Service, spec: {ports: [{name: web, port: 80}]},
 metadata: {name: tunnel, namespace: edge, labels: {app.kubernetes.io/name: traefik, app.kubernetes.io/instance: tunnel}}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: by-class, namespace: apps, annotations: {kubernetes.io/ingress.class: public}},
 spec: {routes: [{match: "Host(`public.example`)"}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: unclear, namespace: apps, annotations: {kubernetes.io/ingress.class: public}},
 spec: {ingressClassName: tunnel, routes: [{match: "Host(`unclear.example`)"}]}}
