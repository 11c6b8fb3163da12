# Pods resolve the names that Portico publishes. Install the chart with:
#   --set parts.clusterdns.enabled=true --set dnsService.enabled=true --set dnsService.clusterIP=10.96.0.53
# Take a free address from your cluster's Service range. If the names are on a router, forward to that instead.
apiVersion: portico.dev/v1alpha1
kind: DNSTarget
metadata:
  name: lan
spec:
  owner: homelab
  domains: [home.example]
  builtin: {}
---
apiVersion: portico.dev/v1alpha1
kind: ClusterDNS
metadata:
  name: default
spec:
  zones:
    - name: home.example
      forward: [10.96.0.53]
  deletionPolicy: Restore
