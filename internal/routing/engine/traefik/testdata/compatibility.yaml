# Only the provider for ingress-nginx is on. High ports need no sysctl.
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: public}
spec:
  nginxCompatibility: true
  serveWithoutClass: true
  watchNamespace: shop
  publish: {ports: {http: 8080, https: 8443}}
