# Portico would mirror a default backend that kpc skipped.
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: kube-system, name: kpc}
spec:
  template:
    spec:
      containers:
        - name: kubernetes-pfsense-controller
          env:
            - {name: PFSENSE_URL, value: "https://fw.home.example"}
            - {name: PFSENSE_PASSWORD, value: hush}
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: kube-system, name: kubernetes-pfsense-controller-config}
data:
  config: |
    controller-id: lab
    enabled: true
    plugins:
      haproxy-declarative: {enabled: true}
      haproxy-ingress-proxy: {enabled: true, defaultFrontend: http-80, defaultBackend: traefik}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {namespace: kube-system, name: rest}
spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}
