# Services and Ingresses with the same filters share a DNSTarget, whose domains come from the store and the options.
kind: Options
owner: attic
domains: [Lab.Example]
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: network, name: kpc}
spec:
  template:
    spec:
      containers:
        - name: kubernetes-pfsense-controller
          env:
            - {name: PFSENSE_URL, value: "https://fw.home.example"}
            - {name: PFSENSE_PASSWORD, value: hush}
            - {name: PFSENSE_USERNAME, value: kpc}
            - {name: PFSENSE_SSLCAFILE, value: /ca.pem}
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: kube-system, name: kubernetes-pfsense-controller-config}
data:
  config: |
    controller-id: lab
    enabled: true
    plugins:
      pfsense-dns-services:
        enabled: true
        serviceFieldSelector: metadata.namespace!=test,spec.type=LoadBalancer
        dnsBackends: {unbound: {enabled: true}}
      pfsense-dns-ingresses:
        enabled: true
        ingressFieldSelector: metadata.namespace!=test
        dnsBackends: {unbound: {enabled: true}}
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: kube-system, name: kubernetes-pfsense-controller-store}
data:
  pfsense-dns-ingresses: |
    {"managed_hosts": {"wiki.home.example": {"resource": {"namespace": "wiki", "name": "wiki"}},
      "*.home.example": {"resource": {"namespace": "wiki", "name": "all"}}}}
