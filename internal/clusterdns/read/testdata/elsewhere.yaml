# A ClusterDNS adds its ConfigMap to the usual place, and its own corefile is checked.
apiVersion: portico.dev/v1alpha1
kind: ClusterDNS
metadata: {name: edge}
spec:
  configMap: {namespace: edge, name: dns}
  corefile: |
    .:53 {
        forward .
    }
