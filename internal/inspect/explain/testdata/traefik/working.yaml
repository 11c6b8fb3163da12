# One Traefik with the options of its chart. test/integration/traefik runs the real program on these objects.
apiVersion: apps/v1
kind: Deployment
metadata: {name: traefik, namespace: edge}
spec:
  selector: {matchLabels: {app: traefik}}
  template:
    metadata: {labels: {app: traefik}}
    spec:
      containers:
        - name: traefik
          image: traefik:v3.7.1
          args:
            - --entryPoints.traefik.address=:8080/tcp
            - --entryPoints.web.address=:8000/tcp
            - --entryPoints.websecure.address=:8443/tcp
            - --entryPoints.websecure.http.tls=true
            - --entryPoints.private.address=:9443/tcp
            - --entryPoints.private.http.middlewares=apps-lan@kubernetescrd
            - --entryPoints.old.address=:8001/tcp
            - --entryPoints.old.http.redirections.entryPoint.to=:443
            - --entryPoints.web.asDefault=true
            - --entryPoints.websecure.asDefault=true
            - --api.dashboard=true
            - --providers.kubernetescrd
            - --providers.kubernetesingress
          ports: [{name: web, containerPort: 8000}, {name: websecure, containerPort: 8443}]
---
apiVersion: v1
kind: Service
metadata: {name: traefik, namespace: edge, annotations: {metallb.io/address-pool: lan}}
spec:
  type: LoadBalancer
  externalTrafficPolicy: Local
  selector: {app: traefik}
  ports:
    - {name: web, port: 80, targetPort: web}
    - {name: websecure, port: 443, targetPort: websecure}
    - {name: private, port: 9000, targetPort: 9443}
    - {name: old, port: 81, targetPort: 8001}
