apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: edge}
spec:
  workload: DaemonSet
  publish: {type: HostNetwork}
