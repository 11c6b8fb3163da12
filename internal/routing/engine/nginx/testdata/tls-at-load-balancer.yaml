apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: public}
spec:
  engine: IngressNGINX
  http: {redirectToHTTPS: true}
  config: {http-snippet: "map_hash_max_size 4096;"}
  publish: {tlsAtLoadBalancer: true, ipFamilyPolicy: PreferDualStack, proxyProtocol: {trustedRanges: [192.0.2.0/24]}}
