# A shop behind a controller that Portico does not run. The tests give the Service and the Ingress their status.
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: public}
spec: {controller: haproxy.org/ingress-controller}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: proxy, namespace: edge, labels: {kubernetes.io/service-name: proxy}}
addressType: IPv4
endpoints: [{addresses: [10.244.0.2]}]
---
apiVersion: v1
kind: Service
metadata: {name: proxy, namespace: edge}
spec: {type: LoadBalancer, selector: {app: proxy}, ports: [{port: 80}]}
status: {loadBalancer: {ingress: [{ip: 10.0.0.80}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: site, namespace: shop}
spec:
  ingressClassName: public
  tls: [{hosts: [shop.home.example], secretName: shop}]
  rules:
    - host: shop.home.example
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /api, pathType: Prefix, backend: {service: {name: api, port: {number: 80}}}}
status: {loadBalancer: {ingress: [{ip: 10.0.0.80}]}}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop}
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: web, namespace: shop, labels: {kubernetes.io/service-name: web}}
addressType: IPv4
ports: [{name: http, port: 8080}]
endpoints: [{addresses: [10.244.0.5]}]
