# Gateways announce the given host name.
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: public}
spec:
  gatewayAPI: true
  watchNamespace: shop
  publish: {type: NodePort, addresses: [edge.example.com]}
