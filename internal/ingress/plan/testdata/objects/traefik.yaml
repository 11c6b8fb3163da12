# Traefik with Gateways, streams and options that need escaping.
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: public}
spec:
  gatewayAPI: true
  config: {log.level: INFO, accessLog.filePath: "/tmp/$(HOSTNAME)\n.log"}
  defaultCertificate: {name: wildcard}
  tcp: [{port: 22, service: {namespace: git, name: ssh, port: 2222}, sendProxyProtocol: true}]
  udp: [{port: 53, service: {namespace: dns, name: resolver, port: 53}}]
  publish: {platform: AWS, scope: External, allowedSourceRanges: [198.51.100.0/24], proxyProtocol: {trustedRanges: [10.0.0.0/16]}}
