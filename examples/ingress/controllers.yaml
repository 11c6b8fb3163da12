# Two ways in on MetalLB. Preview them with `portico plan -f examples/ingress`.
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata:
  name: public
spec:
  domain: apps.home.example
  publish:
    platform: MetalLB
    addresses: [192.0.2.80]
---
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata:
  name: internal
spec:
  # An Ingress that names no class stays off the public address.
  defaultClass: true
  accessLog: true
  tcp:
    - port: 22
      service: {namespace: git, name: ssh, port: 2222}
  publish:
    platform: MetalLB
    addresses: [192.0.2.81]
    allowedSourceRanges: [192.0.2.0/24]