status: {loadBalancer: {ingress: [{ip: 10.0.0.80}]}}
---
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: traefik}, spec: {controller: traefik.io/ingress-controller}}
---
{apiVersion: v1, kind: Service, metadata: {name: site, namespace: apps}, spec: {clusterIP: None, ports: [{name: http, port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: api, namespace: apps}, spec: {clusterIP: None, ports: [{name: http, port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: lan, namespace: apps}, spec: {clusterIP: None, ports: [{name: http, port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: rest, namespace: apps}, spec: {clusterIP: None, ports: [{name: http, port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: tls, namespace: apps}, spec: {clusterIP: None, ports: [{name: http, port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: plain, namespace: apps}, spec: {clusterIP: None, ports: [{name: http, port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: far, namespace: edge}, spec: {clusterIP: None, ports: [{name: http, port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: outside, namespace: apps}, spec: {type: ExternalName, externalName: localhost}}
---
{apiVersion: v1, kind: Secret, metadata: {name: users, namespace: apps}, stringData: {users: "someone:{SHA}none"}}
---
{apiVersion: traefik.io/v1alpha1, kind: Middleware, metadata: {name: lan, namespace: apps}, spec: {ipAllowList: {sourceRange: [127.1.0.0/16]}}}
---
{apiVersion: traefik.io/v1alpha1, kind: Middleware, metadata: {name: far, namespace: edge}, spec: {ipWhiteList: {sourceRange: [127.1.0.0/16]}}}
---
{apiVersion: traefik.io/v1alpha1, kind: Middleware, metadata: {name: deep, namespace: apps},
 spec: {ipAllowList: {sourceRange: [127.1.0.0/16], ipStrategy: {depth: 1}}}}
---
{apiVersion: traefik.io/v1alpha1, kind: Middleware, metadata: {name: login, namespace: apps}, spec: {basicAuth: {secret: users}}}
---
{apiVersion: traefik.io/v1alpha1, kind: Middleware, metadata: {name: zip, namespace: apps}, spec: {compress: {}}}
---
{apiVersion: traefik.io/v1alpha1, kind: Middleware, metadata: {name: both, namespace: apps},
 spec: {chain: {middlewares: [{name: zip}, {name: lan}, {name: login}]}}}
---
{apiVersion: traefik.io/v1alpha1, kind: Middleware, metadata: {name: loop, namespace: apps}, spec: {chain: {middlewares: [{name: loop}]}}}
---
{apiVersion: traefik.io/v1alpha1, kind: Middleware, metadata: {name: two, namespace: apps}, spec: {compress: {}, ipAllowList: {sourceRange: [127.1.0.0/16]}}}
---
{apiVersion: traefik.io/v1alpha1, kind: Middleware, metadata: {name: https, namespace: apps}, spec: {redirectScheme: {scheme: https}}}
---
{apiVersion: traefik.io/v1alpha1, kind: MiddlewareTCP, metadata: {name: lan, namespace: apps}, spec: {ipAllowList: {sourceRange: [127.1.0.0/16]}}}
---
{apiVersion: traefik.io/v1alpha1, kind: TraefikService, metadata: {name: split, namespace: apps},
 spec: {weighted: {services: [{name: api, port: 80, weight: 1}, {name: site, port: http, weight: 0}]}}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: site, namespace: apps},
 spec: {entryPoints: [websecure], routes: [{match: "Host(`site.example`)", services: [{name: site, port: 80}]},
   {match: "Host(`site.example`) && PathPrefix(`/api`)", services: [{name: api, port: 80}]}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: site-http, namespace: apps},
 spec: {entryPoints: [web], routes: [{match: "Host(`site.example`)", services: [{name: site, port: 80}], middlewares: [{name: https}]}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: wild, namespace: apps},
 spec: {routes: [{match: "Host(`*.wild.example`)", services: [{name: site, port: 80}]},
   {match: "HostRegexp(`^[a-z]+[.]wild[.]example$`) && Path(`/api`)", services: [{name: api, port: 80}]}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: only-tls, namespace: apps},
 spec: {tls: {}, routes: [{match: "Host(`only-tls.example`)", services: [{name: site, port: 80}]}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: private, namespace: apps},
 spec: {entryPoints: [private, old], routes: [{match: "Host(`private.example`)", services: [{name: site, port: 80}]}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: guarded, namespace: apps},
 spec: {routes: [{match: "Host(`guarded.example`)", services: [{name: site, port: 80}], middlewares: [{name: lan}]},
   {match: "Host(`guarded.example`) && Path(`/api`)", services: [{name: api, port: 80}], middlewares: [{name: both}]}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: lan, namespace: apps},
 spec: {routes: [{match: "Host(`split.example`) && ClientIP(`127.1.0.0/16`)", services: [{name: lan, port: 80}]}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: rest, namespace: apps},
 spec: {routes: [{match: "Host(`split.example`)", services: [{name: rest, port: 80}]}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: weighted, namespace: apps},
 spec: {routes: [{match: "Host(`weighted.example`)", services: [{name: split, kind: TraefikService}]}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: old-syntax, namespace: apps},
 spec: {routes: [{match: "Host(`v2.example`, `v2b.example`)", services: [{name: site, port: 80}], syntax: v2}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: dashboard, namespace: apps},
 spec: {routes: [{match: "Host(`dashboard.example`) && Path(`/api/version`)", services: [{name: api@internal, kind: TraefikService}]}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: chart, namespace: edge},
 spec: {entryPoints: [traefik], routes: [{match: "PathPrefix(`/dashboard`) || PathPrefix(`/api`)", services: [{name: api@internal, kind: TraefikService}]}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: mixed, namespace: apps},
 spec: {routes: [{match: "Host(`mixed.example`) && Path(`/api`)", services: [{name: api, port: 80}]},
   {match: "Host(`mixed.example`)", services: [{name: rest, port: 80}]}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: mixed, namespace: apps}
spec:
  ingressClassName: traefik
  rules: [{host: mixed.example, http: {paths: [{path: /api, pathType: Prefix, backend: {service: {name: plain, port: {number: 80}}}}]}}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: annotated, namespace: apps, annotations: {traefik.ingress.kubernetes.io/router.middlewares: edge-far@kubernetescrd}}
spec:
  ingressClassName: traefik
  rules: [{host: annotated.example, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: plain, port: {number: 80}}}}]}}]
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRouteTCP, metadata: {name: passed, namespace: apps},
 spec: {entryPoints: [websecure], tls: {passthrough: true}, routes: [{match: "HostSNI(`passed.example`)", services: [{name: tls, port: 80}], middlewares: [{name: lan}]}]}}
