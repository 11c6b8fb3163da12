# ingress-nginx with streams, a flag and a setting of several lines.
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: public}
spec:
  engine: IngressNGINX
  nginxFlags: {enable-ssl-passthrough: ""}
  config: {server-snippet: "location /a {\n  return 204;\n}\n"}
  defaultCertificate: {name: wildcard}
  tcp: [{port: 22, service: {namespace: git, name: ssh, port: 2222}, sendProxyProtocol: true}]
  udp: [{port: 53, service: {namespace: dns, name: resolver, port: 53}}]
  publish: {platform: AWS, scope: External, allowedSourceRanges: [198.51.100.0/24], proxyProtocol: {trustedRanges: [10.0.0.0/16]}}
