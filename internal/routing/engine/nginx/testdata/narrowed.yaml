# One namespace, other ports and a certificate from elsewhere.
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: public}
spec:
  engine: IngressNGINX
  watchNamespace: shop
  serveWithoutClass: true
  drainSeconds: 0
  image: registry.example/nginx:v1
  defaultCertificate: {namespace: certs, name: wildcard}
  tcp: [{port: 22, service: {namespace: git, name: ssh, port: 2222}}]
  publish: {ports: {http: 8080, https: 8443, metrics: 9000}}
