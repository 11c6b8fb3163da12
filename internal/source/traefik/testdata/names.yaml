# One Traefik, whose entry point "private" has a load balancer of its own.
{apiVersion: v1, kind: Service, metadata: {name: traefik, namespace: edge, labels: {app.kubernetes.io/name: traefik}},
 spec: {type: LoadBalancer, ports: [{name: web, port: 80}, {name: https, port: 443}]}, status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}}
---
{apiVersion: v1, kind: Service, metadata: {name: lan, namespace: edge, labels: {app.kubernetes.io/name: traefik}},
 spec: {type: LoadBalancer, ports: [{name: private, port: 443}]}, status: {loadBalancer: {ingress: [{ip: 10.0.0.1}]}}}
---
apiVersion: traefik.io/v1alpha1
kind: IngressRoute
metadata: {name: hosts, namespace: apps, annotations: {portico.dev/hostname: extra.example}}
spec:
  entryPoints: [websecure]
  routes:
    - match: Host(`A.example`) || Host("*.wild.example") && !Host(`not.wild.example`) || Host(`192.0.2.1`)
    - match: Host(`old.example`, `older.example`)
    - match: HostRegexp(`^.+\.pattern\.example$`)
    - match: Host(`broken.example`
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRouteTCP, metadata: {name: private, namespace: apps},
 spec: {entryPoints: [private], tls: {}, routes: [{match: "HostSNI(`db.example`)"}, {match: "HostSNI(`*`)"}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: everywhere, namespace: apps}, spec: {routes: [{match: "Host(`both.example`)"}]}}
---
{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: unexposed, namespace: apps},
 spec: {entryPoints: [traefik], routes: [{match: "Host(`dashboard.example`)"}]}}
---
apiVersion: traefik.io/v1alpha1
kind: IngressRoute
metadata: {name: annotated, namespace: apps, annotations: {external-dns.alpha.kubernetes.io/target: tunnel.example}}
spec: {routes: [{match: "Host(`annotated.example`)"}]}
