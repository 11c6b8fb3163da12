# Each type of Service has its own kind of address.
apiVersion: v1
kind: Service
metadata: {name: balanced, namespace: shop, annotations: {portico.dev/hostname: balanced.example}}
spec: {type: LoadBalancer, ports: [{port: 80}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: balanced-1, namespace: shop, labels: {kubernetes.io/service-name: balanced}}
addressType: IPv4
ports: [{port: 8080}]
endpoints: [{addresses: [10.244.0.5], hostname: first}, {addresses: [10.244.0.6], conditions: {ready: false}}]
---
apiVersion: v1
kind: Service
metadata: {name: external, namespace: shop, annotations: {portico.dev/hostname: external.example}}
spec: {type: ExternalName, externalName: elsewhere.example}
---
apiVersion: v1
kind: Service
metadata: {name: headless, namespace: shop, annotations: {portico.dev/hostname: headless.example}}
spec: {clusterIP: None}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: headless-1, namespace: shop, labels: {kubernetes.io/service-name: headless}}
addressType: IPv4
ports: [{port: 8080}]
endpoints: [{addresses: [10.244.0.5], hostname: first}, {addresses: [10.244.0.6], conditions: {ready: false}}]
---
apiVersion: v1
kind: Service
metadata: {name: ports, namespace: shop, annotations: {portico.dev/hostname: ports.example}}
spec: {type: NodePort, ports: [{port: 53, protocol: UDP, nodePort: 30053}]}
---
apiVersion: v1
kind: Node
metadata: {name: node.example}
status: {addresses: [{type: InternalIP, address: 10.0.0.1}]}
---
apiVersion: v1
kind: Service
metadata: {name: nameless, namespace: shop}
spec: {type: LoadBalancer}
status: {loadBalancer: {ingress: [{ip: 192.0.2.11}]}}
