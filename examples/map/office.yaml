apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: grafana, namespace: monitoring}
spec:
  ingressClassName: office
  rules:
    - host: grafana.corp.example
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: grafana, port: {number: 3000}}}}
status: {loadBalancer: {ingress: [{ip: 10.0.8.10}]}}
---
apiVersion: v1
kind: Service
metadata: {name: grafana, namespace: monitoring}
spec: {selector: {app: grafana}, ports: [{port: 3000}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: git, namespace: tools}
spec:
  ingressClassName: office
  rules:
    - host: git.corp.example
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: forgejo, port: {number: 3000}}}}
status: {loadBalancer: {ingress: [{ip: 10.0.8.10}]}}
---
apiVersion: v1
kind: Service
metadata: {name: forgejo, namespace: tools}
spec: {selector: {app: forgejo}, ports: [{port: 3000}]}
---
# The Service has no port 8080.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: wiki, namespace: tools}
spec:
  ingressClassName: office
  rules:
    - host: wiki.corp.example
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: wiki, port: {number: 8080}}}}
status: {loadBalancer: {ingress: [{ip: 10.0.8.10}]}}
---
apiVersion: v1
kind: Service
metadata: {name: wiki, namespace: tools}
spec: {selector: {app: wiki}, ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata:
  name: mqtt
  namespace: factory
  annotations:
    portico.dev/hostname: mqtt.corp.example
spec:
  type: LoadBalancer
  selector: {app: mqtt}
  ports: [{port: 1883}]
status: {loadBalancer: {ingress: [{ip: 10.0.8.21}]}}
---
# The annotation came after the load balancer was made, so it is still on the internet.
apiVersion: v1
kind: Service
metadata:
  name: postgres
  namespace: data
  annotations:
    portico.dev/hostname: db.corp.example
    service.beta.kubernetes.io/aws-load-balancer-internal: "true"
spec:
  type: LoadBalancer
  selector: {app: postgres}
  ports: [{port: 5432}]
status: {loadBalancer: {ingress: [{ip: 203.0.113.54}]}}
---
# It has no name, and who can reach it depends on the nodes.
apiVersion: v1
kind: Service
metadata: {name: debug, namespace: shop}
spec:
  type: NodePort
  selector: {app: debug}
  ports: [{port: 6060, nodePort: 30606}]
