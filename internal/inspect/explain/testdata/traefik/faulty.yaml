# Each of these has one fault. They go with working.yaml.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: bare-name, namespace: apps, annotations: {traefik.ingress.kubernetes.io/router.middlewares: lan}}
spec:
  ingressClassName: traefik
  rules: [{host: bare-name.example, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: plain, port: {number: 80}}}}]}}]
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRouteTCP, metadata: {name: shadowed, namespace: apps},
 spec: {entryPoints: [websecure], tls: {passthrough: true}, routes: [{match: "HostSNI(`site.example`)", services: [{name: tls, port: 80}]}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRouteTCP, metadata: {name: no-tls, namespace: apps},
 spec: {routes: [{match: "HostSNI(`no-tls.example`)", services: [{name: tls, port: 80}]}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: rejected, namespace: apps},
 spec: {routes: [{match: "Host(`rejected.example`, `rejected-too.example`)", services: [{name: site, port: 80}]}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: garbled, namespace: apps},
 spec: {routes: [{match: "Host(`garbled.example`) && PathPrefix(`/`", services: [{name: site, port: 80}]}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: fallen, namespace: apps},
 spec: {routes: [{match: "Host(`weighted.example`) && Path(`/api`)", services: [{name: site, port: 80}], middlewares: [{name: gone}]}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: far-middleware, namespace: apps},
 spec: {routes: [{match: "Host(`far-middleware.example`)", services: [{name: site, port: 80}], middlewares: [{name: far, namespace: edge}]}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: far-name, namespace: apps},
 spec: {routes: [{match: "Host(`far-name.example`)", services: [{name: site, port: 80}], middlewares: [{name: apps-lan@kubernetescrd}]}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: far-service, namespace: apps},
 spec: {routes: [{match: "Host(`far-service.example`)", services: [{name: far, namespace: edge, port: 80}]}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: external, namespace: apps},
 spec: {routes: [{match: "Host(`external.example`)", services: [{name: outside, port: 80}]}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: no-service, namespace: apps},
 spec: {routes: [{match: "Host(`no-service.example`)", services: [{name: gone, port: 80}]}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: no-kind, namespace: apps},
 spec: {routes: [{match: "Host(`no-kind.example`)", services: [{name: api@internal}]}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: looping, namespace: apps},
 spec: {routes: [{match: "Host(`looping.example`)", services: [{name: site, port: 80}], middlewares: [{name: loop}]}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: two-types, namespace: apps},
 spec: {routes: [{match: "Host(`two-types.example`)", services: [{name: site, port: 80}], middlewares: [{name: two}]}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: deep, namespace: apps},
 spec: {routes: [{match: "Host(`deep.example`)", services: [{name: site, port: 80}], middlewares: [{name: deep}]}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: nowhere, namespace: apps},
 spec: {entryPoints: [https], routes: [{match: "Host(`nowhere.example`)", services: [{name: site, port: 80}]}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: other-class, namespace: apps, annotations: {kubernetes.io/ingress.class: other}},
 spec: {routes: [{match: "Host(`other-class.example`)", services: [{name: site, port: 80}]}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: outranked, namespace: apps},
 spec: {entryPoints: [websecure], routes: [{match: "Host(`site.example`) && Path(`/api/old`)", services: [{name: rest, port: 80}], priority: 1}]}}
