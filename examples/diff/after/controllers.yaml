# Two ingress controllers on AWS: one for the internet, and one for the office.
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: public}
spec:
  engine: Traefik
  nginxCompatibility: true
  publish: {platform: AWS, scope: External}
---
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: office}
spec:
  engine: Traefik
  nginxCompatibility: true
  publish: {platform: AWS, scope: Internal, allowedSourceRanges: [10.0.0.0/8]}
