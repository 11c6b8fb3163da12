# Every refusal is reported, and no object is built.
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: public}
spec:
  tcp: [{port: 443, service: {namespace: a, name: b, port: 1}}]
  podTemplate: {spec: {serviceAccountName: other}}
  publish: {type: HostNetwork, ports: {http: 0}}
