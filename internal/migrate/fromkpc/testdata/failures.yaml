# One run shows every failure, and a second installation fails by itself.
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: kube-system, name: kpc}
spec:
  template:
    spec:
      containers:
        - name: kubernetes-pfsense-controller
          env:
            - {name: PFSENSE_URL, value: "https://admin:hush@fw.home.example"}
            - {name: PFSENSE_PASSWORD, value: hush}
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: kube-system, name: kubernetes-pfsense-controller-config}
data:
  config: |
    enabled: true
    plugins:
      pfsense-dns-services:
        enabled: true
        serviceLabelSelector: a in b
        dnsBackends: {unbound: {enabled: true}}
      pfsense-dns-ingresses: {enabled: true, dnsBackends: [unbound]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: lab, name: second}
spec:
  template:
    spec:
      containers:
        - name: kubernetes-pfsense-controller
          env:
            - {name: PFSENSE_URL, value: "https://fw.home.example"}
            - {name: PFSENSE_PASSWORD, value: hush}
            - {name: CONTROLLER_NAME, value: second}
