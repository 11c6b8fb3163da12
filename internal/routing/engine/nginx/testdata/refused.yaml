# Flags, settings and ports that Portico or the controller needs for itself.
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: public}
spec:
  engine: IngressNGINX
  nginxFlags: {--v: "2", controller-class: k8s.io/nginx, watch-namespace-selector: a=b}
  config: {use-proxy-protocol: "true", proxy-real-ip-cidr: 0.0.0.0/0, "a b": c}
  udp: [{port: 8181, service: {namespace: a, name: b, port: 1}}]
  publish: {proxyProtocol: {trustedRanges: [10.0.0.0/16]}}
