apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: edge, namespace: shop}
spec:
  selector: {istio: edge}
  servers:
    - {port: {number: 80, name: http, protocol: HTTP}, hosts: ['*'], tls: {httpsRedirect: true}}
    - {port: {number: 443, name: https, protocol: HTTPS}, hosts: ['*'], tls: {mode: MUTUAL, credentialName: edge}}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: app, namespace: shop}
spec:
  hosts: [app.example]
  gateways: [edge]
  http:
    - {match: [{headers: {x-key: {exact: token}}}], route: [{destination: {host: debug, port: {number: 80}}}]}
    - {rewrite: {uri: /public}, route: [{destination: {host: app, port: {number: 80}}}]}
---
apiVersion: route.openshift.io/v1
kind: Route
metadata:
  name: nas
  namespace: home
  annotations: {haproxy.router.openshift.io/ip_allowlist: 10.0.0.0/16}
spec: {host: nas.example, to: {kind: Service, name: nas}, tls: {termination: edge, insecureEdgeTerminationPolicy: Redirect}}
---
{apiVersion: v1, kind: Service, metadata: {name: nas, namespace: home}, spec: {ports: [{port: 80}]}}
---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: nas, namespace: home, labels: {kubernetes.io/service-name: nas}},
  addressType: IPv4, ports: [{port: 80}], endpoints: [{addresses: [10.1.1.1]}]}
---
apiVersion: portico.dev/v1alpha1
kind: Router
metadata: {name: firewall}
spec:
  owner: home
  dryRun: true
  deleteAfter: 1m
  pfsense: {url: 'https://127.0.0.1:1', secretRef: {name: firewall}}
  haproxy: {ingresses: {frontends: [wan], backend: cluster, select: {labelSelector: {matchLabels: {edge: 'true'}}}}}
