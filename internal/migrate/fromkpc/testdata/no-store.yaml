# With no store there is nothing to adopt. The rest of the configuration has no equivalent, or no effect in kpc.
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: kube-system, name: kpc}
spec:
  template:
    spec:
      containers:
        - name: kubernetes-pfsense-controller
          env:
            - {name: PFSENSE_URL, value: "http://fw.home.example/"}
            - {name: PFSENSE_PASSWORD, value: hush}
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: kube-system, name: kubernetes-pfsense-controller-config}
data:
  config: |
    controller-id: lab
    plugins:
      metallb: {enabled: true, bgp-implementation: openbgp}
      pfsense-dns-services: {enabled: true}
      pfsense-dns-ingresses:
        enabled: true
        defaultEnabled:
        allowedHosts: hush
        allowedHostRegex: '/\.(home|lab)\.example$/'
        dnsBackends: {unbound: {enabled: true}}
