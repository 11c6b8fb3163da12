# The losses of losses-refused.yaml, accepted.
kind: Options
domains: [home.example]
accept:
  - metallb.nodeLabelSelector
  - metallb.options.frr.template.md5sigpass
  - pfsense-dns-services.serviceFieldSelector
  - pfsense-dns-services.allowedHostRegex
---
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
      metallb:
        enabled: true
        bgp-implementation: frr
        nodeLabelSelector: rack>2
        options: {frr: {template: {peergroup: metallb, md5sigpass: hush}}}
      pfsense-dns-services:
        enabled: true
        serviceFieldSelector: metadata.name!=private
        allowedHostRegex: '/^(?!admin)/'
        dnsBackends: {unbound: {enabled: true}}
