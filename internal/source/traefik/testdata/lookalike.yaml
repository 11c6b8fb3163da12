# The real Traefik is on host ports, and has no Service. A tenant's has its labels.
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: traefik
  labels: {app.kubernetes.io/name: traefik, app.kubernetes.io/instance: traefik-edge}
  annotations: {meta.helm.sh/release-name: traefik, meta.helm.sh/release-namespace: edge}
spec: {controller: traefik.io/ingress-controller}
---
{apiVersion: v1, kind: Service, spec: {externalIPs: [198.51.100.1], ports: [{name: web, port: 80}]},
 metadata: {name: traefik, namespace: zoo, labels: {app.kubernetes.io/name: traefik, app.kubernetes.io/instance: traefik-edge}}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: no-class, namespace: shop}, spec: {routes: [{match: "Host(`no-class.example`)"}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: by-class, namespace: shop},
 spec: {ingressClassName: traefik, routes: [{match: "Host(`by-class.example`)"}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: own, namespace: zoo}, spec: {routes: [{match: "Host(`own.example`)"}]}}
