apiVersion: portico.dev/v1alpha1
kind: ExposurePolicy
metadata: {name: default}
spec:
  externalIPs: {allow: [192.0.2.0/24]}
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {externalIPs: 198.51.100.1}}
