# The parts that need no backend, and no DNSTarget.
apiVersion: portico.dev/v1alpha1
kind: ExposurePolicy
metadata: {name: no-external-ips}
spec: {externalIPs: {}}
---
apiVersion: v1
kind: Service
metadata: {name: open, namespace: web}
spec: {externalIPs: [192.0.2.7], ports: [{port: 80}]}
---
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: public}
spec: {engine: Traefik}
---
apiVersion: portico.dev/v1alpha1
kind: ClusterDNS
metadata: {name: default}
spec: {zones: [{name: home.example, forward: [10.96.0.53]}]}
