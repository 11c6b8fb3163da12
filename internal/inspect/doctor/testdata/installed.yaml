# A controller that Portico does not run, and one application. Each word in angle brackets is a place that a case fills.
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: main}
spec: {controller: <CLASS>}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: front, namespace: net}
data: {<SETTINGS>}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: front, namespace: net}
spec:
  template:
    metadata: {labels: {app: front}}
    spec:
      hostNetwork: <HOSTNETWORK>
      containers:
        - name: main
          image: <IMAGE>
          args: [<ARGS>, <FLAGS>]
          ports: [{name: http, containerPort: 8000}, {name: https, containerPort: 8443}]
---
apiVersion: v1
kind: Service
metadata: {name: front, namespace: net, labels: {zone: lan}, annotations: {<BALANCER>}}
spec:
  type: LoadBalancer
  externalTrafficPolicy: <POLICY>
  loadBalancerClass: <LBCLASS>
  selector: {app: front}
  ports: [{name: http, port: 80, targetPort: <HTTP>}, {name: https, port: 443, targetPort: <HTTPS>}]
status: {loadBalancer: {ingress: [{ip: <ADDRESS>}]}}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: front, namespace: net, labels: {kubernetes.io/service-name: front}}
addressType: IPv4
ports: [{name: http, port: 8000}, {name: https, port: 8443}]
endpoints: [{addresses: [10.244.0.2], nodeName: one}]
---
{apiVersion: v1, kind: Node, metadata: {name: one, labels: {<ONE>}}}
---
{apiVersion: v1, kind: Node, metadata: {name: two, labels: {<TWO>}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: net, labels: {role: edge}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: wiki, namespace: docs, creationTimestamp: "2030-01-01T00:00:00Z", annotations: {<ANNOTATIONS>}}
spec:
  ingressClassName: main
  tls: [<TLS>]
  rules:
    - host: wiki.home.example
      http: {paths: [{path: "<PATH>", pathType: <TYPE>, backend: {service: {name: wiki, port: {name: main}}}}]}
status: {loadBalancer: {ingress: [{ip: <ADDRESS>}]}}
---
apiVersion: v1
kind: Service
metadata: {name: wiki, namespace: docs, annotations: {<SERVICE>}}
spec: {selector: {app: wiki}, ports: [{name: main, <PORT>}], <EXTERNAL>}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: wiki, namespace: docs, labels: {kubernetes.io/service-name: wiki}}
addressType: IPv4
ports: [{name: main, port: 3000}]
endpoints: [{addresses: [10.244.1.2], conditions: {ready: <READY>}}]
---
apiVersion: apps/v1
kind: <KIND>
metadata: {name: wiki, namespace: docs}
spec: {template: {metadata: {labels: {app: wiki, tier: web}}, spec: {containers: [{name: main, ports: [{name: web, containerPort: 3000}], <CONTAINER>}]}}}
---
<MORE>
