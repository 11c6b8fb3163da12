apiVersion: traefik.io/v1alpha1
kind: IngressRoute
metadata: {name: app, namespace: shop}
spec:
  entryPoints: [inner]
  tls: {secretName: app}
  routes:
    - match: Host(`app.example`) && !PathPrefix(`/admin`)
      middlewares: [{name: office}, {name: staff}, {name: small}, {name: password}]
      services: [{name: app, port: 80}]
    - match: Host(`app.example`) && Path(`/health`)
      priority: 100
      services: [{name: app, port: 80}]
    - match: Host(`hook.example`) && Header(`X-Key`, `token`)
      services: [{name: hook, port: 80}]
---
{apiVersion: traefik.io/v1alpha1, kind: Middleware, metadata: {name: office, namespace: shop}, spec: {ipAllowList: {sourceRange: [10.0.0.0/16]}}}
---
{apiVersion: traefik.io/v1alpha1, kind: Middleware, metadata: {name: chart, namespace: shop}, spec: {ipAllowList: {sourceRange: [192.0.2.0/24]}}}
---
{apiVersion: traefik.io/v1alpha1, kind: Middleware, metadata: {name: staff, namespace: shop}, spec: {forwardAuth: {address: 'http://sso/?group=token'}}}
---
{apiVersion: traefik.io/v1alpha1, kind: Middleware, metadata: {name: anyone, namespace: shop}, spec: {forwardAuth: {address: 'http://sso/'}}}
---
{apiVersion: traefik.io/v1alpha1, kind: Middleware, metadata: {name: small, namespace: shop}, spec: {compress: {}}}
---
{apiVersion: traefik.io/v1alpha1, kind: Middleware, metadata: {name: password, namespace: shop}, spec: {basicAuth: {secret: users}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: users, namespace: shop}, stringData: {users: token}}
