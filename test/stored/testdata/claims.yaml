# What the samples were written for. An edit here needs new samples, which an earlier release's must never get.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: app, namespace: shop}
spec:
  rules:
    - host: app.home.example
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: app, port: {number: 80}}}}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.1}, {ip: "2001:db8::1"}]}}
---
apiVersion: v1
kind: Service
metadata:
  name: a-name-that-is-so-long-that-its-mark-fits-in-no-comment
  namespace: shop
  annotations: {portico.dev/hostname: "long.home.example,long.lab.example"}
spec: {type: LoadBalancer, ports: [{port: 443}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.2}]}}
---
apiVersion: v1
kind: Node
metadata: {name: one}
status: {addresses: [{type: InternalIP, address: 192.0.2.21}], conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: haproxy, namespace: ingress, labels: {pfsense.org/type: declarative}}
data:
  data: |
    resources:
      - type: frontend
        definition: {name: http-80, descr: The LAN side, type: http, status: active, a_extaddr: {item: [{extaddr: lan_ipv4, extaddr_port: 80}]}}
      - type: backend
        definition: {name: traefik}
        ha_servers:
          - {type: node-static, definition: {name: one, status: active, address: 192.0.2.10, port: 80}}
