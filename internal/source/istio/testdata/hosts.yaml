apiVersion: v1
kind: Service
metadata: {name: ingress, namespace: istio-system}
spec: {type: LoadBalancer, selector: {app: gateway, istio: ingress}, ports: [{name: http, port: 80}, {name: https, port: 443}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: edge, namespace: net}
spec:
  selector: {istio: ingress}
  servers:
    - {port: {number: 80, protocol: HTTP}, hosts: ["*/*.apps.example", ./own.example, shop/shop.example]}
    - {port: {number: 443, protocol: HTTPS}, hosts: [shop/shop.example], tls: {mode: SIMPLE, credentialName: shop}}
---
# The Gateway API's kind of the same name is another object.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge, namespace: net}
spec: {listeners: [{name: one, protocol: HTTP, port: 80, hostname: other.example}, {name: any, protocol: HTTP, port: 8080}]}
status: {addresses: [{value: 192.0.2.99}]}
---
apiVersion: networking.istio.io/v1beta1
kind: VirtualService
metadata: {name: shop, namespace: shop}
spec:
  hosts: [shop.example, web, web.shop.svc.cluster.local]
  gateways: [mesh, net/edge]
  http: [{route: [{destination: {host: web, port: {number: 80}}}]}]
---
apiVersion: networking.istio.io/v1alpha3
kind: VirtualService
metadata: {name: thief, namespace: zoo, annotations: {external-dns.alpha.kubernetes.io/target: 198.51.100.1}}
spec:
  hosts: [shop.example, own.example, zoo.apps.example]
  gateways: [edge.net.svc.cluster.local]
  http: [{route: [{destination: {host: web.shop.svc.cluster.local, port: {number: 80}}}]}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: everything, namespace: net}
spec: {hosts: ["*"], gateways: [./edge], exportTo: [istio-system], http: [{redirect: {authority: shop.example}}]}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: private, namespace: net}
spec: {hosts: [private.apps.example], gateways: [edge], exportTo: [.], http: [{directResponse: {status: 200}}]}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: mesh-only, namespace: net, annotations: {portico.dev/target: 198.51.100.1}}
spec: {hosts: [mesh.apps.example]}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: lost, namespace: shop}
spec: {hosts: [lost.apps.example], gateways: [edge]}
