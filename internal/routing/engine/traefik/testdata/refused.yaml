# What Traefik cannot do, and options that Portico decides.
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: public}
spec:
  image: registry.k8s.io/ingress-nginx/controller:v1.15.1
  serveWithoutClass: true
  defaultCertificate: {namespace: other, name: wildcard}
  config: {proxy-body-size: 8m, ping.entrypoint: web, providers.kubernetesgateway: "true", log.level: INFO, Log.Level: WARN}
