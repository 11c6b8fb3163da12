apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: chart, namespace: network}
spec: {url: "oci://registry.example/charts/k8s-gateway", ref: {tag: 3.7.2}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: shared, namespace: network}
data:
  values.yaml: "{ttl: 5, service: {externalTrafficPolicy: Local}}"
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: lan, namespace: network}
spec:
  chartRef: {kind: OCIRepository, name: chart}
  valuesFrom: [{kind: ConfigMap, name: shared}]
  values:
    domain: ${DOMAIN}
    ttl: 1
    service:
      annotations: {lbipam.cilium.io/ips: 192.0.2.2}
