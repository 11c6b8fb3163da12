{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: nginx}, spec: {controller: k8s.io/ingress-nginx}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: controller, namespace: edge}
spec:
  template:
    metadata: {labels: {app: edge}}
    spec:
      containers:
        - name: controller
          image: registry.k8s.io/ingress-nginx/controller:v1.12.0
          args: [/nginx-ingress-controller, --configmap=edge/settings, --tcp-services-configmap=edge/ports, --election-id=a]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: edge}
data:
  whitelist-source-range: 10.0.0.0/8
  global-auth-url: 'https://sso.example/a'
  worker-processes: '2'
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: ports, namespace: edge}, data: {'2222': 'shop/app:80'}}
---
apiVersion: v1
kind: Service
metadata: {name: controller, namespace: edge}
spec: {type: LoadBalancer, externalTrafficPolicy: Local, selector: {app: edge}, ports: [{name: http, port: 80}, {name: https, port: 443}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: front
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/auth-url: https://login.example/verify?group=token
    nginx.ingress.kubernetes.io/proxy-body-size: 1m
spec: {ingressClassName: nginx, tls: [{hosts: [app.example], secretName: app}],
  rules: [{host: app.example, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: app, port: {number: 80}}}}]}}]}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: docs, namespace: shop}, spec: {ingressClassName: nginx,
  rules: [{host: docs.example, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: docs, port: {number: 80}}}}]}}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: app, namespace: shop}, spec: {selector: {app: app}, ports: [{port: 80, targetPort: http}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: db, namespace: shop}, spec: {selector: {app: db}, ports: [{port: 5432}]}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: server, namespace: shop}, spec: {template: {metadata: {labels: {app: app}},
  spec: {containers: [{name: main, image: 'app:1', ports: [{name: http, containerPort: 8080}]}]}}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: db, namespace: shop}, spec: {template: {metadata: {labels: {app: db}},
  spec: {containers: [{name: main, image: db}]}}}}
