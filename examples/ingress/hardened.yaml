# A pod on each edge node, behind a reverse proxy, for the namespaces that are labelled for it.
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata:
  name: shops
spec:
  workload: DaemonSet
  placement:
    nodeSelector: {node-role.kubernetes.io/edge: ""}
  namespaceSelector:
    matchLabels: {example.com/shop: "true"}
  trustedProxies: [192.0.2.1/32]
  tls:
    minVersion: "1.3"
    hsts: {maxAge: 8760h, includeSubdomains: true}
  http:
    redirectToHTTPS: true
    readTimeout: 10m
    hideHeaders: [X-Powered-By]
  accessLog: true
  publish:
    platform: MetalLB
    addresses: [192.0.2.82]
