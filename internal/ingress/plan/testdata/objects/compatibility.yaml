# The controllerName of ingress-nginx switches nginxCompatibility on.
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: public}
spec:
  className: nginx
  controllerName: k8s.io/ingress-nginx
  serveWithoutClass: true
  publish: {type: Private}
