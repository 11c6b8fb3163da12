apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: public}
spec:
  engine: IngressNGINX
  tls: {minVersion: "1.3", hsts: {maxAge: 8760h, preload: true}}
  http: {redirectToHTTPS: true, maxBodySize: 8Mi, readTimeout: 10m, hideHeaders: [X-Powered-By]}
  trustedProxies: [192.0.2.0/24]
  accessLog: true
