# Low ports on a node need root. Gateways announce the given IP address.
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: public}
spec:
  gatewayAPI: true
  publish: {type: HostNetwork, addresses: [192.0.2.80]}
