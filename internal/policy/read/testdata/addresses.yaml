apiVersion: portico.dev/v1alpha1
kind: ExposurePolicy
metadata: {name: default}
spec:
  externalIPs: {allow: [192.0.2.0/24]}
  restrictedEndpoints: {networks: [10.244.0.0/16]}
---
{apiVersion: v1, kind: Service, metadata: {name: allowed, namespace: shop}, spec: {externalIPs: [192.0.2.1]}}
---
{apiVersion: v1, kind: Service, metadata: {name: no-namespace}, spec: {externalIPs: [198.51.100.1]}}
---
{apiVersion: v1, kind: Endpoints, metadata: {name: allowed, namespace: shop}, subsets: [{addresses: [{ip: 10.244.0.5}]}]}
