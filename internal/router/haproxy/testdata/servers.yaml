# Servers follow Services. A backend whose Service gives no address keeps its last servers.
stored:
  - kind: backend
    holder: ConfigMap/infra/backends
    row: {name: lost, ha_servers: {item: [{name: gone, address: 192.0.2.99, port: "80"}]}}
configMaps:
  - ref: infra/backends
    data: |
      resources:
        - type: backend
          definition: {name: all}
          ha_servers:
            - {type: node-static, definition: {name: static, address: 192.0.2.50, port: 80}}
            - {type: node-service, serviceName: balanced, servicePort: web, definition: {status: active}}
            - {type: node-service, serviceNamespace: web, serviceName: on-nodes, servicePort: 80}
        - {type: backend, definition: {name: lost}, ha_servers: [{type: node-service, serviceName: gone, servicePort: 80}]}
        - {type: backend, definition: {name: udp}, ha_servers: [{type: node-service, serviceName: balanced, servicePort: 53}]}
        - {type: backend, definition: {name: inside}, ha_servers: [{type: node-service, serviceName: inside, servicePort: 80}]}
services:
  - metadata: {namespace: infra, name: balanced}
    spec: {type: LoadBalancer, ports: [{name: web, port: 8080}, {port: 53, protocol: UDP}]}
    status: {loadBalancer: {ingress: [{ip: 192.0.2.80}]}}
  - {metadata: {namespace: web, name: on-nodes}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30080}]}}
  - {metadata: {namespace: infra, name: inside}, spec: {type: ClusterIP, ports: [{port: 80}]}}
nodes:
  - {ref: {kind: Node, name: two}, internalIPs: [192.0.2.2]}
  - {ref: {kind: Node, name: one}, internalIPs: [192.0.2.1, "2001:db8::1"]}
